"""Stand-ins for the separations, from the picture of one repeat."""

from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.teach.colour_names import colour_names
from strikeoff_edge.teach.fit import Pastes
from strikeoff_edge.teach.layers import MOST_COLOURS, find_colours, label_colours
from strikeoff_edge.teach.without_cad.overprints import find_overprints
from strikeoff_edge.teach.without_cad.pastes import LEAST_CORE_PIXELS, find_pastes
from strikeoff_edge.teach.without_cad.unmix import Unmixer, as_printed, mixture_cost

WEAVE_LEVELS = 14
# A paste is added if it takes away this much of the cost in the ill explained pixels, when there are enough of them.
ILL_FROM, LEAST_ILL_SHARE, LEAST_EXPLAINED = 1.0, 0.002, 0.3
MIXTURE_BELOW, UNSURE_FROM, LEAST_OUTLINE_SHARE = 0.5, 0.8, 0.002
_WRAP = 8


@dataclass(frozen=True)
class Colours:
    names: list[str]
    covers: np.ndarray  # uint8 (colours, rows, columns)
    pastes: Pastes
    unsure: np.ndarray  # true where a pixel may have been given to the wrong colour


def separate(picture: np.ndarray, seen: slice) -> Colours:
    """`picture` is uint8 sRGB and seamless along the web. Its colours are looked for in the `seen` columns."""
    smooth = cv2.bilateralFilter(np.pad(picture, ((_WRAP, _WRAP), (0, 0), (0, 0)), "wrap"), 7, WEAVE_LEVELS, 2)
    inks = find_pastes(np.ascontiguousarray(smooth[:, seen]))
    cloth, pastes, unmixer = inks.cloth, inks.pastes, Unmixer(smooth, inks)
    while True:
        covers, costs = unmixer.unmix(pastes)
        overlooked = _overlooked(unmixer, cloth, pastes, costs, seen)
        if overlooked is None:
            break
        pastes = np.vstack([pastes, overlooked])
        pastes = pastes[np.argsort(-np.log(raised(pastes)).sum(1))]
    if flanks := _flanks(covers[:, :, seen], cloth, pastes):
        pastes = np.delete(pastes, flanks, 0)
        covers, costs = unmixer.unmix(pastes)
    unsure = _unsure(covers, costs)
    if overprints := find_overprints(smooth, covers, cloth, pastes) if len(pastes) else []:
        kept = np.setdiff1d(np.arange(len(pastes)), [patch.colour for patch in overprints])
        pastes, (alone, costs) = pastes[kept], unmixer.unmix(pastes[kept])
        unsure = _unsure(alone, costs)
        for patch in overprints:
            own = covers[:, patch.rows, patch.columns].astype(np.int16)
            own[list(patch.pastes)] += own[patch.colour]
            alone[:, patch.rows, patch.columns], unsure[patch.rows, patch.columns] = own[kept].clip(0, 255), True
        covers = alone
    # A screen that moves sideways brings in print that was never seen.
    unsure[:, : seen.start] = unsure[:, seen.stop :] = True
    return Colours(
        colour_names(pastes), covers[:, _WRAP:-_WRAP].copy(), as_printed(cloth, pastes), unsure[_WRAP:-_WRAP]
    )


def _flanks(covers: np.ndarray, cloth: np.ndarray, pastes: np.ndarray) -> list[int]:
    """The colours that fill no shape and are rare or a mixture of two others: the side of an edge or a line."""
    model, flanks = as_printed(cloth, pastes).model(), list[int]()
    for index, cover in enumerate(covers):
        if np.count_nonzero(cv2.erode(cover, np.ones((4, 4), np.uint8)) > 200) < LEAST_CORE_PIXELS:
            others = [other for other in range(len(pastes) + 1) if other not in (index, *flanks)]
            mixtures = (mixture_cost(pastes[index], model, *pair) < MIXTURE_BELOW for pair in combinations(others, 2))
            if (len(others) > 1 and (cover > 128).mean() < LEAST_OUTLINE_SHARE) or any(mixtures):
                flanks.append(index)
    return flanks


def _unsure(covers: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Near pixels that no pair explains well, and where three pastes meet."""
    near = np.ones((3, 3), np.uint8)
    meeting = np.sum([cv2.dilate(cover, near) > 64 for cover in covers], 0, np.uint8) >= 3
    return cv2.dilate((meeting | (costs > UNSURE_FROM)).astype(np.uint8), near, iterations=2) > 0


def _overlooked(
    unmixer: Unmixer, cloth: np.ndarray, pastes: np.ndarray, costs: np.ndarray, seen: slice
) -> np.ndarray | None:
    """One more paste, if it explains much of what the others leave: an outline screen makes no peak of its own."""
    picture, ill = unmixer.picture[:, seen], costs[:, seen] > ILL_FROM
    if not 0 < len(pastes) < MOST_COLOURS or ill.mean() < LEAST_ILL_SHARE:
        return None
    candidates = find_colours(np.ascontiguousarray(picture), ill)[:3]
    pixels, left = picture[ill], costs[:, seen][ill]
    labels, best, found = label_colours(pixels, candidates), LEAST_EXPLAINED, None
    for label in np.unique(labels):
        own = pixels[labels == label]
        # Only the middle of a thin line comes near its paste's colour.
        paste = np.median(own[np.argsort(own.sum(1))[: len(own) // 8 + 1]], 0)
        model, least = as_printed(cloth, np.vstack([paste, pastes])).model(), left
        for other in range(1, len(pastes) + 2):
            least = np.minimum(least, unmixer.pair(model, 0, other)[0][:, seen][ill])
        explained = 1 - least.sum() / left.sum()
        if explained > best:
            best, found = explained, paste
    return found
