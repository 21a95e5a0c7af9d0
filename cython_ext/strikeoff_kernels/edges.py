"""Works out, for short profiles across the exemplar's edges, how each screen's movement would show in them.

A site is a row of x, y, the screen whose edge it is, and 1 if the profile runs along the web or 0 if across.
"""

import numpy as np

from strikeoff_kernels import _edges
from strikeoff_kernels.register import PROBE, PROBE_LENGTH
from strikeoff_kernels.render import PrintModel, check_model
from strikeoff_kernels.surprise import DARKEST, GAMMA, WHITE

_RULE = {
    "sensor": 2.5,  # its noise in levels
    "fray": 0.15,  # yarns move an edge by about this many pixels, however clean the image
    "least_step": 0.12,  # of cover, for an edge
    # An outline has a screen on each side. The third is taken to move with the second, which is often wrong.
    "third_trust": 0.28,
    "white": WHITE,
    "power": 1 / GAMMA,
    "darkest": DARKEST,
}


def profile_index(sites: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Flat indices, in a seamless image of this shape, of each probe's pixels and two more at each end."""
    if min(shape[:2]) < 1:
        raise ValueError("the image is empty")
    pixels = np.empty((len(sites), PROBE_LENGTH + 4), np.intp)
    _edges.find_windows(_checked(sites), shape[0], shape[1], pixels)
    return pixels


def build_probes(
    sites: np.ndarray, covers: np.ndarray, expected: np.ndarray, model: PrintModel, weave: float
) -> np.ndarray:
    """A probe for each site. Those on no clean edge get weights of zero. `weave` is the cloth's scatter as a share."""
    check_model(model, covers)
    sites, probes = _checked(sites), np.empty(len(sites), PROBE)
    if expected.shape != (*covers.shape[1:], 3) or not covers.size or (sites[:, 2].view(np.uintc) >= len(covers)).any():
        raise ValueError("the image or the sites do not fit the covers")
    rule = _RULE | {"weave": weave, "blur": model.blur}
    floats = probes.view(np.float32).reshape(len(sites), PROBE.itemsize // 4)
    _edges.build(sites, np.ascontiguousarray(covers), np.ascontiguousarray(expected), *model.terms(), rule, floats)
    return probes


def _checked(sites: np.ndarray) -> np.ndarray:
    if sites.shape[1] != 4:
        raise ValueError("a site is four numbers")
    return np.ascontiguousarray(sites, np.intc)
