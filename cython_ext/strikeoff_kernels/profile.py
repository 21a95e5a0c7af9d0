"""Joins the frames' row residuals into one profile along the web, and finds narrow marks in it."""

import numpy as np

from strikeoff_kernels import _profile


class Track:
    """A stretch of web, a column to the millimetre. Positions count from its first column."""

    def __init__(self, length_mm: int) -> None:
        self.length_mm = length_mm
        self._sums = np.zeros((4, length_mm), np.float32)
        self._scratch = np.zeros((6, length_mm + 1), np.float32)
        self._used = 0

    def add(self, start_mm: float, step_mm: float, residual: np.ndarray, weight: np.ndarray) -> float:
        """Adds one frame's float32 residual, less its own baseline; `weight` is the share of the width behind it.

        Returns the variance of its smooth disagreement with earlier frames, or -1 if it hardly overlaps them.
        """
        samples = len(residual)
        end_mm = start_mm + samples * step_mm
        if len(weight) != samples or not 0 <= start_mm < end_mm <= self.length_mm - 2:
            raise ValueError("the residual and its weight must be of one length, and lie on the track")
        self._used = max(self._used, int(end_mm) + 2)
        return _profile.add_frame(residual, weight, start_mm, step_mm, self._sums, self._scratch)

    def find_marks(
        self, low_mm: int, high_mm: int, least_score: float, least_change: float
    ) -> tuple[list[tuple[float, float, float, float]], list[tuple[int, int]], float]:
        """The marks between two places, the spans that were seen there, and the noise of the profile.

        A mark is `least_score` times the noise at one of three widths. It comes as its centre, its signed height,
        the number of frames that saw it, and their standard deviation as a share of that height.
        """
        if self._used < 8:
            return [], [], 0.0
        low_mm, high_mm = max(low_mm, 0), min(high_mm, self._used)
        return _profile.find_marks(self._sums, self._used, low_mm, high_mm, least_score, least_change, self._scratch)

    def levels(self, low_mm: int, high_mm: int) -> np.ndarray:
        """The joined profile; zero where nothing was seen."""
        return self._sums[0, low_mm:high_mm] / (self._sums[2, low_mm:high_mm] + np.float32(1e-9))

    def advance(self, by_mm: int) -> None:
        """Forgets the first columns and moves the rest up."""
        kept = max(self._used - by_mm, 0)
        self._sums[:, :kept] = self._sums[:, self._used - kept : self._used]
        self._sums[:, kept : self._used] = 0
        self._used = kept
