"""The recent marks of one polarity on a running web, and the repeats among them."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from strikeoff_firmware.intervals.lattice import Strip, usual_jitter_mm
from strikeoff_firmware.intervals.search import find_repeats

SHORTEST_INTERVAL_MM = 30
LEAST_MARKS = 5
_MOST_MARKS = 32
_LEAST_LOG_ODDS = 7.0
_MARKS_A_SURPRISE = 10  # a search among more marks takes longer, so it needs a better reason


class Mark(NamedTuple):
    position_mm: float
    change: float  # of the level, relative; positive is lighter
    confirmed: bool  # two frames saw it alike
    in_frame_mm: float  # from the top of the last frame that showed it


class Marks:
    """Marks that no known roller explains."""

    def __init__(self) -> None:
        self.recent: deque[Mark] = deque(maxlen=_MOST_MARKS)
        self._fresh = 0
        self._searches = 0
        self._searched_surprise = 0.0

    def add(self, mark: Mark) -> None:
        self.recent.append(mark)
        self._fresh += 1

    def remove(self, marks: Iterable[Mark]) -> None:
        for mark in set(marks).intersection(self.recent):
            self.recent.remove(mark)
        self._searched_surprise = 0.0

    def search(self, spans: Iterable[tuple[int, int]]) -> list[tuple[float, list[Mark]]]:
        """As `find_chains`, but only when new marks make it worth the time."""
        if len(self.recent) < LEAST_MARKS or not self._fresh:
            return []
        marks = list(self.recent)
        self._searched_surprise *= 1 - min(self._fresh / _MOST_MARKS, 1)
        self._fresh = 0
        surprise = _spacing_surprise(np.array([mark.position_mm for mark in marks]))
        # A long run tries often, so it asks for more each time.
        caution = math.log1p(self._searches)
        if surprise < max(max(len(marks) / _MARKS_A_SURPRISE, 1) + caution, self._searched_surprise + 0.5):
            return []
        self._searches += 1
        self._searched_surprise = surprise
        return find_chains(marks, spans, caution)


def find_chains(
    marks: list[Mark], spans: Iterable[tuple[int, int]], caution: float = 0
) -> list[tuple[float, list[Mark]]]:
    """The interval and marks of each repeat that beats chance. `spans` is the cloth inspected, in millimetres."""
    since = min(marks).position_mm - SHORTEST_INTERVAL_MM
    spans_um = [(round(1000 * max(start, since)), 1000 * end) for start, end in spans if end > since]
    strip = Strip([round(1000 * mark.position_mm) for mark in marks], spans_um)
    return [
        (repeat.interval_um / 1000, [marks[index] for index in repeat.members[0]])
        for repeat in find_repeats([strip], _LEAST_LOG_ODDS + caution, 1000 * SHORTEST_INTERVAL_MM)
        if len(repeat.members[0]) >= LEAST_MARKS
    ]


def _spacing_surprise(positions: np.ndarray) -> float:
    """How unlikely the commonest distance between marks is by chance, in natural logs.

    It takes microseconds, and spares the search on cloth whose marks are merely scattered.
    """
    distances = (positions[:, None] - positions).ravel()
    distances = np.sort(distances[distances >= SHORTEST_INTERVAL_MM])
    if len(distances) < 3:
        return 0.0
    span = distances[-1]
    width = np.minimum(2.5 + 4 * usual_jitter_mm(distances), 8)  # type: ignore[arg-type]
    alike = np.searchsorted(distances, distances + width) - np.arange(1, len(distances) + 1)
    expected = 2 * len(distances) * width * (span + width - distances) / span**2
    excess = np.maximum(alike, expected)
    surprise = excess * np.log(excess / expected) - excess + expected + 0.5 * np.log1p(2 * np.pi * alike)
    return float(surprise.max()) - math.log(len(distances))
