"""Lays each frame on the exemplar: a coarse match, then a smooth field from the print's edges, then the lamp."""

from statistics import median

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.mount import node_places, node_weights, stiffness
from strikeoff_kernels.match import CoarseMap, Lattice
from strikeoff_kernels.register import Register, Registrar, Search
from strikeoff_kernels.samples import ERROR, Sampler
from strikeoff_kernels.view import View

CELL_MM = 1.6
LATTICE_POINTS = 300
WANDER_CELLS = 2
SEARCH_STEP_MM = 0.4
SEARCH_PROBES_FOR_EACH_NODE = 4
# The usual size in mm of the field about its prior, and of its first and second differences between nodes.
FIELD_MM = (8.0, 0.8, 0.2)
# The same for a screen's error across, along, diagonally and in spread.
SCREEN_MM = (0.6, 0.6, 0.4, 0.1)
SELVEDGE_MARGIN_MM = 3
LEAST_SAMPLES = 8
MOST_HOPS, HOP_BELOW_SHARE, MOST_SAMPLE_COST = 5, 0.95, 0.3**2
_FINE_SLACKS = np.array([1.0, 0.3])


class Tracker:
    """Holds the view's field, gain and watched columns from frame to frame."""

    def __init__(self, reference: Reference) -> None:
        job = reference.job
        self.reference, self.mount, self.period = reference, job.mount, job.period
        self.field, self.gain = job.mount.field.copy(), job.mount.flat.copy()
        self.lamp = np.ones(3, np.float32)
        self.left = job.mount.left
        self._usual_shape, self._prior = job.mount.field.copy(), job.mount.field.copy()
        self._unmasked = np.ones(job.mount.shape[1], np.uint8)
        self._watched = self._unmasked.copy()
        nodes, pixel_mm = self.field.shape[:2], job.mm_per_pixel
        self._step = max(round(SEARCH_STEP_MM / pixel_mm), 1)
        self._node_share = np.full(nodes[0] * nodes[1], 1 / (nodes[0] * nodes[1]), np.float32)
        smoothness = np.kron(stiffness(nodes, *np.divide(FIELD_MM, pixel_mm)), np.eye(2))
        self._registrar = Registrar(smoothness, nodes, len(job.covers), (pixel_mm / np.array(SCREEN_MM)) ** 2)
        self.sampler = Sampler(len(job.covers) + 1)
        self._cells = tuple(max(round(side / max(CELL_MM / pixel_mm, 3)), 3) for side in self.period)
        self.cell = (self.period[0] / self._cells[0], self.period[1] / self._cells[1])
        self._lay_lattice()
        self._version, self._shows_travel = -1, job.shows_travel
        x, y = (node_places(job.mount.shape, pixel_mm).reshape(-1, 2) / job.mount.shape[1]).T
        terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
        self._broad_part = (terms @ np.linalg.pinv(terms)).astype(np.float32)
        self.redraw_coarse()

    def mask(self, masks_mm: tuple[tuple[float, float], ...]) -> None:
        across_mm = (np.arange(len(self._unmasked)) + 0.5) * self.reference.job.pixel_mm[0]
        self._unmasked[:] = 1
        for start, end in masks_mm:
            self._unmasked[(across_mm >= start) & (across_mm <= end)] = 0
        self._watched[:] = self._unmasked
        self._open_points = self._watched[self._lattice.points[:, 0]] > 0

    def view(self, frame: np.ndarray) -> View:
        """The frame, with the field and gain of the last one until it is located."""
        return View(self.mount.upright(frame), self.field, self.gain, self._watched, self.period)

    def redraw_coarse(self) -> None:
        self._coarse = CoarseMap(cv2.resize(self.reference.expected, self._cells, interpolation=cv2.INTER_AREA))

    def glance(self, view: View) -> np.ndarray:
        """The corrected colours of the lattice points that are not masked."""
        return self._lattice.read(view)[self._open_points]

    def locate(self, colours: np.ndarray, expected_top: float | None, anywhere: bool) -> tuple[float, float, float]:
        """The frame's left and top on the exemplar, the top modulo the repeat, and the mean cost there.

        Places that match about equally well, as on stripes or plain cloth, are settled by nearness to the expected one.
        """
        reach = self._cells[0] // 2 + 1 if anywhere else WANDER_CELLS
        first = round(self.left / self.cell[0]) - reach
        costs = self._coarse.slide(
            self._lattice_cells[self._open_points], colours, (first, 0), (2 * reach + 1, self._cells[1])
        )
        along = costs.min(0).astype(np.float32)
        least = float(along.min()) + 1
        if expected_top is not None:
            start = -round(expected_top / self.cell[1]) % self._cells[1]
            along += least * self._far_along[start : start + self._cells[1]]
        row = int(along.argmin())
        column = int((costs[:, row] + least * self._far_across[reach]).argmin())
        best, rows = int(costs[column, row]), self._cells[1]
        across = _vertex(int(costs[max(column - 1, 0), row]), best, int(costs[min(column + 1, 2 * reach), row]))
        down = _vertex(int(costs[column, row - 1]), best, int(costs[column, (row + 1) % rows]))
        top = (
            (row + down) * self.cell[1] if self._shows_travel or expected_top is None else expected_top % self.period[1]
        )
        return self._near_mount((first + column + across) * self.cell[0]), top, best / max(len(colours), 1)

    def expected_colours(self, left: float, top: float) -> np.ndarray:
        """What `glance` should give at this place."""
        x, y = (
            (self._lattice_cells[self._open_points] + np.round(np.divide((left, top), self.cell)).astype(int))
            % self._cells
        ).T
        return raised(self._coarse.image[y, x])

    def start_at(self, left: float, top: float) -> None:
        """Gives the field its usual shape, at this place."""
        np.add(self._usual_shape, np.array((left, top), np.float32), out=self._prior)
        self.field[:] = self._prior
        self._watch_printed(left)

    def fit_roughly(self, view: View, left: float, top: float) -> Search:
        """Starts the field at this place and bends it to the edges that it finds."""
        self.start_at(left, top)
        search = self._search(view, self._step)
        if search.met < 0.7 * search.tried:  # the cloth may have skewed further than one search reaches
            first_try = self.field.copy()
            first_prior = self._prior.copy()
            for step in (3, 2, 1):
                self._search(view, step * self._step)
                self._adopt_shape()
            wider = self._search(view, self._step)
            if wider.met > search.met:
                search = wider
            else:
                self.field[:], self._prior[:] = first_try, first_prior
        self._adopt_shape()
        if len(self.reference.job.sites.aliases) and self._leave_alias(view):
            search = self._search(view, self._step)
        if self._step > 1:  # the corners may have lain beyond the first search, and fine pixels need a fine one
            self._search(view, self._step)
            self._search(view, 1)
        return search

    def _leave_alias(self, view: View) -> bool:
        """Edges cannot tell one stripe of a hatching from the next, so the field hops while the colours get better."""

        def mismatch(shift: np.ndarray | float) -> float:
            self.field[:] = start + shift
            self.sampler.read(view)
            return float(np.minimum(self.sampler.readings[:, ERROR] ** 2, MOST_SAMPLE_COST).sum()) / (
                len(self.sampler.readings) + 1
            )

        start, aliases, hops = self.field.copy(), self.reference.job.sites.aliases, 0
        best = mismatch(0.0)
        while hops < MOST_HOPS:
            costs = [mismatch(shift) for shift in aliases]
            if min(costs) > HOP_BELOW_SHARE * best:
                break
            best, shift, hops = min(costs), aliases[costs.index(min(costs))], hops + 1
            start += shift
            self._prior += shift
        self.field[:] = start
        return hops > 0

    def _adopt_shape(self) -> None:
        """Skew and bow can be large, so they go into the prior; only ripple is held to be small."""
        self._prior += (self._broad_part @ (self.field - self._prior).reshape(-1, 2)).reshape(self._prior.shape)

    def fit_finely(self, view: View) -> Register:
        self._refresh()
        return self._registrar.measure(view, self._prior, _FINE_SLACKS)

    def mean_shift(self) -> tuple[float, float]:
        """The frame's left and top on the exemplar, as the field has them."""
        left, top = (self._node_share @ self.field.reshape(-1, 2)).tolist()
        return left, top

    def settle(self) -> None:
        """Takes the fitted field as the start for the next frame."""
        mean = self._node_share @ self.field.reshape(-1, 2)
        self._usual_shape += 0.4 * (self.field - mean - self._usual_shape)
        self.left = float(mean[0])
        self._watch_printed(self.left)  # the coarse place may have been some pixels out

    def _near_mount(self, left: float) -> float:
        return left + self.period[0] * round((self.mount.left - left) / self.period[0])

    def read_samples(self, view: View, trusted: list[bool]) -> list[list[float]]:
        """Sets the lamp by the median over the trusted colours, so that no single off-shade one is taken for it.

        Returns, for each owner, what `Sampler.accumulate` does.
        """
        self._refresh()
        sums = self.sampler.read(view).tolist()
        means = [
            [total / row[0] for total in row[1:]]
            for row, use in zip(sums, trusted, strict=True)
            if use and row[0] >= LEAST_SAMPLES
        ]
        if len(means) == 2 and sums[-1][0] >= LEAST_SAMPLES:
            means = means[1:]  # of two colours, the bare cloth is the one that no paste can change
        error = np.array([median(channel) for channel in zip(*means, strict=True)] if means else (0, 0, 0), np.float32)
        self.set_lamp(self.lamp * np.exp(-error))
        totals: list[list[float]] = self.sampler.accumulate(error).tolist()
        return totals

    def set_lamp(self, lamp: np.ndarray) -> None:
        self.lamp = lamp
        np.multiply(self.mount.flat, lamp, out=self.gain)

    def _search(self, view: View, step: int) -> Search:
        self._refresh()
        return self._registrar.search(
            view,
            self._prior,
            step,
            SEARCH_PROBES_FOR_EACH_NODE * len(self._node_share),
            np.array((16.0, 1.0)) * step**2,
        )

    def _refresh(self) -> None:
        if self._version != self.reference.version:
            self._version = self.reference.version
            self._registrar.use(*self.reference.probes(), self.reference.expected)
            self.sampler.use(*self.reference.samples())

    def _watch_printed(self, left: float) -> None:
        if self.mount.printed is None:
            return
        margin = SELVEDGE_MARGIN_MM / self.reference.job.pixel_mm[0] + float(np.abs(self._usual_shape[..., 0]).max())
        self._watched[:] = self._unmasked
        self._watched[: max(round(self.mount.printed[0] - left + margin), 0)] = 0
        self._watched[max(round(self.mount.printed[1] - left - margin), 0) :] = 0
        self._open_points = self._watched[self._lattice.points[:, 0]] > 0

    def _lay_lattice(self) -> None:
        """Points spread evenly but not in rows, each on the centre of a coarse cell."""
        rows, columns = self.mount.shape
        count = np.arange(LATTICE_POINTS)
        points = np.column_stack(
            [count * 0.6180339887 % 1 * (columns - 1), (count + 0.5) / LATTICE_POINTS * (rows - 1)]
        )
        shift = node_weights(points, self.field.shape, self.mount.shape) @ self.mount.field.reshape(-1, 2)
        cells = np.floor((points + shift) / self.cell)
        points = np.round((cells + 0.5) * self.cell - shift - 1)
        inside = ((points >= 0) & (points <= (columns - 2, rows - 2))).all(1)
        self._lattice, self._lattice_cells = Lattice(points[inside], self.mount.shape), cells[inside].astype(np.intc)
        self._open_points = np.ones(inside.sum(), bool)
        aside = {reach: np.abs(np.arange(-reach, reach + 1)) for reach in (WANDER_CELLS, self._cells[0] // 2 + 1)}
        self._far_across = {reach: np.minimum(cells * 0.01, 0.1) + cells * 1e-4 for reach, cells in aside.items()}
        steps = np.arange(2 * self._cells[1]) % self._cells[1]
        far = np.minimum(steps, self._cells[1] - steps) * self.cell[1] / rows
        self._far_along = (np.minimum(far, 0.15) + 0.02 * far).astype(np.float32)


def _vertex(before: float, at: float, after: float) -> float:
    """Where a V through three equally spaced costs has its point."""
    return max(min(0.5 * (before - after) / max(max(before, after) - at, 1), 0.5), -0.5)


def skew_and_bow(mount_shape: tuple[int, int], pixel_mm: float) -> np.ndarray:
    """The matrix that takes a flattened field to the weft's slope, and its bow as a share of the width."""
    x, y = (node_places(mount_shape, pixel_mm).reshape(-1, 2) / mount_shape[1]).T
    x, y = x - x.mean(), y - y.mean()
    fit = np.linalg.pinv(np.column_stack([x, y, 4 * x**2, np.ones_like(x)])) / mount_shape[1]
    matrix = np.zeros((2, len(x), 2), np.float32)
    matrix[0, :, 1], matrix[0, :, 0], matrix[1, :, 1] = fit[0], fit[1], fit[2]
    return matrix.reshape(2, -1)
