"""Stand-ins for the separations, from the picture of one repeat.

Each pixel is a mixture of the two colours that best explain its neighbourhood. Its own colour alone would mislead:
the flank of a black outline on beige looks brown.
"""

from dataclasses import dataclass, replace
from itertools import combinations

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import light_of, log_level, raised
from strikeoff_edge.teach.colour_names import colour_names
from strikeoff_edge.teach.fit import READING_BLUR, Pastes
from strikeoff_edge.teach.layers import MOST_COLOURS, find_colours, label_colours
from strikeoff_edge.teach.without_cad.overprints import find_overprints
from strikeoff_edge.teach.without_cad.pastes import LEAST_CORE_PIXELS, find_pastes
from strikeoff_kernels.render import PrintModel, mix

# Usual values: a picture of sound print does not show them.
OPACITY, CROSSTALK = 0.2, 0.08
WEAVE_LEVELS = 14
NEIGHBOURHOOD_PIXELS = 1.0
# In log levels: a colour this near a paste's is that paste alone, and one this far from a mixture is none of it.
PURE_WITHIN, UNLIKE_FROM = 0.05, 0.06
# Pastes overlap a little where they meet, which darkens the edge; that explanation costs this much.
TRAP_COST = 0.02**2
# A paste is added if it takes away this much of the cost in the ill explained pixels, when there are enough of them.
ILL_FROM, LEAST_ILL_SHARE, LEAST_EXPLAINED = 1.0, 0.002, 0.3
MIXTURE_BELOW, UNSURE_FROM = 0.5, 0.8
# Weave has no colour, so lightness counts for less.
_LESS_LIGHTNESS = (np.eye(3) - 0.4 / 3).astype(np.float32)
_SHARES = np.linspace(0, 1, 33, dtype=np.float32)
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
    cloth, pastes = find_pastes(np.ascontiguousarray(smooth[:, seen]))
    unmixer = _Unmixer(smooth)
    while True:
        covers, costs = unmixer.unmix(_as_printed(cloth, pastes).model())
        overlooked = _overlooked(unmixer, cloth, pastes, costs, seen)
        if overlooked is None:
            break
        pastes = np.vstack([pastes, overlooked])
        pastes = pastes[np.argsort(-np.log(raised(pastes)).sum(1))]
    if flanks := _flanks(covers, cloth, pastes):
        pastes = np.delete(pastes, flanks, 0)
        covers, costs = unmixer.unmix(_as_printed(cloth, pastes).model())
    unsure = _unsure(covers, costs)
    if overprints := find_overprints(smooth, covers, cloth, pastes) if len(pastes) else []:
        kept = np.setdiff1d(np.arange(len(pastes)), [patch.colour for patch in overprints])
        pastes, (alone, costs) = pastes[kept], unmixer.unmix(_as_printed(cloth, pastes[kept]).model())
        unsure = _unsure(alone, costs)
        for patch in overprints:
            own = covers[:, patch.rows, patch.columns].astype(np.int16)
            own[list(patch.pastes)] += own[patch.colour]
            alone[:, patch.rows, patch.columns], unsure[patch.rows, patch.columns] = own[kept].clip(0, 255), True
        covers = alone
    # A screen that moves sideways brings in print that was never seen.
    unsure[:, : seen.start] = unsure[:, seen.stop :] = True
    return Colours(
        colour_names(pastes), covers[:, _WRAP:-_WRAP].copy(), _as_printed(cloth, pastes), unsure[_WRAP:-_WRAP]
    )


def _flanks(covers: np.ndarray, cloth: np.ndarray, pastes: np.ndarray) -> list[int]:
    """The colours that fill no shape and are a mixture of two others: only the side of an edge or a line."""
    model, flanks = _as_printed(cloth, pastes).model(), list[int]()
    for index, cover in enumerate(covers):
        if np.count_nonzero(cv2.erode(cover, np.ones((4, 4), np.uint8)) > 200) < LEAST_CORE_PIXELS:
            colour = np.log(raised(pastes[index : index + 1])) @ _LESS_LIGHTNESS
            others = [other for other in range(len(pastes) + 1) if other not in (index, *flanks)]
            if any(_explain(colour, model, *pair)[0][0] < MIXTURE_BELOW for pair in combinations(others, 2)):
                flanks.append(index)
    return flanks


