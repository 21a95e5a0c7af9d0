"""Chooses where the exemplar is measured: as many places for a small screen as for a large one."""

import cv2
import numpy as np

from strikeoff_edge.job import Sites
from strikeoff_edge.mount import Mount
from strikeoff_edge.teach.aliases import find_aliases
from strikeoff_kernels.edges import build_probes, profile_index
from strikeoff_kernels.render import PrintModel

# In each frame, over all screens; more where the field has more than the usual nodes.
USUAL_NODES = 64
PROBES, SAMPLES = 720, 720
LEAST_EACH = 50
PROBE_SPACING, SAMPLE_SPACING = 4, 3
# A screen is sampled in its purest places, as long as there are this many of them in view in a repeat.
LEAST_PURE = 40
PURITY_SLACK = 0.15
# They must lie in this many separate patches, or a fault of the whole screen would look like a spot.
LEAST_PATCHES, PATCH_MM = 12, 15


def choose_sites(
    covers: np.ndarray, image: np.ndarray, model: PrintModel, weave: float, mount: Mount, pixel_mm: float
) -> Sites:
    random = np.random.default_rng(0)
    screens, rows, columns = covers.shape
    frames_in_repeat = rows * columns / (mount.shape[0] * mount.shape[1])
    larger = max(mount.field[..., 0].size / USUAL_NODES, 1)

    def quota(total: int, shares: int) -> int:
        return max(round(max(larger * total / shares, LEAST_EACH) * frames_in_repeat), 4)

    probes = [
        _probe_sites(covers, image, model, weave, screen, quota(PROBES, screens), random) for screen in range(screens)
    ]
    in_view = (np.arange(columns) - mount.left - 0.02 * mount.shape[1]) % columns < 0.96 * mount.shape[1]
    samples = [
        _sample_sites(covers, owner, quota(SAMPLES, screens + 1), in_view, round(PATCH_MM / pixel_mm), random)
        for owner in range(screens + 1)
    ]
    ordered = [
        sites[np.argsort(sites[:, 1], kind="stable")].astype(np.intc)
        for sites in map(np.concatenate, (probes, samples))
    ]
    return Sites(ordered[0], ordered[1], find_aliases(image, pixel_mm))


def _scattered(allowed: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    found = np.flatnonzero(allowed)
    y, x = np.divmod(random.choice(found, min(count, len(found)), replace=False), allowed.shape[1])
    return np.column_stack([x, y])


def _spaced(sites: np.ndarray, spacing: int) -> np.ndarray:
    """The indices of the first site in each square of this size, in their order."""
    return np.sort(np.unique((sites[:, 0] // spacing << 20) + sites[:, 1] // spacing, return_index=True)[1])


def _probe_sites(
    covers: np.ndarray,
    image: np.ndarray,
    model: PrintModel,
    weave: float,
    screen: int,
    count: int,
    random: np.random.Generator,
) -> np.ndarray:
    cover = covers[screen]
    across, along = (cv2.absdiff(np.roll(cover, 1, axis), np.roll(cover, -1, axis)) for axis in (1, 0))
    steepness = np.maximum(across, along)
    points = _scattered(steepness > max(0.3 * steepness.max(), 12), 5 * count, random)
    if not len(points):
        return np.zeros((0, 4), int)
    x, y = points.T
    sites = np.column_stack([points, np.full(len(points), screen), along[y, x] > across[y, x]])
    index = profile_index(sites, cover.shape)[:, 4:9]
    sites[:, 1], sites[:, 0] = np.divmod(index[np.arange(len(sites)), steepness.take(index).argmax(1)], cover.shape[1])
    sites = sites[_spaced(sites, PROBE_SPACING)]
    weight = build_probes(sites, covers, image, model, weave)["weights"].max(1)
    return sites[weight > max(0.3 * np.percentile(weight, 75), 1)][:count]


def _sample_sites(
    covers: np.ndarray, owner: int, count: int, in_view: np.ndarray, patch: int, random: np.random.Generator
) -> np.ndarray:
    bare = owner == len(covers)
    allowed = covers.max(0) < 3 if bare else covers[owner] > max(0.5 * covers[owner].max(), 20)
    points = _scattered(allowed, max(12 * count, 4000), random)
    x, y = points.T
    here = covers[:, y, x] / 255
    around = [
        covers[:, (y + b) % covers.shape[1], (x + a) % covers.shape[2]] / 255 for a in (-2, 0, 2) for b in (-2, 0, 2)
    ]
    own = 0 if bare else here[owner]
    impurity = 0.6 * np.abs(np.array(around) - here).max((0, 1), initial=0) + here.sum(0) - 1.6 * own
    spaced = _spaced(points, SAMPLE_SPACING)
    seen = spaced[in_view[x[spaced]]]
    seen = seen[np.argsort(impurity[seen], kind="stable")]
    limit = np.inf
    if len(seen):
        patches = _spaced(points[seen], patch)[:LEAST_PATCHES]
        limit = max(impurity[seen[: LEAST_PURE + 1]].max() + PURITY_SLACK, impurity[seen[patches]].max())
    points = points[impurity <= (min(limit, 0.1) if bare else limit)]
    points = points[_spaced(points, SAMPLE_SPACING)][:count]
    return np.column_stack([points, np.full(len(points), owner)])
