"""Follows one screen's colour, and how evenly its paste covers."""

from collections import deque
from math import hypot, sqrt

import numpy as np

from strikeoff_edge.colour import ciede2000, describe_shift, to_lab
from strikeoff_edge.inspection.register import LEAST_SAMPLES
from strikeoff_edge.job import Norms
from strikeoff_kernels.samples import ERROR, INK, OWNER, X, Y
from strikeoff_kernels.view import LEVEL_PEDESTAL

POOLED_SAMPLES = 70
# The running colour stands on at most this many samples, so that it follows a drift.
REMEMBERED_SAMPLES = 400
# A change counts beyond this many times the play seen in the good frames. The tolerances allow for the usual play.
PLAYS, USUAL_PLAY_DELTA_E = 3.5, 0.4
JUMP_DELTA_E = 1.0
GAP_COVER = 0.4
LEAST_GAP_SHARE = 0.08


class Ink:
    """`level` is the screen's taught colour plus pedestal."""

    def __init__(self, screen: int, level: np.ndarray, norms: Norms, weave: float, pixel_mm: float) -> None:
        self.screen, self._level, self._sigma, self._weave = screen, level, float(norms.ink_sigma[screen]), weave
        self._play = PLAYS * max(float(norms.shade_play[screen]) - USUAL_PLAY_DELTA_E, 0)
        self._uneven_from = 1.7 * self._sigma**2 + 0.05**2
        self._strip_pixels = (3.5 / pixel_mm, 5 / pixel_mm)
        self._standard = to_lab(level - LEVEL_PEDESTAL)
        slopes = (to_lab(level * np.exp(0.01 * np.eye(3)) - LEVEL_PEDESTAL) - self._standard) / 0.01
        self._to_lab = slopes.T.ravel().tolist()
        self._recent: deque[np.ndarray] = deque(maxlen=4)
        self.error = (0.0, 0.0, 0.0)
        # The CIE 1976 difference from the taught colour, to first order, less what chance could give.
        self.rough_difference = 0.0
        self._remembered = 0.0
        self.measured = False
        self.texture: str | None = None

    def update(self, sums: list[float], readings: np.ndarray, scatter: float) -> None:
        """`sums` is its row from the sampler, `readings` all of the frame's, and `scatter` is 1 as in teaching."""
        count, red, green, blue, ink, ink_squares = sums
        self.measured = count >= LEAST_SAMPLES
        if not self.measured:
            return
        error = [red / count, green / count, blue / count]
        if ink_squares / count - (ink / count) ** 2 > self._uneven_from:
            own = readings[readings[:, OWNER] == self.screen]
            self._recent.append(own)
            self.texture = self._judge_texture(self._sigma * scatter)
            # A seam or a streak must not pass for a change of shade.
            usual = own[np.abs(own[:, INK] - np.median(own[:, INK])) <= 3 * self._sigma + 0.03]
            if self.texture or len(usual) < 0.75 * count:
                self.measured = bool(self.texture)
                return
            error, count = usual[:, ERROR].mean(0).tolist(), len(usual)
        else:
            self._recent.clear()
            self.texture = None
        (red, green, blue), remembered = self.error, self._remembered
        by_red, by_green, by_blue = error[0] - red, error[1] - green, error[2] - blue
        doubt = sqrt(1 / count + 1 / (remembered or 1))
        jump = 4 * doubt * hypot(self._weave, 0.01) + 0.004
        steady = -jump < by_red < jump and -jump < by_green < jump and -jump < by_blue < jump
        # In a strong colour, a small change of level is a large one of chroma.
        if (
            not steady
            or self._delta_e(by_red, by_green, by_blue) > JUMP_DELTA_E + self._play + 200 * self._weave * doubt
        ):
            remembered = 0
        self._remembered = remembered = max(min(count + remembered, REMEMBERED_SAMPLES), count)
        share = count / remembered
        self.error = red + share * by_red, green + share * by_green, blue + share * by_blue
        self.rough_difference = self._delta_e(*self.error) - max(100 * self._weave / sqrt(remembered), self._play)

    def _delta_e(self, red: float, green: float, blue: float) -> float:
        """CIE 1976, to first order, for this change of log level."""
        a, b, c, d, e, f, g, h, i = self._to_lab
        return hypot(a * red + b * green + c * blue, d * red + e * green + f * blue, g * red + h * green + i * blue)

    def forget(self) -> None:
        self._recent.clear()
        self.error, self._remembered, self.measured, self.texture = (0.0, 0.0, 0.0), 0, False, None
        self.rough_difference = 0.0

    @property
    def known(self) -> bool:
        return self._remembered > 0

    def difference(self) -> tuple[float, str]:
        """CIEDE2000 from the taught colour, and its direction in words."""
        seen = to_lab(self._level * np.exp(self.error) - LEVEL_PEDESTAL)
        return float(ciede2000(self._standard, seen)), describe_shift(self._standard, seen)

    def _judge_texture(self, sigma: float) -> str | None:
        """Scabby print has gaps and nothing darker than usual; mottled print has clouds both ways."""
        frames = list(self._recent)
        while len(frames) > 1 and sum(map(len, frames[1:])) >= POOLED_SAMPLES:
            frames.pop(0)
        readings = np.concatenate(frames)
        ink = np.sort(readings[:, INK])
        low, middle, high = (float(ink[int(share * len(ink))]) for share in (0.15, 0.5, 0.85))
        if len(ink) >= 20 and min(high - middle, middle - low) > 1.3 * sigma + 0.04 and high > 1.5 * sigma + 0.08:
            return "mottled"
        gap = readings[:, INK] < min(-GAP_COVER, -3.5 * sigma)
        # A streak, a seam or a spot puts its gaps in one strip, so the fullest strip each way does not count.
        for axis, reach in zip((X, Y), self._strip_pixels, strict=True):
            if gap.any() and not self.texture:
                places = readings[gap, axis]
                fullest = places[(np.abs(places[:, None] - places) < reach).sum(1).argmax()]
                outside = np.abs(readings[:, axis] - fullest) >= reach
                readings, gap = readings[outside], gap[outside]
        return "scabby" if gap.sum() >= 3 and LEAST_GAP_SHARE <= gap.mean() < 0.8 else None
