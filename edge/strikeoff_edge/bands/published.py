"""The three estimators of Huang and others: histogram, cost function, and cost function with synthetic bands.

Each takes sorted, distinct positions and returns the periodic set, or None.
"""

import numpy as np

from strikeoff_edge.bands.cost import Fit, best_subset, cost, fit

MOST_ERROR = 0.05
_BIN_MM = 1.0


def by_histogram(bands: np.ndarray) -> Fit | None:
    """The mean of the commonest gap between neighbours, if any gap comes twice."""
    gaps = np.diff(bands)
    bins = np.round(gaps / _BIN_MM)
    values, counts = np.unique(bins, return_counts=True)
    if len(gaps) < 2 or counts.max() < 2:
        return None
    chosen = np.flatnonzero(bins == values[counts.argmax()])
    members, interval_mm = bands[np.union1d(chosen, chosen + 1)], float(gaps[chosen].mean())
    return Fit(tuple(members.tolist()), members[0], interval_mm, cost(members, members[0], interval_mm))


def by_cost(bands: np.ndarray) -> Fit | None:
    """Phase 1 alone: the largest set whose fitting error is under 5 %."""
    best_sets = (best_subset(bands, p) for p in range(len(bands), 2, -1))
    return next((found for found in best_sets if found.error < MOST_ERROR), None)


def by_synthetic(bands: np.ndarray) -> Fit | None:
    """Both phases. The set returned includes its synthetic bands."""
    best_sets = [best_subset(bands, p) for p in range(3, len(bands) + 1)]
    candidates = [found for found in best_sets if found.error < MOST_ERROR]
    candidates += [add_synthetic(found, bands) for found in candidates]
    usable = [found for found in candidates if found.error < MOST_ERROR]
    return max(usable, key=lambda found: (len(found.bands), -found.error), default=None)


def add_synthetic(candidate: Fit, bands: np.ndarray) -> Fit:
    """Phase 2: at each end, bridges to a band two intervals away, then follows real bands onward."""
    members = list(candidate.bands)
    for end, step in ((members[0], -candidate.interval_mm), (members[-1], candidate.interval_mm)):
        reached = _band_at(bands, end, 2 * step)
        if reached is not None:
            members.append((end + reached) / 2)
        while reached is not None:
            members.append(reached)
            reached = _band_at(bands, reached, step)
    return fit(np.sort(members))


def _band_at(bands: np.ndarray, start: float, distance: float) -> float | None:
    """The paper gives no tolerance for "a band at twice the interval"; this is its 5 %, of the distance."""
    nearest = float(bands[np.abs(bands - start - distance).argmin()])
    return nearest if abs(nearest - start - distance) < MOST_ERROR * abs(distance) else None
