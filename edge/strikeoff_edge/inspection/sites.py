"""The probes and samples, as they follow the screens that own them."""

import numpy as np

from strikeoff_edge.inspection.levels import log_level, raised
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.job import Job
from strikeoff_kernels.edges import build_probes, profile_index
from strikeoff_kernels.render import PrintModel, mix

# A sample is left out once its level has changed by this share, or a compressed picture bleeds this much into it.
MOST_CHANGE, MOST_BLEEDING = 0.04, 0.02


class Probes:
    def __init__(self, job: Job, taught: np.ndarray, weave: float) -> None:
        self._job, self._weave, self._sites = job, weave, job.sites.probes.copy()
        self._probes = build_probes(self._sites, job.covers, taught, job.model, weave)

    def touched(self, screen: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Which of them must be built again when the screen's cover changes so."""
        index = profile_index(self._sites, before.shape)
        return (self._sites[:, 2] == screen) | (before.take(index) != after.take(index)).any(1)

    def rebuild(
        self, chosen: np.ndarray, stencils: list[Stencil], covers: np.ndarray, expected: np.ndarray, model: PrintModel
    ) -> None:
        self._sites[:, :2] = _moved(self._job.sites.probes, stencils, self._job.period)
        self._probes[chosen] = build_probes(self._sites[chosen], covers, expected, model, self._weave)

    def usable(self) -> tuple[np.ndarray, np.ndarray]:
        """The sites and probes that lie on clean edges now, sorted by row."""
        order = _by_row(self._sites, np.maximum(*self._probes["weights"].T) > 1)
        return np.ascontiguousarray(self._sites[order, :2]), self._probes.take(order)


class Samples:
    def __init__(self, job: Job, taught: np.ndarray) -> None:
        self._job, self._levels = job, _levels_at(taught, job.sites.samples)
        x, y, owners = job.sites.samples.T
        covers = job.covers[:, y, x] / np.float32(255)
        others = covers * (np.arange(len(covers))[:, None] != owners)
        change = log_level(mix(job.model, covers)) - log_level(mix(job.model, others))
        weighted = change - 0.8 * change.mean(1, keepdims=True)  # weave is colourless, so chroma says more
        self._ink = weighted / ((weighted * change).sum(1, keepdims=True) + 1e-4)

    def usable(
        self, stencils: list[Stencil], expected: np.ndarray, compressed_bounds: tuple[np.ndarray, ...]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Sites, levels, ink filters and owners of those that show their owner's colour now, sorted by row."""
        sites, owners = _moved(self._job.sites.samples, stencils, self._job.period), self._job.sites.samples[:, 2]
        levels, missing = _levels_at(expected, sites), np.array([stencil.missing for stencil in stencils] + [False])
        shown = missing[owners] | (np.abs(levels / self._levels - 1).max(1) < MOST_CHANGE)
        if compressed_bounds:  # ringing widens both alike, so what is left is the bleeding
            low, high = (_levels_at(image, sites) for image in compressed_bounds)
            shown &= np.abs((low + high) / levels - 2).max(1) < MOST_BLEEDING
        order = _by_row(sites, shown)
        levels *= np.exp(self._job.norms.error[owners])
        return sites[order], levels[order], self._ink[order], owners[order]


def _moved(sites: np.ndarray, stencils: list[Stencil], period: tuple[int, int]) -> np.ndarray:
    offsets = np.round([stencil.offset for stencil in stencils] + [(0, 0)]).astype(np.intc)
    return (sites[:, :2] + offsets.take(sites[:, 2], 0)) % np.array(period, np.intc)


def _by_row(sites: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    indices = np.flatnonzero(chosen)
    return indices[np.argsort(sites[indices, 1], kind="stable")]


def _levels_at(image: np.ndarray, sites: np.ndarray) -> np.ndarray:
    return raised(image.reshape(-1, 3).take(sites[:, 1] * image.shape[1] + sites[:, 0], 0))
