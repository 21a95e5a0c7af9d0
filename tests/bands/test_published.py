from itertools import combinations

import numpy as np
import pytest

from bands.scans import positions
from strikeoff_edge.bands.cost import best_subset, fit
from strikeoff_edge.bands.published import by_cost, by_histogram, by_synthetic


def exhaustive(bands, p):
    """The paper's search, with a general least-squares solver in place of equations 3 and 4."""
    subsets = np.array(list(combinations(bands, p)))
    (intervals, _), squares, *_ = np.polyfit(np.arange(p), subsets.T, 1, full=True)
    best = np.round(squares / p, 8).argmin()
    return tuple(subsets[best]), np.sqrt(squares[best] / p) / intervals[best]


def draw_bands(seed):
    """Up to 14 bands: scattered, a roller among strays, clumped, or on a grid where many subsets tie."""
    rng = np.random.default_rng(seed)
    count = 14 if seed % 3 == 0 else int(rng.integers(3, 15))
    kinds = (
        rng.uniform(0, 280, count),
        rng.permutation(positions(rng, rng.uniform(20, 60), strays=8))[:count],
        rng.exponential(1, count) ** 3 * 40,
        rng.choice(20, count, replace=False) * 12.5,
    )
    return np.unique(kinds[seed % 4].round(2))


@pytest.mark.parametrize("seed", range(60))
def test_the_search_returns_what_exhaustive_search_returns(seed):
    bands, chosen = draw_bands(seed), None
    for p in range(3, len(bands) + 1):
        members, error = exhaustive(bands, p)
        found = best_subset(bands, p)
        assert (found.bands, found.error) == (members, pytest.approx(error, abs=1e-6))
        chosen = members if error < 0.05 else chosen
    assert getattr(by_cost(bands), "bands", None) == chosen


def test_bands_far_apart_do_not_swamp_the_search():
    bands = np.r_[1.7 ** np.arange(18), 1e8 + 34 * np.arange(5)]
    assert by_cost(bands).interval_mm == pytest.approx(34)
    clumps = np.sort(np.random.default_rng(0).uniform(0, 100, 40)) + np.repeat([0, 1e8], 20)
    assert np.ptp(best_subset(clumps, 20).bands) < 100 < np.ptp(best_subset(clumps, 21).bands)
    assert by_cost(clumps).error < 0.05


def test_equations_3_to_6_are_the_least_squares_line():
    bands = np.array([12.1, 45.7, 80.3, 113.9, 148.4])
    interval, origin = np.polyfit(np.arange(5), bands, 1)
    cost = np.mean((origin + interval * np.arange(5) - bands) ** 2)
    found = fit(bands)
    assert (*found[1:], found.error) == pytest.approx((origin, interval, cost, cost**0.5 / interval))


def test_a_synthetic_band_joins_two_short_runs_and_beats_a_longer_decoy():
    roller = [20, 54, 88, 156.2, 190.1]
    decoy = [217, 229.4, 241.5, 253.6]
    bands = np.array(roller + decoy)
    assert by_cost(bands).interval_mm == pytest.approx(12.2, abs=0.1)
    found = by_synthetic(bands)
    assert found.interval_mm == pytest.approx(34, abs=0.1)
    assert set(found.bands) - set(roller) == {122.1}


def test_the_histogram_takes_the_commonest_gap_or_nothing():
    assert by_histogram(np.array([10, 44.2, 78, 90, 112, 146.1])).interval_mm == pytest.approx(34.03, abs=0.01)
    assert by_histogram(np.array([10.0, 30, 70, 160])) is None


@pytest.mark.parametrize("method", [by_cost, by_histogram, by_synthetic])
@pytest.mark.parametrize("count", range(3))
def test_fewer_than_three_bands_have_no_interval(method, count):
    assert method(np.arange(count) * 30.0) is None
