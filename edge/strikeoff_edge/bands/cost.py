"""The paper's cost function (equations 2 to 6), and its exact minimum without trying every subset."""

from typing import NamedTuple

import numpy as np

_PRECISION = 1e-12  # of a sum of squares; cells that differ by less cannot be told apart
_TIE_DIGITS = 8


class Fit(NamedTuple):
    bands: tuple[float, ...]
    origin_mm: float
    interval_mm: float
    cost: float

    @property
    def error(self) -> float:
        """Equation 6."""
        return self.cost**0.5 / self.interval_mm


def cost(bands: np.ndarray, origin_mm: float, interval_mm: float) -> float:
    """Equation 2, over the members alone: the mean square distance from evenly spaced places."""
    return float(np.mean((origin_mm + interval_mm * np.arange(len(bands)) - bands) ** 2))


def best_origin(bands: np.ndarray) -> float:
    """Equation 3."""
    p = len(bands)
    return float((2 * (2 * p - 1) * bands.sum() - 6 * (np.arange(p) @ bands)) / (p * (p + 1)))


def best_interval(bands: np.ndarray) -> float:
    """Equation 4."""
    p = len(bands)
    return float((12 * (np.arange(p) @ bands) / (p - 1) - 6 * bands.sum()) / (p * (p + 1)))


def fit(bands: np.ndarray) -> Fit:
    """Equation 5: the cost of one membership at its best origin and interval."""
    origin_mm, interval_mm = best_origin(bands), best_interval(bands)
    return Fit(tuple(bands.tolist()), origin_mm, interval_mm, cost(bands, origin_mm, interval_mm))


def best_subset(bands: np.ndarray, p: int) -> Fit:
    """The `p` of these sorted bands with the least cost; of equals, the earliest.

    The search is over lines, not subsets. For one line, dynamic programming finds the best subset. In coordinates
    where a subset's sum of squares is its own minimum plus the squared distance to its own line, a cell of radius r
    can hold the winner's line only if its centre scores within r squared of the best seen. Other cells are dropped,
    and the rest are split.
    """
    slots = np.arange(p) - (p - 1) / 2
    axes = np.array([np.full(p, p**-0.5), slots / np.linalg.norm(slots)])
    # Member k is one of these bands: those before and after it need room.
    choices = np.lib.stride_tricks.sliding_window_view(bands - bands[0], len(bands) - p + 1)
    reach = axes[:, :, None] * choices
    low, high = reach.min(2).sum(1), reach.max(2).sum(1)
    low[1] = max(low[1], 0)
    centres, side, best = ((low + high) / 2)[None], float((high - low).max()), np.inf
    while True:
        parts = 2 if len(centres) > 24 else 4
        side /= parts
        offsets = (np.indices((parts, parts)).reshape(2, -1).T - (parts - 1) / 2) * side
        centres = (centres[:, None] + offsets).reshape(-1, 2)
        scores = _match(choices, centres @ axes)[-1].min(0)
        best = min(best, float(scores.min()))
        rounding = _PRECISION * (1 + best + 0.01 * (bands[-1] - bands[0]) * (p * best) ** 0.5)
        centres = centres[scores <= best + side**2 / 2 + rounding]
        if side**2 < 100 * rounding:
            break
    fits = [fit(bands[list(members)]) for members in _members(_match(choices, centres @ axes, keep=True))]
    return min(fits, key=lambda found: (round(found.cost, _TIE_DIGITS), found.bands))


def _match(choices: np.ndarray, places: np.ndarray, keep: bool = False) -> list[np.ndarray]:
    """The least sum of squares up to each member, by its choice and by line. Without `keep`, the last member's."""
    totals: list[np.ndarray] = []
    for options, place in zip(choices, np.ascontiguousarray(places.T), strict=True):
        total = options[:, None] - place
        total *= total
        if totals:
            total += np.minimum.accumulate(totals[-1] if keep else totals.pop())
        totals.append(total)
    return totals


def _members(totals: list[np.ndarray]) -> set[tuple[int, ...]]:
    """Traces each line's best subset back from its last member."""
    options = np.arange(len(totals[0]))[:, None]
    picked = [np.full(totals[0].shape[1], len(options))]
    for total in reversed(totals):
        picked.append(np.where(options <= picked[-1], total, np.inf).argmin(0))
    return set(map(tuple, (np.array(picked[:0:-1]).T + np.arange(len(totals))).tolist()))
