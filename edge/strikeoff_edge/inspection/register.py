"""Lays a located frame on the exemplar: a smooth field from the print's edges, then the lamp."""

from statistics import median

import numpy as np

from strikeoff_edge.inspection.locate import Locator
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.mount import node_places, stiffness
from strikeoff_kernels.register import Register, Registrar, Search
from strikeoff_kernels.samples import ERROR, Sampler
from strikeoff_kernels.view import View

SEARCH_STEP_MM = 0.4
SEARCH_PROBES_FOR_EACH_NODE = 4
# The usual size in mm of the field about its prior, and of its first and second differences between nodes.
FIELD_MM = (8.0, 0.8, 0.2)
# The same for a screen's error across, along, diagonally and in spread.
SCREEN_MM = (0.6, 0.6, 0.4, 0.1)
SELVEDGE_MARGIN_MM, UNSEEN_WANDER_MM = 3, 12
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
        self._usual_shape, self._prior = job.mount.field.copy(), job.mount.field.copy()
        self._unmasked = np.ones(job.mount.shape[1], np.uint8)
        self._watched = self._unmasked.copy()
        nodes, pixel_mm = self.field.shape[:2], job.mm_per_pixel
        self._step = max(round(SEARCH_STEP_MM / pixel_mm), 1)
        self._node_share = np.full(nodes[0] * nodes[1], 1 / (nodes[0] * nodes[1]), np.float32)
        smoothness = np.kron(stiffness(nodes, *np.divide(FIELD_MM, pixel_mm)), np.eye(2))
        self._registrar = Registrar(smoothness, nodes, len(job.covers), (pixel_mm / np.array(SCREEN_MM)) ** 2)
        self.sampler = Sampler(len(job.covers) + 1)
        self._shows_wander = job.shows_wander
        self.locator, self._version = Locator(reference), -1
        x, y = (node_places(job.mount.shape, pixel_mm).reshape(-1, 2) / job.mount.shape[1]).T
        terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y])
        self._broad_part = (terms @ np.linalg.pinv(terms)).astype(np.float32)

    def mask(self, masks_mm: tuple[tuple[float, float], ...]) -> None:
        across_mm = (np.arange(len(self._unmasked)) + 0.5) * self.reference.job.pixel_mm[0]
        self._unmasked[:] = 1
        for start, end in masks_mm:
            self._unmasked[(across_mm >= start) & (across_mm <= end)] = 0
        self._watched[:] = self._unmasked
        self.locator.watch(self._watched)

    def view(self, frame: np.ndarray) -> View:
        """The frame, with the field and gain of the last one until it is located."""
        return View(self.mount.upright(frame), self.field, self.gain, self._watched, self.period)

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
        self.locator.left = float(mean[0])
        self._watch_printed(self.locator.left)  # the coarse place may have been some pixels out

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
        left, margin_mm = (left, SELVEDGE_MARGIN_MM) if self._shows_wander else (self.mount.left, UNSEEN_WANDER_MM)
        margin = margin_mm / self.reference.job.pixel_mm[0] + float(np.abs(self._usual_shape[..., 0]).max())
        self._watched[:] = self._unmasked
        self._watched[: max(round(self.mount.printed[0] - left + margin), 0)] = 0
        self._watched[max(round(self.mount.printed[1] - left - margin), 0) :] = 0
        self.locator.watch(self._watched)
