"""Keeps count of the cloth that was inspected, and of the stretches that were not."""

from typing import Any

# Frames that only just fail to meet leave no gap worth recording.
LEAST_GAP_MM = 3.0
# A long stretch is sent in pieces, so that the host hears of it while it lasts.
PIECE_MM = 20_000


class Coverage:
    def __init__(self) -> None:
        self.length_mm = self.inspected_mm = self.accounted_mm = 0.0
        self._reason: str | None = None

    def inspected(self, from_mm: float, to_mm: float) -> list[dict[str, Any]]:
        events = self.flush(from_mm)
        self.inspected_mm += max(to_mm - max(from_mm, self.accounted_mm), 0)
        self.accounted_mm = max(self.accounted_mm, to_mm)
        self.length_mm = max(self.length_mm, to_mm)
        return events

    def missed(self, from_mm: float, to_mm: float, reason: str) -> list[dict[str, Any]]:
        """A frame that would have shown this cloth was no use. Its neighbours may yet cover part of it."""
        due = self._reason not in (None, reason) or from_mm - self.accounted_mm > PIECE_MM
        events = self.flush(from_mm) if due else []
        self._reason, self.length_mm = reason, max(self.length_mm, to_mm)
        return events

    def flush(self, to_mm: float) -> list[dict[str, Any]]:
        """Records the cloth up to here that nothing has accounted for."""
        reason, self._reason = self._reason or "dropped", None
        if to_mm - self.accounted_mm < LEAST_GAP_MM:
            return []
        start_mm, self.accounted_mm = self.accounted_mm, to_mm
        return [{"type": "uninspected", "start_mm": round(start_mm, 1), "end_mm": round(to_mm, 1), "reason": reason}]
