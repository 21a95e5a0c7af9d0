"""The per-screen accumulators: sample points inside each colour, and sums of how they differ."""

from typing import NamedTuple

import numpy as np

from strikeoff_kernels import _samples
from strikeoff_kernels._view import View

MOST_VISITS = 8192
# Columns of a reading. The error is the log of the seen level over the exemplar's, pedestal included.
ERROR, INK, X, Y, OWNER, VISIT = slice(0, 3), 3, 4, 5, 6, 7
# Columns of an owner's sums.
COUNT, INK_SUM = 0, 4


class Weave(NamedTuple):
    """The samples of one frame, kept to know its cloth again."""

    visits: np.ndarray
    readings: np.ndarray


class Sampler:
    """Each sample has an owner: one of the screens, or the bare cloth after them."""

    def __init__(self, owners: int) -> None:
        self.visits, self._visit_count = np.zeros((MOST_VISITS, 3), np.intc), 0
        self._readings = np.zeros((MOST_VISITS, 8), np.float32)
        self.readings = self._readings[:0]
        self._sums = np.zeros((owners, 6), np.float32)
        self._scratch, self._lamp_error = np.empty(owners), np.empty(3, np.float32)

    def use(self, sites: np.ndarray, levels: np.ndarray, ink: np.ndarray, owners: np.ndarray) -> None:
        """Sets int32 exemplar `sites` (x, y) sorted by y, their levels plus pedestal, ink filters and owners."""
        if not len(sites) == len(levels) == len(ink) == len(owners) or not np.all(
            (owners >= 0) & (owners < len(self._sums))
        ):
            raise ValueError("expected a level, a filter and an owner for each site")
        self._sites, self._samples = sites, np.column_stack([1 / levels, ink, owners]).astype(np.float32, order="C")

    def read(self, view: View) -> np.ndarray:
        """Reads the samples in view. Returns, for each owner, their count and their summed error."""
        self._sums.fill(0)
        count = self._visit_count = view.visit(self._sites, 1, self.visits)
        self.readings = self._readings[
            : _samples.read(view, self._samples, self.visits, count, self._readings, self._sums)
        ]
        return self._sums[:, :4]

    def lamp_error(self, trusted: np.ndarray, least: int) -> np.ndarray:
        """The median error, after `read`, of the owners that are `trusted` (uint8) and have `least` samples.

        So no single off-shade colour is taken for the lamp.
        """
        if len(trusted) != len(self._sums):
            raise ValueError("expected a byte for each owner")
        _samples.lamp_error(self._sums, trusted, least, self._scratch, self._lamp_error)
        return self._lamp_error

    def accumulate(self, lamp: np.ndarray) -> np.ndarray:
        """Takes the lamp's float32 error off the readings. For each owner: count, error, ink and ink squared."""
        if lamp.shape != (3,):
            raise ValueError("the lamp has three channels")
        self._sums.fill(0)
        _samples.accumulate(self._samples, self.visits, self._readings, len(self.readings), lamp, self._sums)
        return self._sums

    def weave(self) -> Weave:
        return Weave(self.visits[: self._visit_count].copy(), self.readings.copy())

    def share_steps(self, weave: Weave, rows_apart: int) -> tuple[int, int]:
        """Compares the steps in level between neighbouring samples of one owner with those of an earlier `weave`.

        That has the same places `rows_apart` further on. Returns how many steps both have, and how many more of them
        go the same way than not. What the exemplar or the flat field gets wrong cancels in a step.
        """
        last = np.full((len(self._sums), 2), np.nan, np.float32)
        return _samples.share_steps(self.visits, self.readings, *weave, rows_apart, last)
