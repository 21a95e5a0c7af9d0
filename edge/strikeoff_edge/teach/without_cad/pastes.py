"""One colour for each screen. A histogram has too many peaks for a shaded screen, and too few for twin shades."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.teach.alignment import USUAL_WHITE
from strikeoff_edge.teach.layers import MOST_COLOURS, find_colours, label_colours
from strikeoff_edge.teach.sampling import spread_samples
from strikeoff_edge.teach.without_cad.shading import find_shading
from strikeoff_kernels.view import LEVEL_PEDESTAL

# Lengths of colours and their differences are in log levels.
CALM_RANGE, SHAPE_RANGE = 0.1, 0.07
LEAST_CORE_PIXELS = 40
# Twin shades lie this far apart, and this many times their own scatter.
TWIN_GAP, TWIN_SCATTERS = 0.06, 4.5
# The lightest colour is the bare cloth if it is no more coloured than greige, and no darker than a dimly lit white.
CLOTH_CAST, CLOTH_LEVEL = 0.2, 125
# No paste makes the cloth lighter, in any channel: all but this share of the print is within this of it.
LIGHTER_SHARE, LIGHTER_BY = 0.003, 0.06


class Inks(NamedTuple):
    cloth: np.ndarray  # sRGB
    pastes: np.ndarray  # sRGB at full strength
    washes: list[tuple[np.ndarray, np.ndarray]]  # the colours of the pastes that shade into each other


def find_pastes(picture: np.ndarray) -> Inks:
    """The pastes come lightest first."""
    colours = find_colours(picture)
    colours = colours[np.argsort(-colours.sum(1, dtype=int))]
    levels, shades = np.log(raised(picture)), np.log(raised(colours))
    roughness = roughness_of(levels)
    calm, labels = roughness < CALM_RANGE, label_colours(picture, colours)
    lightest = np.quantile(cv2.blur(levels, (5, 5))[calm | ~calm.any()][::7], 1 - LIGHTER_SHARE, axis=0)
    bare = (
        np.ptp(shades[0]) < CLOTH_CAST and colours[0].mean() > CLOTH_LEVEL and (lightest - shades[0]).max() < LIGHTER_BY
    )
    cloth = shades[0] if bare else USUAL_WHITE + max((lightest - USUAL_WHITE).max() + 0.03, 0)
    shading = find_shading((cloth - levels).astype(np.float32), roughness < SHAPE_RANGE)
    pastes = [cloth - depth for depth in shading.pastes]
    washes = [(_srgb(pastes[first]), _srgb(pastes[second])) for first, second in shading.washes]
    for label in range(int(bare), len(colours)):
        if shading.explains(cloth - shades[label]):
            continue
        core = _core_levels(levels, calm & (labels == label))
        pastes += _pastes_in(core) if len(core) >= LEAST_CORE_PIXELS else [shades[label]]
    return Inks(
        _srgb(cloth), _srgb(np.reshape(sorted(pastes[:MOST_COLOURS], key=lambda paste: -paste.sum()), (-1, 3))), washes
    )


def roughness_of(levels: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(cv2.blur(levels, (2, 2)), cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2)


def _srgb(levels: np.ndarray) -> np.ndarray:
    return (np.exp(levels) - LEVEL_PEDESTAL).clip(0, 255)


def _core_levels(levels: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Samples from well inside one colour's shapes, each a mean over enough cloth to be rid of the weave."""
    inside = cv2.erode(own.astype(np.uint8), np.ones((2, 2), np.uint8)).astype(np.float32)
    weights = cv2.blur(inside, (7, 7))
    chosen = spread_samples(inside * weights > 0.3, 6000)
    return cv2.blur(levels * inside[..., None], (7, 7)).reshape(-1, 3)[chosen] / weights.ravel()[chosen, None]


def _pastes_in(core: np.ndarray) -> list[np.ndarray]:
    """Two for twin shades, or else the colour's middle."""
    along = core @ np.linalg.eigh(np.cov(core.T))[1][:, -1]
    core, along = core[np.argsort(along)], np.sort(along) - along.mean()
    before = np.arange(1, len(along))
    cut = 1 + int((np.cumsum(along)[:-1] ** 2 / (before * (len(along) - before))).argmax())
    gap, scatter = along[cut:].mean() - along[:cut].mean(), (along[cut:].std() + along[:cut].std()) / 2
    apart = max(TWIN_GAP, TWIN_SCATTERS * scatter) < gap
    if apart and min(cut, len(core) - cut) >= LEAST_CORE_PIXELS:
        return [np.median(core[:cut], 0), np.median(core[cut:], 0)]
    return [np.median(core, 0)]
