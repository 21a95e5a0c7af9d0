"""The pastes of shaded screens, from how the colour changes within each shape.

A screen that prints alone runs along one curve, from the cloth to its paste. A shape whose colour leaves that curve is
a wash: two screens that pass into each other. Colours here are depths, which are log levels below the bare cloth.
"""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

LEAST_SHAPE_PIXELS = 80
# Uneven light and twin shades make a shape vary a little too, so a paste's shapes together must range further.
SHADED_FROM, LEAST_RANGE, LEAST_SHADED_SHARE = 0.14, 0.25, 0.004
# Two flat colours with a faint border change in one step.
LONGEST_STEP_SHARE = 0.55
# A tone lies this near its curve, and this share of its depth more.
ASIDE, ASIDE_SHARE = 0.025, 0.025
# The camera's channels overlap, which bends a mixture of unlike pastes away from theory.
WASH_SLACK = 1.6
# Of the shaded area. Less may be two shapes that the faintness of their border has joined.
LEAST_PASTE_SHARE, LEAST_WASH_SHARE = 0.004, 0.03
MOST_TRIED, MOST_WASH_ENDS = 160, 8
# Colours on nearly one curve are one paste if the paler has this share of the depth.
SAME_DEPTH = 0.8
# A part-open screen mixes with the cloth in some power of the light, which depends on the fibre.
_GAINS = np.array([0.1, 0.3, 0.5, 0.75, 1.0, 1.4], np.float32)[:, None, None]
_TONES = np.linspace(0, 1, 49, dtype=np.float32)[:, None]
# The covers that two screens may have in a wash.
WASH_COVERS = np.array([(a, b) for a in range(22) for b in range(22) if 11 <= a + b <= 24], np.float32) / 20
_RANKS = np.linspace(0.02, 0.98, 7)


class Shape(NamedTuple):
    tones: np.ndarray  # (7, 3), from its paler end to its deeper one
    area: int


class Shading(NamedTuple):
    pastes: list[np.ndarray]
    washes: list[tuple[int, int]]  # the pastes that pass into each other

    def explains(self, depth: np.ndarray) -> bool:
        mixes = [_tints(paste) for paste in self.pastes] + [
            _wash(*(self.pastes[n] for n in pair)) for pair in self.washes
        ]
        return any(_lie_on(depth[None, None], tones, slack=1.5)[0] for tones in mixes)


def find_shading(depths: np.ndarray, calm: np.ndarray) -> Shading:
    """`calm` is true away from every edge."""
    shapes = _shaded_shapes(depths, calm)
    if sum(shape.area for shape in shapes) <= LEAST_SHADED_SHARE * calm.size:
        return Shading([], [])
    tones, areas = np.array([shape.tones for shape in shapes]), np.array([shape.area for shape in shapes])
    areas = areas / areas.sum()
    pastes, left = _tinted_pastes(tones, areas)
    washes = []
    while ends := _best_wash(tones[left], areas[left]):
        left &= ~_lie_on(tones, _wash(*ends), WASH_SLACK)
        first, second = (_enter(pastes, end) for end in ends)
        washes += [(first, second)] * (first != second)
    return Shading(pastes, washes)


