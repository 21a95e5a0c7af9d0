"""Moves a screen's stencil, and tries it in other places against what the cloth shows.

Both searches take a seamless uint8 cover, int32 exemplar points (x, y), and for each point the float32 cost of
LEVELS covers from none to full. They return total costs relative to a screen that prints nothing.
"""

from collections.abc import Sequence

import numpy as np

from strikeoff_kernels import _stencil

LEVELS, MOST_LENGTHS = 8, 16  # as in _stencil.pyx


def moved(cover: np.ndarray, offset: tuple[float, float], out: np.ndarray | None = None) -> np.ndarray:
    """A seamless uint8 cover, shifted by (x, y), in `out` if that is given."""
    out = np.empty(cover.shape, np.uint8) if out is None else out
    if out.shape != cover.shape or np.may_share_memory(out, cover):
        raise ValueError("a cover is moved into another array of its size")
    whole = np.floor(offset)
    # Cubic, because a blurred cover would print as a larger one.
    reach = np.abs(np.arange(-2, 2) + (offset - whole)[:, None])
    taps = np.where(reach < 1, (1.3 * reach - 2.3) * reach**2 + 1, -0.7 * (reach - 1) * (reach - 2) ** 2)
    scratch = np.empty(cover.shape[1] + 3, np.float32)
    _stencil.move(np.ascontiguousarray(cover), int(whole[0]), int(whole[1]), taps.astype(np.float32), scratch, out)
    return out


def covers_at(covers: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each of the seamless uint8 covers, from 0 to 1, at whole points (x, y) in any repeat."""
    if points.shape[1] != 2 or not covers.size:
        raise ValueError("expected covers, and an x and a y for each point")
    levels = np.empty((len(covers), len(points)), np.uint8)
    _stencil.read_covers(covers, np.ascontiguousarray(points, np.intc), levels)
    return levels * np.float32(1 / 255)


def try_shifts(cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """The cost of the cover moved by each whole-pixel shift (x, y)."""
    totals = _totals(points, costs, len(shifts))
    shifts = np.ascontiguousarray(shifts, np.intc).reshape(len(shifts), 2)
    _stencil.try_shifts(cover, points, costs, shifts, int(np.abs(shifts).max(initial=0)), totals)
    return totals


def try_trails(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, lengths: np.ndarray, strengths: Sequence[float]
) -> np.ndarray:
    """The cost of the cover dragged down the web: a row for each strength up to 1, over the ascending `lengths`."""
    if len(lengths) > MOST_LENGTHS:
        raise ValueError(f"at most {MOST_LENGTHS} lengths are tried")
    totals = _totals(points, costs, len(strengths), MOST_LENGTHS)
    ascending = np.maximum.accumulate(np.maximum(lengths, 0), dtype=np.intc)
    _stencil.try_trails(cover, points, costs, ascending, np.array(strengths, np.float32), totals)
    return totals[:, : len(lengths)]


def _totals(points: np.ndarray, costs: np.ndarray, *shape: int) -> np.ndarray:
    if points.shape != (len(costs), 2) or costs.shape[1] != LEVELS:
        raise ValueError(f"expected {LEVELS} costs for each point")
    return np.zeros(shape, np.float32)
