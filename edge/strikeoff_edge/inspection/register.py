"""Lays a located frame on the exemplar: a smooth field from the print's edges, then the lamp."""

import numpy as np

from strikeoff_edge.inspection.locate import Locator
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.mount import broad_terms, skew_and_bow, stiffness
from strikeoff_kernels.drape import Drape
from strikeoff_kernels.register import MOST_VISITS, SEARCH_REACH, Register, Registrar, Search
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
_SEARCH_SLACKS, _FINE_SLACKS = np.array([16.0, 1.0]), np.array([1.0, 0.3])


class Tracker:
    """Holds the view's field, gain and watched columns from frame to frame."""

    def __init__(self, reference: Reference) -> None:
        job = reference.job
        self.reference, self.mount, self.period = reference, job.mount, job.period
        shape, pixel_mm = job.mount.shape, job.mm_per_pixel
        self._drape = Drape(job.mount.field, broad_terms(shape, pixel_mm), skew_and_bow(shape, pixel_mm))
        self.field, self._prior, self._taught_shape = self._drape.field, self._drape.prior, self._drape.gauge()
        self.gain, self.lamp = job.mount.flat.copy(), np.ones(3, np.float32)
        self._unmasked = np.ones(job.mount.shape[1], np.uint8)
        self._watched = self._unmasked.copy()
        nodes = self.field.shape[:2]
        self._step = max(round(SEARCH_STEP_MM / pixel_mm), 1)
        self._search_probes = SEARCH_PROBES_FOR_EACH_NODE * nodes[0] * nodes[1]
        smoothness = np.kron(stiffness(nodes, *np.divide(FIELD_MM, pixel_mm)), np.eye(2))
        self._registrar = Registrar(smoothness, nodes, len(job.covers), (pixel_mm / np.array(SCREEN_MM)) ** 2)
        self.sampler = Sampler(len(job.covers) + 1)
        self._shows_wander = job.shows_wander
        self.locator, self._version = Locator(reference), -1
        self._refresh()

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
        self._drape.start_at(left, top)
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
                self._drape.adopt()
            wider = self._search(view, self._step)
            if wider.met > search.met:
                search = wider
            else:
                self.field[:], self._prior[:] = first_try, first_prior
        furthest = self._drape.adopt()  # skew and bow can be large; only ripple is held to be small
        if len(self.reference.job.sites.aliases) and self._leave_alias(view):
            search = self._search(view, self._step)
        if self._step > 1:
            if furthest > SEARCH_REACH * self._step / 2:  # the corners may have lain beyond the first search
                self._search(view, self._step)
            self._search(view, 1, _SEARCH_SLACKS[1:])
        return search

    def search_everywhere(self, view: View) -> None:
        """Bends the field again with every probe: the few of the first search can all miss in one corner."""
        widest = self._step * (1 if len(self.reference.job.sites.aliases) else 2)  # or it would find the next stripe
        for step in (widest, self._step):
            self._registrar.search(view, self._prior, step, MOST_VISITS, _SEARCH_SLACKS * step**2)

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

    def fit_finely(self, view: View) -> Register:
        self._refresh()
        return self._registrar.measure(view, self._prior, _FINE_SLACKS)

    def mean_shift(self) -> tuple[float, float]:
        """The frame's left and top on the exemplar, as the field has them."""
        return self._drape.mean()

    def skew_and_bow(self) -> tuple[float, float]:
        """Of the weft, as shares of the view's width, and beyond what was taught."""
        skew, bow = self._drape.gauge()
        return skew - self._taught_shape[0], bow - self._taught_shape[1]

    def settle(self) -> None:
        """Takes the fitted field as the start for the next frame."""
        self.locator.left = self._drape.settle()
        self._watch_printed(self.locator.left)  # the coarse place may have been some pixels out

    def read_samples(self, view: View, trusted: np.ndarray) -> list[list[float]]:
        """Sets the lamp by the `trusted` owners' colours. Returns, for each owner, what `Sampler.accumulate` does."""
        self._refresh()
        self.sampler.read(view)
        error = self.sampler.lamp_error(trusted, LEAST_SAMPLES)
        self.set_lamp(self.lamp * np.exp(-error))
        totals: list[list[float]] = self.sampler.accumulate(error).tolist()
        return totals

    def set_lamp(self, lamp: np.ndarray) -> None:
        self.lamp = lamp
        np.multiply(self.mount.flat, lamp, out=self.gain)

    def _search(self, view: View, step: int, slacks: np.ndarray = _SEARCH_SLACKS) -> Search:
        self._refresh()
        return self._registrar.search(view, self._prior, step, self._search_probes, slacks * step**2)

    def _refresh(self) -> None:
        if self._version != self.reference.version:
            self._version = self.reference.version
            self._registrar.use(*self.reference.probes(), self.reference.expected)
            self.sampler.use(*self.reference.samples())

    def _watch_printed(self, left: float) -> None:
        if self.mount.printed is None:
            return
        left, margin_mm = (left, SELVEDGE_MARGIN_MM) if self._shows_wander else (self.mount.left, UNSEEN_WANDER_MM)
        margin = margin_mm / self.reference.job.pixel_mm[0] + float(np.abs(self._drape.usual[..., 0]).max())
        self._watched[:] = self._unmasked
        self._watched[: max(round(self.mount.printed[0] - left + margin), 0)] = 0
        self._watched[max(round(self.mount.printed[1] - left - margin), 0) :] = 0
        self.locator.watch(self._watched)