def _tinted_pastes(tones: np.ndarray, areas: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The fewest pastes that explain the shapes which shade toward the bare cloth, and which shapes are left."""
    alone = np.array([_lie_on(own[None], _tints(own[-1]), slack=0.7)[0] for own in tones])
    ends = tones[alone, -1][np.argsort(-areas[alone])[:MOST_TRIED]]
    explained = np.array([_lie_on(tones, _tints(end)) for end in ends]).reshape(len(ends), len(tones))
    pastes, left = list[np.ndarray](), np.ones(len(tones), bool)
    while len(ends) and (gains := explained @ (areas * (alone & left))).max() >= LEAST_PASTE_SHARE:
        paste, tints = ends[gains.argmax()], explained[gains.argmax()]
        if np.linalg.norm(tones[tints, 0] - paste, axis=1).max() > LEAST_RANGE:
            _enter(pastes, paste)
        left &= ~tints
    return pastes, left


def _enter(pastes: list[np.ndarray], new: np.ndarray) -> int:
    """Its place in the list. Of two tones of one paste, the deeper is kept."""
    for index, known in enumerate(pastes):
        paler, deeper = sorted([known, new], key=lambda depth: depth @ depth)
        slack = 2 if paler @ paler > SAME_DEPTH**2 * (deeper @ deeper) else 0.7 * (paler is new)
        if _lie_on(paler[None, None], _tints(deeper), slack)[0]:
            pastes[index] = deeper
            return index
    pastes.append(new)
    return len(pastes) - 1


def _shaded_shapes(depths: np.ndarray, calm: np.ndarray) -> list[Shape]:
    inner = cv2.erode(calm.astype(np.uint8), np.ones((3, 3), np.uint8))
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(inner, connectivity=4)
    smooth, shapes = cv2.blur(depths, (3, 3)), []
    for label in 1 + np.flatnonzero(boxes[1:, 4] >= LEAST_SHAPE_PIXELS):
        left, top, width, height, area = boxes[label].tolist()
        box = np.s_[top : top + height, left : left + width]
        own = labels[box] == label
        samples = smooth[box][own][:: 1 + area // 2000]
        way = np.linalg.eigh(np.cov(samples.T))[1][:, -1]
        samples = samples[np.argsort(samples @ way)]
        starts, count = (_RANKS * len(samples)).astype(int), len(samples) // 50 + 1
        tones = np.array([samples[max(start - count, 0) : start + count].mean(0) for start in starts])
        span, steps = np.linalg.norm(tones[-1] - tones[0]), np.linalg.norm(np.diff(tones, axis=0), axis=1)
        if span > SHADED_FROM and steps.max() < LONGEST_STEP_SHARE * span:
            shapes.append(Shape(tones if np.linalg.norm(tones[-1]) > np.linalg.norm(tones[0]) else tones[::-1], area))
    return shapes


def _best_wash(tones: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Of the colours at which these shapes end, the two between which most of them lie."""
    if areas.sum() < LEAST_WASH_SHARE:
        return None
    largest = np.argsort(-areas)[: MOST_TRIED // 4]
    tones, areas = tones[largest], np.minimum(areas[largest], LEAST_WASH_SHARE)
    pairs = [
        pair for pair in combinations(_usual_ends(tones, areas), 2) if np.linalg.norm(pair[0] - pair[1]) > LEAST_RANGE
    ]
    explained = np.array([areas[_lie_on(tones, _wash(*pair), WASH_SLACK)].sum() for pair in pairs])
    if explained.max(initial=0) < LEAST_WASH_SHARE:
        return None
    # A stray end beyond the true one explains as much, and a little more.
    return pairs[(explained > 0.93 * explained.max()).argmax()]


def _usual_ends(tones: np.ndarray, areas: np.ndarray) -> list[np.ndarray]:
    """The commonest first."""
    ends, weights, found = tones[:, [0, -1]].reshape(-1, 3), areas.repeat(2), list[np.ndarray]()
    near = np.linalg.norm(ends[:, None] - ends, axis=2) < 2 * ASIDE
    while weights.any() and len(found) < MOST_WASH_ENDS:
        commonest = (near @ weights * (weights > 0)).argmax()
        found.append(ends[commonest])
        weights = weights * ~near[commonest]
    return found


def _tints(paste: np.ndarray) -> np.ndarray:
    return _mixed(_TONES * 1.04, paste[None])


def _wash(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The two may print side by side, or one through the other."""
    through = _mixed(WASH_COVERS[:, :1], first[None]) + _mixed(WASH_COVERS[:, 1:], second[None])
    return np.concatenate([_mixed(WASH_COVERS, np.array([first, second]))[::2], through[::2]])


def _mixed(covers: np.ndarray, pastes: np.ndarray) -> np.ndarray:
    """The depths of these (tones, pastes) covers, for each gain."""
    return (-np.log(np.maximum(1 + covers @ np.expm1(-_GAINS * pastes), 1e-3)) / _GAINS).reshape(-1, 3)


def _lie_on(tones: np.ndarray, curve: np.ndarray, slack: float = 1) -> np.ndarray:
    """For each shape's tones, whether all are near these points."""
    flat = tones.reshape(-1, 3)
    squares = (flat**2).sum(1)
    nearest = ((curve**2).sum(1) - 2 * flat @ curve.T).min(1) + squares
    return (nearest < (slack * (ASIDE + ASIDE_SHARE * np.sqrt(squares))) ** 2).reshape(tones.shape[:2]).all(1)
