"""Finds a frame on the exemplar to within a cell, from a few hundred of its pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.mount import node_weights
from strikeoff_kernels.match import MOST_POINTS, CoarseMap, Lattice, cheapest
from strikeoff_kernels.view import View

CELL_MM = 1.6
LATTICE_POINTS = 300
# A design that prints less of the cloth than this gets all the points there can be, so that enough meet its motifs.
SPARSE_BELOW = 0.1
# How many cells to each side are searched: from one frame to the next, after a gap, and when the print is lost.
NEAR, WIDE, ANYWHERE = 2, 10, 1 << 20


class Place(NamedTuple):
    left: float
    top: float  # known only modulo the repeat
    cost: float  # the mean difference in colour there


class Locator:
    """`left` is where the last frame lay across the exemplar."""

    def __init__(self, reference: Reference) -> None:
        job, self._reference = reference.job, reference
        self._mount, self._period, self._shows_travel = job.mount, job.period, job.shows_travel
        self.left = job.mount.left
        self._cells = tuple(max(round(side / max(CELL_MM / job.mm_per_pixel, 3)), 3) for side in job.period)
        self.cell = (job.period[0] / self._cells[0], job.period[1] / self._cells[1])
        self._lay_lattice()
        # Places that match about equally well, as on stripes, are settled by nearness to the expected one.
        aside = np.abs(np.arange(-self._cells[0], self._cells[0] + 1))
        self._far_across = (np.minimum(aside * 0.01, 0.1) + aside * 1e-4).astype(np.float32)
        steps = np.arange(2 * self._cells[1]) % self._cells[1]
        far = np.minimum(steps, self._cells[1] - steps) * self.cell[1] / job.mount.shape[0]
        self._far_along = (np.minimum(far, 0.15) + 0.02 * far).astype(np.float32)
        self._anywhere_along = np.zeros(self._cells[1], np.float32)
        self.redraw()

    def redraw(self) -> None:
        self._coarse = CoarseMap(cv2.resize(self._reference.expected, self._cells, interpolation=cv2.INTER_AREA))

    def watch(self, columns: np.ndarray) -> None:
        """Uses only the points in these frame columns."""
        open_points = columns[self._points[:, 0]] > 0
        self._lattice = Lattice(self._points[open_points], self._mount.shape)
        self._lattice_cells = self._point_cells[open_points]

    def glance(self, view: View) -> np.ndarray:
        """The corrected colours at the lattice."""
        return self._lattice.read(view)

    def expected_colours(self, place: Place) -> np.ndarray:
        """What `glance` should give at this place."""
        x, y = ((self._lattice_cells + np.round(np.divide(place[:2], self.cell)).astype(int)) % self._cells).T
        return raised(self._coarse.image[y, x])

    def locate(self, view: View, expected_top: float | None, reach: int) -> Place:
        (columns, rows), colours = self._cells, self.glance(view)
        reach = min(reach, columns // 2 + 1)
        first = round(self.left / self.cell[0]) - reach
        costs = self._coarse.slide(self._lattice_cells, colours, (first, 0), (2 * reach + 1, rows))
        start = -round((expected_top or 0) / self.cell[1]) % rows
        along = self._anywhere_along if expected_top is None else self._far_along[start : start + rows]
        column, row = cheapest(costs, self._far_across[columns - reach : columns + reach + 1], along)
        best = int(costs[column, row])
        across = vertex(int(costs[max(column - 1, 0), row]), best, int(costs[min(column + 1, 2 * reach), row]))
        left = (first + column + across) * self.cell[0]
        left += self._period[0] * round((self._mount.left - left) / self._period[0])
        if self._shows_travel or expected_top is None:
            top = (row + vertex(int(costs[column, row - 1]), best, int(costs[column, (row + 1) % rows]))) * self.cell[1]
        else:
            top = expected_top % self._period[1]
        return Place(left, top, best / max(len(colours), 1))

    def _lay_lattice(self) -> None:
        """Points spread evenly but not in rows, each on the centre of a coarse cell."""
        sparse = (self._reference.covers[:, ::8, ::8].max(0) > 64).mean() < SPARSE_BELOW
        (rows, columns), field = self._mount.shape, self._mount.field
        count = np.arange(MOST_POINTS if sparse else LATTICE_POINTS)
        points = np.column_stack([count * 0.6180339887 % 1 * (columns - 1), (count + 0.5) / len(count) * (rows - 1)])
        shift = node_weights(points, field.shape, self._mount.shape) @ field.reshape(-1, 2)
        cells = np.floor((points + shift) / self.cell)
        points = np.round((cells + 0.5) * self.cell - shift - 1)
        inside = ((points >= 0) & (points <= (columns - 2, rows - 2))).all(1)
        self._points, self._point_cells = points[inside].astype(np.intc), cells[inside].astype(np.intc)
        self.watch(np.ones(columns))


def vertex(before: float, at: float, after: float) -> float:
    """Where a V through three equally spaced costs has its point, in steps from the middle one."""
    return max(min(0.5 * (before - after) / max(max(before, after) - at, 1e-3), 0.5), -0.5)
