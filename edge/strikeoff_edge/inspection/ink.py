"""Follows one screen's colour, and how evenly its paste covers."""

from collections import deque
from math import sqrt

import numpy as np

from strikeoff_edge.colour import ciede2000, describe_shift, to_lab
from strikeoff_edge.inspection.register import LEAST_SAMPLES
from strikeoff_kernels.samples import ERROR, INK, OWNER, X, Y
from strikeoff_kernels.view import LEVEL_PEDESTAL

POOLED_SAMPLES = 70
# The running colour stands on at most this many samples, so that it follows a drift.
REMEMBERED_SAMPLES = 400
GAP_COVER = 0.4
LEAST_GAP_SHARE = 0.08


class Ink:
    """`level` is the screen's taught colour plus pedestal; `sigma` the scatter of its cover on good cloth."""

    def __init__(self, screen: int, level: np.ndarray, sigma: float, weave: float, pixel_mm: float) -> None:
        self.screen, self._level, self._sigma, self._weave = screen, level, sigma, weave
        self._strip_pixels = (3.5 / pixel_mm, 5 / pixel_mm)
        self._standard = to_lab(level - LEVEL_PEDESTAL)
        self._to_lab = ((to_lab(level * np.exp(0.01 * np.eye(3)) - LEVEL_PEDESTAL) - self._standard).T / 0.01).tolist()
        self._recent: deque[np.ndarray] = deque(maxlen=4)
        self.error = [0.0, 0.0, 0.0]
        self._remembered = 0.0
        self.measured = False
        self.texture: str | None = None

    def update(self, sums: list[float], readings: np.ndarray) -> None:
        """`sums` is this screen's row from the sampler, and `readings` all of the frame's."""
        count = sums[0]
        self.measured = count >= LEAST_SAMPLES
        if not self.measured:
            return
        error = [total / count for total in sums[1:4]]
        if sums[5] / count - (sums[4] / count) ** 2 > 1.7 * self._sigma**2 + 0.05**2:
            own = readings[readings[:, OWNER] == self.screen]
            self._recent.append(own)
            self.texture = self._judge_texture()
            # A seam or a streak must not pass for a change of shade.
            usual = own[np.abs(own[:, INK] - np.median(own[:, INK])) <= 3 * self._sigma + 0.03]
            if self.texture or len(usual) < 0.75 * count:
                self.measured = bool(self.texture)
                return
            error, count = usual[:, ERROR].mean(0).tolist(), len(usual)
        else:
            self._recent.clear()
            self.texture = None
        change = [now - before for now, before in zip(error, self.error, strict=True)]
        variance = (self._weave**2 + 1e-4) * (1 / count + 1 / max(self._remembered, 1))
        if max(abs(each) for each in change) > 4 * sqrt(variance) + 0.004:
            self._remembered = 0
        self._remembered = min(self._remembered + count, max(REMEMBERED_SAMPLES, count))
        self.error = [before + each * count / self._remembered for before, each in zip(self.error, change, strict=True)]

    def forget(self) -> None:
        self._recent.clear()
        self.error, self._remembered, self.measured, self.texture = [0.0, 0.0, 0.0], 0, False, None

    @property
    def known(self) -> bool:
        return self._remembered > 0

    def rough_difference(self) -> float:
        """The CIE 1976 difference from the taught colour, to first order, less what chance could give."""
        red, green, blue = self.error
        size = sqrt(sum((a * red + b * green + c * blue) ** 2 for a, b, c in self._to_lab))
        return size - 100 * self._weave / sqrt(max(self._remembered, 1))

    def difference(self) -> tuple[float, str]:
        """CIEDE2000 from the taught colour, and its direction in words."""
        seen = to_lab(self._level * np.exp(self.error) - LEVEL_PEDESTAL)
        return float(ciede2000(self._standard, seen)), describe_shift(self._standard, seen)

    def _judge_texture(self) -> str | None:
        """Scabby print has gaps and nothing darker than usual; mottled print has clouds both ways."""
        frames = list(self._recent)
        while len(frames) > 1 and sum(map(len, frames[1:])) >= POOLED_SAMPLES:
            frames.pop(0)
        readings = np.concatenate(frames)
        ink = np.sort(readings[:, INK])
        low, middle, high = (float(ink[int(share * len(ink))]) for share in (0.15, 0.5, 0.85))
        if (
            len(ink) >= 20
            and min(high - middle, middle - low) > 1.3 * self._sigma + 0.04
            and high > 1.5 * self._sigma + 0.08
        ):
            return "mottled"
        gap = readings[:, INK] < min(-GAP_COVER, -3.5 * self._sigma)
        # A streak, a seam or a spot puts its gaps in one strip, so the fullest strip each way does not count.
        for axis, reach in zip((X, Y), self._strip_pixels, strict=True):
            if gap.any() and not self.texture:
                places = readings[gap, axis]
                fullest = places[(np.abs(places[:, None] - places) < reach).sum(1).argmax()]
                outside = np.abs(readings[:, axis] - fullest) >= reach
                readings, gap = readings[outside], gap[outside]
        return "scabby" if gap.sum() >= 3 and LEAST_GAP_SHARE <= gap.mean() < 0.8 else None
