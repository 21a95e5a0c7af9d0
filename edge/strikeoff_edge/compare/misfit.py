"""Misfit as a printer judges it: the edges of one colour have moved against the edges of the others.

Stretch of the cloth moves all edges near a place alike; a screen moves its own edges alike everywhere. One robust
linear fit holds both, and its covariance says how well the two can be told apart in this design.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strikeoff_edge.compare.edges import RAGGED_PX, Edges, measure_edges
from strikeoff_edge.compare.lopsided import lopsided_levels
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.compare.scale import reduced

_WINDOW_PX, _MOST_WINDOWS = 560, 9
_FEWEST_POINTS = 6
_MOST_BOUNDARIES = 16
_EDGE_NOISE_PX = 0.5
_STRETCH_KNOT_PX, _STRETCH_PX = 70, 1.0
# A line-scan camera stretches whole rows when the web's speed changes.
_ROW_KNOT_PX, _ROW_PX = 20, 0.7
_SCREEN_PX, _SPREAD_PX = 3.0, 0.5


class Misfit(NamedTuple):
    dye: np.ndarray  # uint8 sRGB
    offset_px: np.ndarray  # where the colour prints minus where it should, x and y
    least_px: float  # the offset's length less its uncertainty
    points: np.ndarray  # the edge points that moved


class Register(NamedTuple):
    misfit: Misfit | None = None  # the colour that is surest to have moved
    lopsided_levels: float = 0

    @property
    def least_px(self) -> float:
        return self.misfit.least_px if self.misfit else 0


def measure_register(overlay: Overlay, step_px: int = 1) -> Register:
    """A step above 1 works on reduced images, and reaches as much further."""
    if overlay.places is None or len(overlay.colours) < 2:
        return Register()
    found, lopsided = [], []
    for window in _windows(overlay, step_px * _WINDOW_PX):
        images = overlay.reference, overlay.suspect, overlay.seen, overlay.places
        reference, suspect, seen, places = (reduced(image[window], step_px) for image in images)
        edges = measure_edges(reference, suspect, seen, overlay.colours)
        lopsided.append(lopsided_levels(edges))
        if moved := _moved_colour(edges, places / step_px):
            points = step_px * moved.points + (window[1].start, window[0].start)
            found.append(Misfit(moved.dye, step_px * moved.offset_px, step_px * moved.least_px, points))
    found.sort(key=lambda misfit: -misfit.least_px)
    lopsided.sort(reverse=True)
    # Of several windows, one may be wrong by chance; a screen that has moved shows in two.
    return Register(found[len(found) > 3] if found else None, lopsided[len(lopsided) > 3])


def _windows(overlay: Overlay, side_px: int) -> list[tuple[slice, slice]]:
    """Parts small enough for one fit. Of a large photo, those in which most colours meet."""
    rows, columns = (np.linspace(0, side, -(-side // side_px) + 1).astype(int) for side in overlay.seen.shape)
    windows = [np.s_[top:bottom, left:right] for top, bottom in pairwise(rows) for left, right in pairwise(columns)]

    def variety(window: tuple[slice, slice]) -> float:
        return np.sqrt(np.bincount(overlay.labels[window][::8, ::8][overlay.seen[window][::8, ::8] > 0])).sum()

    return sorted(windows, key=variety)[-_MOST_WINDOWS:]


def _moved_colour(edges: Edges, places: np.ndarray) -> Misfit | None:
    pairs, boundary, counts = np.unique(edges.sides @ (256, 1), return_inverse=True, return_counts=True)
    # A border between moire stripes or shades of weave is found again only here and there, by chance.
    found = np.bincount(boundary, edges.weights > 0.3, len(counts))
    sound = found >= _FEWEST_POINTS + 0.25 * counts
    chosen = [index for index in np.argsort(-found)[:_MOST_BOUNDARIES] if sound[index]]
    if len(chosen) < 2:
        return None
    member = boundary[:, None] == chosen
    offsets, covariance, trust = _fit(edges, places, member)
    each = np.arange(len(chosen))
    own = covariance[each, :, each]
    between = covariance.transpose(0, 2, 1, 3)
    doubt = own[:, None] + own[None] - between - between.transpose(1, 0, 2, 3)
    apart = offsets[:, None] - offsets[None]
    least = _least_length(apart, doubt)
    support = trust @ member
    first, second = np.unravel_index(least.argmax(), least.shape)
    if first == second:
        return None
    # Boundaries side with whichever of the two they lie nearer to; the side with less edge is the one that moved.
    moved = np.linalg.norm(apart[first], axis=1) < np.linalg.norm(apart[second], axis=1)
    if support[moved].sum() > support[~moved].sum():
        moved, first, second = ~moved, second, first
    sides = np.stack(np.divmod(pairs[chosen], 256), 1)
    votes = [(support * np.where(moved, 1, -1))[(sides == colour).any(1)].sum() for colour in sides[first]]
    colour = int(sides[first][np.argmax(votes)])
    points = edges.points[member[:, moved & (sides == colour).any(1)].any(1)]
    # The two that lie furthest apart overstate the offset: measure it from the best-known boundary that stayed.
    anchor = (support * ~moved).argmax()
    return Misfit(edges.dyes[colour], apart[first, anchor], float(least[first, second]), points)


def _least_length(vectors: np.ndarray, covariances: np.ndarray) -> np.ndarray:
    """The length that each vector surely has: the best, over directions, of its part less two standard errors."""
    angles = np.linspace(0, np.pi, 12, endpoint=False)
    ways = np.stack([np.cos(angles), np.sin(angles)])
    return (np.abs(vectors @ ways) - 2 * np.sqrt(np.maximum((covariances @ ways * ways).sum(-2), 0))).max(-1)


def _bumps(at: np.ndarray, knot_px: float) -> np.ndarray:
    knots = np.arange(at.min() - knot_px / 2, at.max() + knot_px, knot_px, dtype=np.float32)
    return np.exp(-np.minimum(((at[:, None] - knots) / knot_px) ** 2, 12))


def _fit(edges: Edges, places: np.ndarray, member: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each boundary's offset, their covariance as (boundary, axis, boundary, axis), and the trust in each point."""
    points, normals, count = edges.points.astype(np.float32), edges.normals, member.shape[1]
    plane = np.column_stack([np.ones(len(points), np.float32), (points - points.mean(0)) / 100])
    # The field took up part of any misfit, so give back all of it that is not affine.
    taken = places[edges.points[:, 1], edges.points[:, 0]]
    affine = np.linalg.lstsq(plane, taken, rcond=None)[0]
    moves = edges.shifts_px - ((taken - plane @ affine) * normals).sum(1)

    def both_ways(terms: np.ndarray) -> np.ndarray:
        return np.stack([terms * normals[:, :1], terms * normals[:, 1:]], 2).reshape(len(points), -1)

    stretch = _bumps(points[:, 0], _STRETCH_KNOT_PX)[:, :, None] * _bumps(points[:, 1], _STRETCH_KNOT_PX)[:, None]
    # Scaled so that every unknown is expected to be about 1.
    terms = np.hstack(
        [
            _SCREEN_PX * both_ways(member),
            _SPREAD_PX * member,
            5 * both_ways(plane),
            _STRETCH_PX * both_ways(stretch.reshape(len(points), -1)),
            _ROW_PX * _bumps(points[:, 1], _ROW_KNOT_PX) * normals[:, 1:],
        ],
        dtype=np.float32,
    )
    _, patch, crowd = np.unique(edges.points // RAGGED_PX @ (1, 1 << 16), return_inverse=True, return_counts=True)
    worth = edges.weights * member.any(1) / (crowd[patch] * _EDGE_NOISE_PX**2)
    trust = worth
    for outlier_px in (2.0, 1.0, 1.0):
        scaled = terms * np.sqrt(trust, dtype=np.float32)[:, None]
        normal = scaled.T @ scaled + np.eye(terms.shape[1])
        solution = np.linalg.solve(normal, (trust * moves).astype(np.float32) @ terms)
        trust = worth / (1 + ((moves - terms @ solution.astype(np.float32)) / outlier_px) ** 2)
    covariance = _SCREEN_PX**2 * np.linalg.solve(normal, np.eye(len(normal), 2 * count))[: 2 * count]
    return _SCREEN_PX * solution[: 2 * count].reshape(count, 2), covariance.reshape(count, 2, count, 2), trust
