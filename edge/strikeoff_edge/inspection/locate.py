"""Finds a frame on the exemplar to within a cell, from a few hundred of its pixels."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.mount import node_weights
from strikeoff_kernels.match import LANES, MOST_POINTS, CoarseMap, Lattice, cheapest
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
        self._sparse = (reference.covers[:, ::8, ::8].max(0) > 64).mean() < SPARSE_BELOW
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
        # By way of a whole multiple of the cells, which is several times quicker than one step.
        times = max(round(min(self.cell) / 2), 1)
        finer = cv2.resize(self._reference.expected, (times * self._cells[0], times * self._cells[1]))
        self._coarse = CoarseMap(cv2.resize(finer, self._cells, interpolation=cv2.INTER_AREA))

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

    def locate(self, view: View, expected_top: float | None, reach: int, good_cost: float = 0) -> Place:
        """The best place within `reach` cells across. One near `expected_top` that costs under `good_cost` will do."""
        colours, rows = self.glance(view), self._cells[1]
        if good_cost and expected_top is not None and rows > 2 * LANES and not self._sparse:
            place = self._best(colours, expected_top, reach, round(expected_top / self.cell[1]) - LANES // 2, LANES)
            if place.cost < good_cost and abs(place.top - expected_top) < (LANES / 2 - 2) * self.cell[1]:
                return place._replace(top=place.top % self._period[1])
        return self._best(colours, expected_top, reach, 0, rows)

    def _best(self, colours: np.ndarray, expected_top: float | None, reach: int, first_row: int, count: int) -> Place:
        columns, rows = self._cells
        reach = min(reach, columns // 2 + 1)
        first = round(self.left / self.cell[0]) - reach
        costs = self._coarse.slide(self._lattice_cells, colours, (first, first_row), (2 * reach + 1, count))
        start = (first_row - round((expected_top or 0) / self.cell[1])) % rows
        along = self._anywhere_along if expected_top is None else self._far_along[start : start + count]
        column, row = cheapest(costs, self._far_across[columns - reach : columns + reach + 1], along)
        best = costs.item(column, row)
        across = vertex(costs.item(max(column - 1, 0), row), best, costs.item(min(column + 1, 2 * reach), row))
        left = (first + column + across) * self.cell[0]
        left += self._period[0] * round((self._mount.left - left) / self._period[0])
        if self._shows_travel or expected_top is None:
            between = vertex(costs.item(column, row - 1), best, costs.item(column, (row + 1) % count))
            top = (first_row + row + between) * self.cell[1]
        else:
            top = expected_top % self._period[1]
        return Place(left, top, best / max(len(colours), 1))

    def _lay_lattice(self) -> None:
        """Points spread evenly but not in rows, each on the centre of a coarse cell."""
        (rows, columns), field = self._mount.shape, self._mount.field
        count = np.arange(MOST_POINTS if self._sparse else LATTICE_POINTS)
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
