"""The flat field from frames alone: two places of one colour should be equally bright."""

from collections.abc import Sequence

import cv2
import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.mount import node_places, node_weights, stiffness

CELL_MM = 1.6
PAIRS = 40_000
CALM_STEP = 0.12
# Each round: how far apart a pair may lie, and by how much it may differ and still be one colour.
_ROUNDS = ((30, 0.08), (60, 0.06), (120, 0.05), (120, 0.04))
_LOG_LEVELS = np.log(raised(np.arange(256, dtype=np.float32)))


def shrunk_size(shape: tuple[int, ...], shrink: float) -> tuple[int, int]:
    return max(round(shape[1] / shrink), 4), max(round(shape[0] / shrink), 4)


def log_levels(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.LUT(cv2.resize(np.ascontiguousarray(frame), size, interpolation=cv2.INTER_AREA), _LOG_LEVELS)


def node_ramps(nodes: int, length: int) -> np.ndarray:
    """The (length, nodes) matrix that spreads values at evenly spaced nodes over a row or column."""
    return np.maximum(1 - np.abs(np.linspace(0, nodes - 1, length)[:, None] - np.arange(nodes)), 0).astype(np.float32)


def between_nodes(grid: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """A grid (down, across, channels) as an image of this width and height."""
    rows = node_ramps(grid.shape[1], size[0]) @ grid.astype(np.float32)
    return (node_ramps(len(grid), size[1]) @ rows.reshape(len(grid), -1)).reshape(size[1], size[0], -1)


def find_flat(frames: Sequence[np.ndarray], mm_per_pixel: float) -> np.ndarray:
    """The gain at each node that evens out the light."""
    size, random = shrunk_size(frames[0].shape, CELL_MM / mm_per_pixel), np.random.default_rng(0)
    nodes = node_places((frames[0].shape[0], frames[0].shape[1]), mm_per_pixel).shape[:2]
    cells = np.array([log_levels(frame, size) for frame in frames])
    calm = np.array([cv2.morphologyEx(each, cv2.MORPH_GRADIENT, np.ones((2, 2))).max(2) < CALM_STEP for each in cells])
    starts, prior = np.argwhere(calm), stiffness(nodes, 1, 0.06, 0.02)
    gain = np.zeros((len(prior), 3))
    for reach_mm, alike in _ROUNDS if len(starts) else ():
        first, reach = starts[random.integers(len(starts), size=3 * PAIRS)], round(reach_mm / CELL_MM)
        second = first + random.integers(-reach, reach + 1, first.shape) * (0, 1, 1)
        inside = ((second >= 0) & (second < calm.shape)).all(1)
        first, second = first[inside], second[inside]
        change = cells[tuple(first.T)] - cells[tuple(second.T)]
        kept = np.flatnonzero(calm[tuple(second.T)] & (np.abs(change).max(1) < 0.3))[:PAIRS]
        terms = np.subtract(*(node_weights(ends[kept, :0:-1], nodes, size[::-1]) for ends in (first, second)))
        for _ in range(3):
            miss = change[kept] + terms @ gain
            lightness = miss.mean(1, keepdims=True)
            distance = lightness**2 + 3 * ((miss - lightness) ** 2).sum(1, keepdims=True)
            weighted = terms * np.exp(-distance / (2 * alike**2)) / (4 * alike) ** 2
            gain = np.linalg.solve(weighted.T @ terms + prior, -weighted.T @ change[kept])
    return np.exp(gain - gain.mean(0)).reshape(*nodes, 3).astype(np.float32)
