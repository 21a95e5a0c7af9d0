"""Each pixel as a mixture of the two colours that best explain its neighbourhood.

Its own colour alone would mislead: the flank of a black outline on beige looks brown.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import light_of, log_level, raised
from strikeoff_edge.teach.fit import READING_BLUR, Pastes
from strikeoff_edge.teach.without_cad.pastes import SHAPE_RANGE, Inks, roughness_of
from strikeoff_edge.teach.without_cad.shading import WASH_COVERS
from strikeoff_kernels.render import PrintModel, mix

# Usual values: a picture of sound print does not show them.
OPACITY, CROSSTALK = 0.2, 0.08
NEIGHBOURHOOD_PIXELS = 1.0
# In log levels: a colour this near a paste's is that paste alone, and one this far from a mixture is none of it.
PURE_WITHIN, UNLIKE_FROM = 0.05, 0.06
# Pastes overlap a little where they meet, which darkens the edge; that explanation costs this much.
TRAP_COST = 0.02**2
# Away from edges, two pastes seldom mix unless they are known to shade into each other.
INSIDE_COST = 0.5
# The cost of a colour that fills no shape within a square of this side.
ABSENT_COST, NEARBY_PIXELS = 0.25, 11
# Weave has no colour, so lightness counts for less.
_LESS_LIGHTNESS = (np.eye(3) - 0.4 / 3).astype(np.float32)
_SHARES = np.linspace(0, 1, 33, dtype=np.float32)
_ABUTTING = np.array([1 - _SHARES, _SHARES])
_TRAPPED = np.minimum(1.35 * _ABUTTING, 1)
_WASHED = WASH_COVERS[WASH_COVERS.max(1) <= 1].T

# Two colours; how ill they explain each pixel; and their covers in each distinct colour.
Explanation = tuple[tuple[int, int], tuple[np.ndarray, np.ndarray]]


def as_printed(cloth: np.ndarray, pastes: np.ndarray) -> Pastes:
    """The print model that gives these sRGB colours. Spread and blur are in the picture already."""
    shared = np.array([OPACITY, 0, READING_BLUR, READING_BLUR, CROSSTALK])
    bare = Pastes(np.log(light_of(raised(cloth))), np.zeros((0, 3)), np.zeros(0), shared)
    dyes = np.linalg.solve(bare.model().camera, light_of(raised(pastes)).T).T
    return replace(bare, dyes=np.log(np.maximum(dyes, 1e-3, order="C")), curves=np.zeros(len(pastes)))


def mixture_cost(colour: np.ndarray, model: PrintModel, first: int, second: int) -> float:
    """How ill two pastes explain one sRGB colour."""
    return float(_explain(np.log(raised(colour[None])) @ _LESS_LIGHTNESS, model, first, second, False)[0][0])


class Unmixer:
    """Works on the picture's distinct colours, which are far fewer than its pixels."""

    def __init__(self, picture: np.ndarray, inks: Inks) -> None:
        codes, entries = np.unique((picture >> 1).astype(np.int32) @ (1 << 14, 1 << 7, 1), return_inverse=True)
        levels = raised(2 * (codes[:, None] >> np.array([14, 7, 0]) & 127) + 0.5)
        self.picture, self._inks, self._entries = picture, inks, entries.reshape(picture.shape[:2])
        self._colours = np.log(levels).astype(np.float32) @ _LESS_LIGHTNESS
        self._inside = roughness_of(np.log(raised(picture))) < SHAPE_RANGE

    def pair(self, model: PrintModel, first: int, second: int, wash: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """How ill two pastes explain each pixel's neighbourhood, and their covers in each distinct colour."""
        costs, covers = _explain(self._colours, model, first, second, wash)
        return cv2.GaussianBlur(costs.take(self._entries), (0, 0), NEIGHBOURHOOD_PIXELS), covers

    def unmix(self, pastes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covers of these sRGB pastes, and the cost that is left at each pixel."""
        model, count = as_printed(self._inks.cloth, pastes).model(), len(pastes)
        washes = [{int(np.abs(pastes - end).sum(1).argmin()) for end in wash} for wash in self._inks.washes if count]
        # The last colour is the bare cloth. Away from edges a paste mixes only with that, or in a wash.
        pairs = list(combinations(range(count + 1), 2))
        tonal = [pair for pair in pairs if count in pair or set(pair) in washes]
        rough = self._best(count, ((pair, self.pair(model, *pair, set(pair) in washes)) for pair in tonal))
        absent, inside = self._absence(rough), cv2.blur(np.float32(INSIDE_COST) * self._inside, (3, 3))
        least = np.full(inside.shape, np.inf, np.float32)

        def explanations() -> Iterator[Explanation]:
            for pair in pairs:
                costs, shares = self.pair(model, *pair, set(pair) in washes)
                np.minimum(least, costs, out=least)
                costs += np.float32(ABSENT_COST) * (absent[pair[0]] + absent[pair[1]]) + (
                    0 if pair in tonal else inside
                )
                yield pair, (costs, shares)

        return self._best(count, explanations()), least

    def _absence(self, covers: np.ndarray) -> list[np.ndarray]:
        """1 where a colour fills no shape nearby: the rim of a deep shade looks like its paler twin."""
        fills = [*(cover > 50 for cover in covers), covers.sum(0, np.uint16) < 50]
        cores = [cv2.erode((fill & self._inside).view(np.uint8), np.ones((2, 2), np.uint8)) for fill in fills]
        return [1 - cv2.dilate(core, np.ones((NEARBY_PIXELS,) * 2, np.uint8)) for core in cores]

    def _best(self, count: int, explanations: Iterable[Explanation]) -> np.ndarray:
        shape = self._entries.shape
        least = np.full(shape, np.inf, np.float32)
        firsts, seconds, of_first, of_second = (np.zeros(shape, np.uint8) for _ in range(4))
        for (first, second), (costs, shares) in explanations:
            better = costs < least
            np.minimum(least, costs, out=least)
            firsts[better], seconds[better] = first, second
            of_first[better], of_second[better] = shares.take(self._entries[better], 1)
        covers = np.zeros((count + 1, *shape), np.uint8)
        np.put_along_axis(covers, firsts[None], of_first[None], 0)
        np.put_along_axis(covers, seconds[None], of_second[None], 0)
        return covers[:count]


def _explain(
    colours: np.ndarray, model: PrintModel, first: int, second: int, wash: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each colour, how ill these two pastes explain it, and their covers out of 255."""

    def printed(both: np.ndarray) -> np.ndarray:
        covers = np.zeros((len(model.dyes) + 1, both.shape[1]), np.float32)
        covers[[first, second]] = both
        return mix(model, covers[:-1])

    def distances(light: np.ndarray) -> np.ndarray:
        levels = log_level(light).astype(np.float32) @ _LESS_LIGHTNESS
        return (levels**2).sum(1)[:, None] - 2 * levels @ colours.T + (colours**2).sum(1)

    tones = np.hstack([_ABUTTING[:, :1], _WASHED if wash else _TRAPPED, _ABUTTING[:, 1:]])
    mixed = printed(tones)
    blurred = mixed[0] + _SHARES[:, None] * (mixed[-1] - mixed[0])
    along = distances(mixed)
    if not wash:
        along[1 : 1 + len(_SHARES)] += TRAP_COST if second < len(model.dyes) else np.inf
    nearest = np.minimum(along.min(0), distances(blurred).min(0))
    end = np.minimum(along[0], along[-1])
    tone = np.where(end < PURE_WITHIN**2, np.where(along[-1] < along[0], -1, 0), along.argmin(0))
    # Of two explanations that fit, the one that needs less mixing wins.
    costs = np.log1p(nearest / UNLIKE_FROM**2) + 0.15 * end / (end + UNLIKE_FROM**2)
    return costs.astype(np.float32), np.round(255 * tones[:, tone]).astype(np.uint8)
