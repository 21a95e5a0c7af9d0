"""Four-point grading, as the trade restates ASTM D5430."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

USUAL_LIMIT = 40  # points per 100 square yards
MOST_IN_A_METRE = 4
_LONGEST_MM = (75, 150, 230)  # for 1, 2 and 3 points
_YARD_MM = 914.4


class Flaw(NamedTuple):
    """A defect on a roll. One that `lasts` is continuous or repeats from start to end."""

    start_mm: float
    end_mm: float
    size_mm: float
    lasts: bool

    def points(self) -> int:
        """In each of its metres."""
        return 1 + bisect_left(_LONGEST_MM, max(self.size_mm, self.end_mm - self.start_mm if self.lasts else 0))

    def metres(self) -> range:
        first = int(self.start_mm // 1000)
        spans = self.lasts and self.points() == MOST_IN_A_METRE
        return range(first, max(first + 1, math.ceil(self.end_mm / 1000) if spans else 0))


def total_points(flaws: Iterable[Flaw]) -> int:
    """No metre scores more than four."""
    single: Counter[int] = Counter()
    spans = []
    for flaw in flaws:
        if flaw.points() == MOST_IN_A_METRE:
            spans.append((flaw.metres().start, flaw.metres().stop))
        else:
            single[flaw.metres().start] += flaw.points()
    spoiled = merged(spans)
    edges = [edge for span in spoiled for edge in span]
    rest = (points for metre, points in single.items() if bisect_right(edges, metre) % 2 == 0)
    return MOST_IN_A_METRE * round(covered(spoiled)) + sum(min(points, MOST_IN_A_METRE) for points in rest)


def per_100_m2(points: float, length_mm: float, width_mm: float) -> float:
    return points * 100 * 1000**2 / (length_mm * width_mm)


def per_100_yd2(points: float, length_mm: float, width_mm: float) -> float:
    return points * 100 * _YARD_MM**2 / (length_mm * width_mm)


def merged(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The same ground in order, with no overlaps."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(span for span in spans if span[1] > span[0]):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def covered(spans: Iterable[tuple[float, float]], low: float = -math.inf, high: float = math.inf) -> float:
    """How much of the way from low to high lies under these spans."""
    return sum(end - start for start, end in merged((max(start, low), min(end, high)) for start, end in spans))
