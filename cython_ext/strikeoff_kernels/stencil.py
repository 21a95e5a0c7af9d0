"""Tries a screen's stencil in other places against what the cloth shows.

Both searches take a seamless uint8 cover, int32 exemplar points (x, y), and for each point the float32 cost of
LEVELS covers from none to full. They return total costs relative to a screen that prints nothing.
"""

import numpy as np

from strikeoff_kernels import _stencil

LEVELS = 8  # as in _stencil.pyx


def try_shifts(cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The cost of the cover moved by each whole-pixel shift (x, y)."""
    totals = _totals(points, costs, len(shifts))
    _stencil.try_shifts(cover, points, costs, np.ascontiguousarray(shifts, np.intc).reshape(len(shifts), 2), totals)
    return totals


def try_trails(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, lengths: np.ndarray, strength: float
) -> np.ndarray:
    """The cost of the cover dragged down the web, at `strength` up to 1, over each of the ascending `lengths`."""
    totals = _totals(points, costs, len(lengths))
    _stencil.try_trails(cover, points, costs, np.maximum(lengths, 0).astype(np.intc), min(strength, 1), totals)
    return totals


def _totals(points: np.ndarray, costs: np.ndarray, count: int) -> np.ndarray:
    if points.shape != (len(costs), 2) or costs.shape[1] != LEVELS:
        raise ValueError(f"expected {LEVELS} costs for each point")
    return np.zeros(count, np.float32)
