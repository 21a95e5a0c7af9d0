"""Learns which way is which by watching the operator move one screen, so that no mount can reverse the advice."""

import statistics
import time
from typing import Any

from strikeoff_edge.errors import InputError

LEAST_MOVE_MM = 0.3
STEADY_READINGS = 5
PATIENCE_S = 120.0


def _offsets_mm(status: dict[str, Any]) -> dict[int, list[float]]:
    return {entry["screen"]: entry["offset_mm"] for entry in status["screens"] if entry["offset_mm"]}


class Nudge:
    """`toward` is "operator" or "advance": the way that the operator is about to move the screen."""

    def __init__(self, screen: int, toward: str, status: dict[str, Any]) -> None:
        self._screen, self._toward = screen, toward
        self._before_mm = _offsets_mm(status)
        if screen not in self._before_mm or len(self._before_mm) < 2:
            raise InputError(f"screen {screen} and one other must be printing in view before a nudge")
        self._started_s = time.monotonic()
        self._frames = status["frames"]
        self._votes = 0

    def result(self, status: dict[str, Any]) -> dict[str, Any] | None:
        """The change to the mount once the move has shown steadily, and until then None."""
        if time.monotonic() - self._started_s > PATIENCE_S:
            raise InputError(f"screen {self._screen} was not seen to move; try again, and move it by about 1 mm")
        if status["frames"] == self._frames:
            return None
        self._frames = status["frames"]
        across_mm, along_mm = self._moved_mm(_offsets_mm(status))
        wanted_mm, other_mm = (across_mm, along_mm) if self._toward == "operator" else (along_mm, across_mm)
        if abs(wanted_mm) < max(LEAST_MOVE_MM, 2 * abs(other_mm)) or wanted_mm * self._votes < 0:
            self._votes = 0
            return None
        self._votes += 1 if wanted_mm > 0 else -1
        if abs(self._votes) < STEADY_READINGS:
            return None
        if self._toward == "operator":
            return {"operator_side": "right" if wanted_mm > 0 else "left"}
        return {"advance_reversed": wanted_mm > 0}

    def _moved_mm(self, now_mm: dict[int, list[float]]) -> list[float]:
        """Against the other screens, because offsets count from a group that the move itself may change."""
        others = (now_mm.keys() & self._before_mm.keys()) - {self._screen}
        if self._screen not in now_mm or not others:
            return [0.0, 0.0]
        return [
            now_mm[self._screen][axis]
            - self._before_mm[self._screen][axis]
            - statistics.median(now_mm[other][axis] - self._before_mm[other][axis] for other in others)
            for axis in (0, 1)
        ]

    def health(self) -> dict[str, Any]:
        return {"screen": self._screen, "toward": self._toward}
