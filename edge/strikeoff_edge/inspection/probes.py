"""Works out, for short profiles across the exemplar's edges, how each screen's movement would show in them."""

import numpy as np

from strikeoff_edge.inspection.levels import log_level, raised
from strikeoff_kernels.register import PROBE, PROBE_CENTRE, PROBE_LENGTH
from strikeoff_kernels.render import PrintModel, mix

SENSOR_LEVELS = 2.5
# Yarns fray an edge by about this many pixels, however clean the image.
FRAY_PIXELS = 0.15
LEAST_COVER_STEP = 0.12
THIRD_SCREEN_TRUST = 0.28
_STEPS = np.arange(-PROBE_CENTRE - 2, PROBE_LENGTH - PROBE_CENTRE + 2)


def profile_index(sites: np.ndarray, shape: tuple[int, ...], aside: int = 0) -> np.ndarray:
    """Flat indices of each probe's pixels and two more at each end, moved `aside` from the profile."""
    along = sites[:, 3:4]
    x = sites[:, 0:1] + _STEPS * (1 - along) + aside * along
    y = sites[:, 1:2] + _STEPS * along + aside * (1 - along)
    return y % shape[0] * shape[1] + x % shape[1]


def build_probes(
    sites: np.ndarray, covers: np.ndarray, expected: np.ndarray, model: PrintModel, weave: float
) -> np.ndarray:
    """A probe for each site. Those on no clean edge get weights of zero."""
    count, first, each = len(sites), sites[:, 2], np.arange(len(sites))
    index = profile_index(sites, expected.shape)
    window = covers.reshape(len(covers), -1).take(index, 1) * np.float32(1 / 255)
    travel = np.abs(np.diff(window[..., 1:-1], axis=2)).sum(2)
    visible = travel[first, each] > LEAST_COVER_STEP
    travel[first, each] = 0
    second = travel.argmax(0)
    paired = travel[second, each] > LEAST_COVER_STEP
    travel[second, each] = 0

    slopes, straight, grow = _edge_shapes(sites, covers, window, np.stack([first, second]))
    agreed = ~paired | (straight[1] & (np.abs(slopes[0] - slopes[1]) < 0.35))
    # An outline has a screen on each side. The third is taken to move with the second, which is often wrong.
    clean = (visible & straight[0] & agreed) * np.where(travel.max(0) < 2 * LEAST_COVER_STEP, 1, THIRD_SCREEN_TRUST)

    wide = raised(expected.reshape(-1, 3).take(index[:, 1:-1], 0))
    profile, together = wide[:, 1:-1], (wide[:, 2:] - wide[:, :-2]) / 2
    alone = np.where(paired[:, None, None], _moved_alone(window, first, sites[:, 3], model), together)

    def whitened(change: np.ndarray) -> np.ndarray:
        # Weave changes a pixel along its own colour, so what differs from that direction counts for more.
        along_colour = np.einsum("nkc,nkc->nk", change, profile) * discount
        return (change - along_colour[..., None] * profile) / SENSOR_LEVELS**2

    def inner(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("nkc,nkc->n", left, right)

    discount = 1 / (np.einsum("nkc,nkc->nk", profile, profile) + np.float32((SENSOR_LEVELS / weave) ** 2))
    shift_filter = whitened(together)
    shift_information = inner(shift_filter, together) + 1e-3
    share = np.where(paired, inner(shift_filter, alone) / shift_information, 1)
    apart = alone - share[:, None, None] * together
    gap_filter = whitened(apart)
    gap_information = inner(gap_filter, apart) + 1e-3

    probes = np.zeros(count, PROBE)
    probes["profile"], probes["share"], probes["along_web"] = profile, share, sites[:, 3]
    probes["shift_filter"] = shift_filter / shift_information[:, None, None]
    probes["gap_filter"] = gap_filter / gap_information[:, None, None]
    information = np.stack([shift_information, gap_information * paired + 1e-9], 1)
    probes["weights"] = clean[:, None] / (2 / information + FRAY_PIXELS**2)
    probes["normal"] = np.where(np.eye(2, dtype=bool)[sites[:, 3]], 1, slopes[0][:, None])
    probes["grow"] = (grow * np.hypot(1, slopes[0])).T
    probes["screens"] = np.stack([first, np.where(paired, second, -1)], 1)
    noise = weave**2 * inner(profile, profile) + 3 * PROBE_LENGTH * SENSOR_LEVELS**2
    probes["sound_energy"] = noise + 0.15 * inner(together, together) + 0.05 * inner(apart, apart)
    return probes


def _edge_shapes(
    sites: np.ndarray, covers: np.ndarray, window: np.ndarray, screens: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For two screens at each site: the edge's slope, whether it is straight, and which way spreading moves it."""
    planes = screens[..., None] * covers[0].size
    before, after = (covers.take(planes + profile_index(sites, covers.shape[1:], aside)) for aside in (-1, 1))
    own = window[screens, np.arange(len(sites))]
    sideways = (after.astype(np.float32) - before)[..., 2:-2] / 255
    forward = own[..., 3:-1] - own[..., 1:-3]
    energy, cross, side_energy = (
        np.einsum("snk,snk->sn", a, b) for a, b in ((forward, forward), (forward, sideways), (sideways, sideways))
    )
    slope = cross / (energy + 1e-6)
    straight = (side_energy - slope * cross < 0.08 * energy) & (np.abs(slope) < 1.15)
    return slope, straight, -forward.sum(2) / (np.abs(forward).sum(2) + 1e-6)


def _moved_alone(window: np.ndarray, first: np.ndarray, along_web: np.ndarray, model: PrintModel) -> np.ndarray:
    """The profile's change for each pixel that the first screen moves back while the others stay."""
    each = np.arange(len(first))
    moved = np.repeat(window[:, None, :, 1:-1], 2, 1)
    moved[first, 0, each], moved[first, 1, each] = window[first, each, 2:], window[first, each, :-2]
    light = mix(model, moved)
    blur = np.array(model.blur, np.float32)[along_web][:, None, None]
    level = np.exp(log_level(light[:, :, 1:-1] * (1 - 2 * blur) + (light[:, :, 2:] + light[:, :, :-2]) * blur))
    return (level[0] - level[1]) / 2
