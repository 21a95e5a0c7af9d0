"""Picks frames of fresh cloth from a live source, for teaching and for recordings."""

import math
import statistics

from strikeoff_edge.unit.odometer import Odometer
from strikeoff_edge.unit.source import Frame

STEP_VIEWS = 0.6  # Neighbours overlap, which lets teaching follow the cloth from one to the next.
REVOLUTIONS = 2.2
USUAL_FRAMES = 16
LEAST_FRAMES = 6


def frames_to_teach(circumference_mm: float | None, view_mm: float | None) -> int:
    """Enough to see every part of the screens twice."""
    if not circumference_mm or not view_mm:
        return USUAL_FRAMES
    return max(LEAST_FRAMES, math.ceil(REVOLUTIONS * circumference_mm / (STEP_VIEWS * view_mm)))


class Sampler:
    """Measures travel by the encoder if there is one and the scale is known, and else from the pictures."""

    def __init__(self, mm_per_pixel: float | None) -> None:
        self._mm_per_pixel = mm_per_pixel
        self._odometer = Odometer()
        self._travel_mm: float | None = None
        self._moved_px = math.inf
        self._advances_px: list[float] = []

    def wants(self, frame: Frame) -> bool:
        """Call with every frame."""
        step_px = self._step_px(frame)
        self._moved_px += step_px
        # Take this frame if the next would overshoot by more than this one falls short.
        if self._moved_px + step_px / 2 < STEP_VIEWS * min(frame.pixels.shape[:2]):
            return False
        self._advances_px.append(self._moved_px)
        self._moved_px = 0.0
        return True

    def frame_advance_mm(self) -> float | None:
        """Travel between the frames taken, or None if that is unknown."""
        advances_px = self._advances_px[1:]
        if not self._mm_per_pixel or not advances_px or math.isinf(usual_px := statistics.median(advances_px)):
            return None
        return round(usual_px * self._mm_per_pixel, 1)

    def _step_px(self, frame: Frame) -> float:
        if frame.travel_mm is not None and self._mm_per_pixel:
            before_mm, self._travel_mm = self._travel_mm, frame.travel_mm
            return 0.0 if before_mm is None else (frame.travel_mm - before_mm) / self._mm_per_pixel
        step_px = self._odometer.step_px(frame.pixels)
        return math.inf if step_px is None else step_px
