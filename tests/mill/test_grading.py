import math
import random

import pytest

from strikeoff_host.queries.grading import Flaw, per_100_m2, per_100_yd2, total_points


def mark(at_mm, size_mm):
    return Flaw(at_mm, at_mm + size_mm, size_mm, lasts=False)


@pytest.mark.parametrize(("points", "yards", "inches", "grade"), [(24, 120, 46, 15.65), (30, 135, 58, 13.79)])
def test_the_trades_worked_examples(points, yards, inches, grade):
    assert round(per_100_yd2(points, yards * 914.4, inches * 25.4), 2) == grade


def test_the_metric_figure():
    assert per_100_m2(24, 100_000, 1500) == 16


@pytest.mark.parametrize(("size_mm", "points"), [(1, 1), (75, 1), (76, 2), (150, 2), (151, 3), (230, 3), (231, 4)])
def test_a_mark_scores_by_its_length_and_once(size_mm, points):
    assert total_points([mark(900, size_mm)]) == points


def test_no_metre_scores_over_four_and_a_lasting_fault_scores_four_in_each():
    assert total_points([mark(100, 200), mark(500, 200), mark(1500, 10)]) == 5
    assert total_points([Flaw(1500, 5000, 2, lasts=True), mark(2500, 10), mark(5000, 10)]) == 17
    assert total_points([Flaw(990, 1020, math.inf, lasts=False)]) == 4


def test_totals_agree_with_counting_metre_by_metre():
    rng = random.Random(7)
    for _ in range(200):
        starts = [rng.uniform(0, 20_000) for _ in range(rng.randrange(12))]
        flaws = [Flaw(at, at + rng.expovariate(1 / 900), rng.uniform(1, 260), rng.random() < 0.3) for at in starts]
        by_metre = (sum(flaw.points() for flaw in flaws if metre in flaw.metres()) for metre in range(60))
        assert total_points(flaws) == sum(min(points, 4) for points in by_metre)