def _unsure(covers: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """Near pixels that no pair explains well, and where three pastes meet."""
    near = np.ones((3, 3), np.uint8)
    meeting = np.sum([cv2.dilate(cover, near) > 64 for cover in covers], 0, np.uint8) >= 3
    return cv2.dilate((meeting | (costs > UNSURE_FROM)).astype(np.uint8), near, iterations=2) > 0


def _as_printed(cloth: np.ndarray, pastes: np.ndarray) -> Pastes:
    """The print model that gives these sRGB colours. Spread and blur are in the picture already."""
    shared = np.array([OPACITY, 0, READING_BLUR, READING_BLUR, CROSSTALK])
    bare = Pastes(np.log(light_of(raised(cloth))), np.zeros((0, 3)), np.zeros(0), shared)
    dyes = np.linalg.solve(bare.model().camera, light_of(raised(pastes)).T).T
    return replace(bare, dyes=np.log(np.maximum(dyes, 1e-3, order="C")), curves=np.zeros(len(pastes)))


class _Unmixer:
    """Works on the picture's distinct colours, which are far fewer than its pixels."""

    def __init__(self, picture: np.ndarray) -> None:
        codes, entries = np.unique((picture >> 1).astype(np.int32) @ (1 << 14, 1 << 7, 1), return_inverse=True)
        levels = raised(2 * (codes[:, None] >> np.array([14, 7, 0]) & 127) + 0.5)
        self.picture, self._entries = picture, entries.reshape(picture.shape[:2])
        self._colours = np.log(levels).astype(np.float32) @ _LESS_LIGHTNESS

    def pair(self, model: PrintModel, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
        """How ill two pastes explain each pixel's neighbourhood, and the second one's share in each distinct colour."""
        costs, share = _explain(self._colours, model, first, second)
        return cv2.GaussianBlur(costs.take(self._entries), (0, 0), NEIGHBOURHOOD_PIXELS), share

    def unmix(self, model: PrintModel) -> tuple[np.ndarray, np.ndarray]:
        """The covers, and the cost that is left at each pixel."""
        count, shape = len(model.dyes), self._entries.shape
        least = np.full(shape, np.inf, np.float32)
        firsts, seconds, shares = (np.zeros(shape, np.uint8) for _ in range(3))
        for first, second in combinations(range(count + 1), 2):  # the last is the bare cloth
            costs, share = self.pair(model, first, second)
            better = costs < least
            np.minimum(least, costs, out=least)
            firsts[better], seconds[better], shares[better] = first, second, share.take(self._entries[better])
        covers = np.zeros((count + 1, *shape), np.uint8)
        np.put_along_axis(covers, firsts[None], 255 - shares[None], 0)
        np.put_along_axis(covers, seconds[None], shares[None], 0)
        return covers[:count], least


def _overlooked(
    unmixer: _Unmixer, cloth: np.ndarray, pastes: np.ndarray, costs: np.ndarray, seen: slice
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
        model, least = _as_printed(cloth, np.vstack([paste, pastes])).model(), left
        for other in range(1, len(pastes) + 2):
            least = np.minimum(least, unmixer.pair(model, 0, other)[0][:, seen][ill])
        explained = 1 - least.sum() / left.sum()
        if explained > best:
            best, found = explained, paste
    return found


def _explain(colours: np.ndarray, model: PrintModel, first: int, second: int) -> tuple[np.ndarray, np.ndarray]:
    """For each colour, how ill these two pastes explain it, and the second one's share out of 255."""

    def printed(of_first: np.ndarray, of_second: np.ndarray) -> np.ndarray:
        covers = np.zeros((len(model.dyes) + 1, len(_SHARES)), np.float32)
        covers[first], covers[second] = of_first, of_second
        return mix(model, covers[:-1])

    def distances(light: np.ndarray) -> np.ndarray:
        levels = log_level(light).astype(np.float32) @ _LESS_LIGHTNESS
        return (levels**2).sum(1)[:, None] - 2 * levels @ colours.T + (colours**2).sum(1)

    abutting = printed(1 - _SHARES, _SHARES)
    blurred = abutting[0] + _SHARES[:, None] * (abutting[-1] - abutting[0])
    trapped = printed(np.minimum(1.35 * (1 - _SHARES), 1), np.minimum(1.35 * _SHARES, 1))
    along = distances(abutting)
    nearest = np.min([along.min(0), distances(blurred).min(0), distances(trapped).min(0) + TRAP_COST], 0)
    end = np.minimum(along[0], along[-1])
    share = np.where(end < PURE_WITHIN**2, along[-1] < along[0], _SHARES[along.argmin(0)])
    # Of two explanations that fit, the one that needs less mixing wins.
    costs = np.log1p(nearest / UNLIKE_FROM**2) + 0.15 * end / (end + UNLIKE_FROM**2)
    return costs.astype(np.float32), np.round(255 * share).astype(np.uint8)
