"""One colour for each screen. A histogram has too many peaks for a shaded screen, and too few for twin shades."""

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.teach.alignment import USUAL_WHITE
from strikeoff_edge.teach.layers import MOST_COLOURS, find_colours, label_colours
from strikeoff_edge.teach.sampling import spread_samples
from strikeoff_kernels.view import LEVEL_PEDESTAL

# Lengths of colours and their differences are in log levels.
CALM_RANGE = 0.1
LEAST_CORE_PIXELS = 40
# A tint lies this near the line from the cloth to a deeper colour, and passes into it without an edge.
TINT_ASIDE = 0.12
SHADED_FROM = 0.14
# Twin shades lie this far apart, and this many times their own scatter.
TWIN_GAP, TWIN_SCATTERS = 0.06, 4.5
# Colours that pass into each other are one paste's tones if they lie further apart than this.
TINT_GAP = 0.25
# The lightest colour is the bare cloth if it is no more coloured than greige, and no darker than a dimly lit white.
CLOTH_CAST, CLOTH_LEVEL = 0.2, 125
# A part-open screen mixes with the cloth in some power of the light, which depends on the fibre.
_TONES, _GAINS = np.linspace(0, 1, 41)[:, None], np.array([0.3, 0.7, 1.2, 1.8])[:, None, None]


def find_pastes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The bare cloth's sRGB colour, and each paste's at full strength, the lightest first."""
    colours = find_colours(picture)
    colours = colours[np.argsort(-colours.sum(1, dtype=int))]
    levels, shades = np.log(raised(picture)), np.log(raised(colours))
    roughness = cv2.morphologyEx(cv2.blur(levels, (2, 2)), cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2)
    calm = roughness < CALM_RANGE
    labels = label_colours(picture, colours)
    bare = bool(np.ptp(shades[0]) < CLOTH_CAST and colours[0].mean() > CLOTH_LEVEL)
    cloth = shades[0] if bare else USUAL_WHITE + max((shades - USUAL_WHITE).max() + 0.03, 0)
    owners = _owners_of_tints(labels, roughness, shades - cloth, bare)
    labels, pastes = owners[labels], list[np.ndarray]()
    for label in np.unique(owners)[int(bare) :]:
        core = _core_levels(levels, calm & (labels == label))
        pastes += (
            _pastes_in(core, cloth, merged=(owners == label).sum() > 1)
            if len(core) >= LEAST_CORE_PIXELS
            else [shades[label]]
        )
    found = np.exp([cloth, *sorted(pastes[:MOST_COLOURS], key=lambda paste: -paste.sum())]) - LEVEL_PEDESTAL
    return found[0].clip(0, 255), found[1:].clip(0, 255)


def _owners_of_tints(labels: np.ndarray, roughness: np.ndarray, depths: np.ndarray, bare: bool) -> np.ndarray:
    """For each colour, the deepest one that it shades into; most are their own."""
    count = len(depths)
    soft, steps = np.zeros((count, count)), np.abs(depths[:, None] - depths).max(2)
    for first, second in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        at = labels[first] != labels[second]
        sides = labels[first][at], labels[second][at]
        np.add.at(soft, sides, roughness[first][at] < np.clip(0.5 * steps[sides], CALM_RANGE, 3 * CALM_RANGE))
    soft, areas, owners = soft + soft.T, np.bincount(labels[roughness < CALM_RANGE], minlength=count), np.arange(count)
    for tint in reversed(range(int(bare), count)):
        for deeper in tint + 1 + np.argsort(-soft[tint, tint + 1 :]):
            tones = np.log1p(_TONES * np.expm1(_GAINS * depths[deeper])) / _GAINS
            aside = np.linalg.norm(tones - depths[tint], axis=2).min()
            blends = soft[tint, deeper] > 0.5 * np.sqrt(areas[tint]) + 10
            if blends and aside < TINT_ASIDE * max(float(np.linalg.norm(depths[tint])), 1):
                owners[tint] = owners[deeper]
                break
    return owners


def _core_levels(levels: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Samples from well inside one colour's shapes, each a mean over enough cloth to be rid of the weave."""
    inside = cv2.erode(own.astype(np.uint8), np.ones((2, 2), np.uint8)).astype(np.float32)
    weights = cv2.blur(inside, (7, 7))
    chosen = spread_samples(inside * weights > 0.3, 6000)
    return cv2.blur(levels * inside[..., None], (7, 7)).reshape(-1, 3)[chosen] / weights.ravel()[chosen, None]


def _pastes_in(core: np.ndarray, cloth: np.ndarray, merged: bool) -> list[np.ndarray]:
    """Two for twin shades; the deepest tone of a shaded colour; or else its middle."""
    along = core @ np.linalg.eigh(np.cov(core.T))[1][:, -1]
    core, along = core[np.argsort(along)], np.sort(along) - along.mean()
    before = np.arange(1, len(along))
    cut = 1 + int((np.cumsum(along)[:-1] ** 2 / (before * (len(along) - before))).argmax())
    gap, scatter = along[cut:].mean() - along[:cut].mean(), (along[cut:].std() + along[:cut].std()) / 2
    apart = max(TWIN_GAP, TWIN_SCATTERS * scatter) < gap < (TINT_GAP if merged else np.inf)
    if apart and min(cut, len(core) - cut) >= LEAST_CORE_PIXELS:
        return [np.median(core[:cut], 0), np.median(core[cut:], 0)]
    depth = np.linalg.norm(core - cloth, axis=1)
    light, deep = np.quantile(depth, (0.15, 0.85))
    return [np.median(core[depth >= deep] if deep - light > SHADED_FROM else core, 0)]
