"""The teach command: captures frames of good print and sends them up, while inspection goes on."""

import time
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.reporter import Reporter
from strikeoff_edge.unit.sampler import Sampler, frames_to_teach
from strikeoff_edge.unit.source import Frame

MOST_FRAMES = 120
MOST_BYTES = 250_000_000  # Of pixels. Frames may all have to wait for the encoder, and then in the outbox.
PATIENCE_S = 60.0


class Teaching:
    def __init__(
        self, batch: str, suffix: str, count: int | None, circumference_mm: float | None, mm_per_pixel: float | None
    ) -> None:
        self._batch, self._suffix, self._count = batch, suffix, count
        self._circumference_mm, self._mm_per_pixel = circumference_mm, mm_per_pixel
        self._sampler = Sampler(mm_per_pixel)
        self._captured = 0
        self._captured_s = time.monotonic()

    def offer(self, frame: Frame, reporter: Reporter) -> None:
        if self._captured == self._count or not self._sampler.wants(frame):
            return
        if not self._captured:
            view_mm = self._mm_per_pixel and self._mm_per_pixel * min(frame.pixels.shape[:2])
            wanted = self._count or frames_to_teach(self._circumference_mm, view_mm)
            self._count = min(wanted, MOST_FRAMES, MOST_BYTES // frame.pixels.size)
        reporter.teaching_frame(self._batch, self._captured, self._suffix, frame.pixels.copy())
        self._captured, self._captured_s = self._captured + 1, time.monotonic()

    def result(self, delivered: bool) -> dict[str, Any] | None:
        """The answer once the host has every frame, and until then None."""
        if self._captured != self._count:
            if time.monotonic() - self._captured_s > PATIENCE_S:
                raise InputError(f"no fresh cloth came by for {PATIENCE_S:g} s; teach while the range is printing")
            return None
        if not delivered:
            return None
        return {
            "batch": self._batch,
            "frames": self._captured,
            "mm_per_pixel": self._mm_per_pixel,
            "frame_advance_mm": self._sampler.frame_advance_mm(),
        }

    def health(self) -> dict[str, Any]:
        return {"batch": self._batch, "captured": self._captured, "count": self._count}
