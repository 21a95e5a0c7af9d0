"""One repeat on the running web, followed from its first mark until it has gone."""

import math
from collections import deque
from collections.abc import Iterable
from typing import Any

from strikeoff_edge.bands.marks import Mark, Marks, find_chains
from strikeoff_firmware.intervals.lattice import Lattice, Strip

DELTA_E_PER_CHANGE = 60  # L* for a relative change of sRGB level, on a mid-tone
_MARKS_FITTED = 48
_MARKS_SHOWN = 12
_SETTLED_MARKS = 20
_GONE_ODDS = 1e-4
_LEAST_SLOTS_TO_CLEAR = 8


class Episode:
    def __init__(self, marks: list[Mark], interval_mm: float) -> None:
        self.id: int | None = None  # none until it is reported
        self.source = "roller"
        self.light = marks[0].change > 0
        self.reported_mm = 0.0
        self.judged_count = 0  # its marks when its source was last decided
        self._start(marks, interval_mm)

    def _start(self, marks: list[Mark], interval_mm: float) -> None:
        self.start_mm = marks[0].position_mm
        self.interval_mm = interval_mm
        self.count = 0
        self.marks: deque[Mark] = deque(maxlen=_MARKS_FITTED)
        self._slots: deque[int] = deque(maxlen=_MARKS_FITTED)
        for mark in marks:
            self._append(mark)
        self.refit()
        self._reviewed = self.count

    def review(self, spare: Marks, spans: Iterable[tuple[int, int]]) -> None:
        """Searches again while marks are few: the first handful can suggest half or twice the true interval."""
        if self._reviewed >= _SETTLED_MARKS or self.count == self._reviewed:
            return
        self._reviewed = self.count
        own = set(self.marks)
        for interval_mm, members in find_chains([*self.marks, *spare.recent], spans):
            if 2 * len(own.intersection(members)) > len(own):
                spare.remove(members)
                self._start(members, interval_mm)
                return

    def _append(self, mark: Mark) -> None:
        turns = round((mark.position_mm - self.marks[-1].position_mm) / self.interval_mm) if self.marks else 0
        self._slots.append(turns + (self._slots[-1] if self._slots else 0))
        self.marks.append(mark)
        self.count += 1

    def refit(self) -> None:
        strip = Strip([round(1000 * mark.position_mm) for mark in self.marks])
        lattice = Lattice([strip], [{slot - self._slots[0]: band for band, slot in enumerate(self._slots)}])
        self.interval_mm, self.uncertainty_mm = lattice.interval, lattice.uncertainty()
        self._jitter_mm = lattice.jitter
        self._fitted = self.count

    @property
    def strength(self) -> float:
        """The median size of its marks, as a relative change of level."""
        return sorted(abs(mark.change) for mark in self.marks)[len(self.marks) // 2]

    @property
    def printed_share(self) -> float:
        """Of its recent slots, those with a mark. It is never 1."""
        return len(self.marks) / (self._slots[-1] - self._slots[0] + 2)

    def claims(self, mark: Mark) -> bool:
        """Takes the mark if it falls on a later slot. Measuring from the last mark follows slip and stretch."""
        distance = mark.position_mm - self.marks[-1].position_mm
        turns = round(distance / self.interval_mm)
        gate = min(6 * self._jitter_mm + turns * self.uncertainty_mm, self.interval_mm / 8)
        if (mark.change > 0) != self.light or turns < 1 or abs(distance - turns * self.interval_mm) > gate:
            return False
        self._append(mark)
        if self.count >= min(2 * self._fitted, self._fitted + _MARKS_FITTED):
            self.refit()
        return True

    def has_gone(self, spans: Iterable[tuple[int, int]]) -> bool:
        """Whether so many slots on inspected cloth, given latest first, were empty that luck cannot explain it."""
        last = self.marks[-1].position_mm
        needed = max(math.log(_GONE_ODDS) / math.log(1 - self.printed_share), _LEAST_SLOTS_TO_CLEAR)
        empty = 0
        for start, end in spans:
            if end <= last or empty >= needed:
                break
            empty += int((end - last) // self.interval_mm - (max(start, last) - last) // self.interval_mm)
        return empty >= needed

    def event(self, state: str, end_mm: float, profile: dict[str, Any]) -> dict[str, Any]:
        self.refit()
        bands, before = [], None
        for slot, mark in list(zip(self._slots, self.marks, strict=True))[-_MARKS_SHOWN:]:
            for turns in range(0 if before is None else min(slot - before - 1, _MARKS_SHOWN), 0, -1):
                bands.append(_band(mark.position_mm - turns * self.interval_mm, None))
            bands.append(_band(mark.position_mm, mark.change))
            before = slot
        return {
            "type": "bands",
            "id": self.id,
            "state": state,
            "interval_mm": round(self.interval_mm, 2),
            "uncertainty_mm": math.ceil(100 * self.uncertainty_mm) / 100,
            "source": self.source,
            "polarity": "light" if self.light else "dark",
            "strength": round(DELTA_E_PER_CHANGE * self.strength, 2),
            "start_mm": round(self.start_mm, 1),
            "end_mm": round(end_mm, 1),
            "bands": bands[-2 * _MARKS_SHOWN :],
            "profile": profile,
        }


def _band(position_mm: float, change: float | None) -> dict[str, Any]:
    delta_e = None if change is None else round(DELTA_E_PER_CHANGE * abs(change), 2)
    return {"position_mm": round(position_mm, 1), "delta_e": delta_e, "periodic": True, "synthetic": change is None}
