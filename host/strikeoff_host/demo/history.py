"""Four weeks of invented history for the demo, every row marked as simulated.

It tells three stories: station 4 streaks until its squeegee is changed, station 3 slips out of register more and
more often, and one roller's bands grow stronger.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np
from sqlite_utils import Database

from strikeoff_edge.settings import Settings
from strikeoff_edge.sources.simulator import Design, make_design
from strikeoff_edge.teach.colour_names import colour_names
from strikeoff_firmware.diagnosis.remedies import KINDS
from strikeoff_host.demo import findings
from strikeoff_host.queries.site import DAY_S
from strikeoff_host.store.events import apply_event, store_picture
from strikeoff_host.store.writes import apply_write

RANGE = "Range 1"
BY = "simulation"
HOUR_S = 3600
DAYS, SQUEEGEE_DAYS_AGO, PICTURE_DAYS = 28, 11, 2
ROLL_MM = 1_500_000
ROLLERS_MM = {"Guide roller": 94.2, "Glue roller": 251.3, "Pressure roller": 377.0, "Blanket drive": 1131.0}
PRINTER_ROLLERS_MM = {"Charge roller": 37.7, "Developer roller": 44.0, "Drum": 75.4}
# Faults an hour, in all.
RATES = {"misfit": 0.2, "stick_in": 0.25, "off_shade": 0.05, "scabby": 0.04, "screen_damage": 0.04, "missing": 0.02}
RATES |= {"smear": 0.02, "streak": 0.03, "scrimp": 0.06, "stain": 0.15, "resist": 0.08, "seam": 0.2}

Timed = tuple[float, str, dict[str, Any]]  # When, from which unit, and what.


def write_history(db: Database, units: Sequence[str], meadow: Design, width_mm: float, now_s: float) -> None:
    """Call it inside a transaction, holding the writer's lock."""
    rng = random.Random(1)
    write = partial(_write, db, now_s)
    designs = {meadow.name: meadow, "Harbour": make_design("blotch", 3, 5), "Trellis": make_design("half_drop", 5, 4)}
    for name, interval_mm in ROLLERS_MM.items():
        write("add_roller", machine=RANGE, name=name, interval_mm=interval_mm)
    start_s, order = now_s - DAYS * DAY_S, 4100
    while (left_s := now_s - 600 - start_s) > HOUR_S:
        job, order = meadow.name if left_s < DAY_S else rng.choice(list(designs)), order + 1
        run = _Run(rng, job, designs[job], units, width_mm, start_s, min(left_s, rng.uniform(3, 7) * HOUR_S), now_s)
        for time_s, unit, event in sorted(run.events(order), key=lambda timed: timed[0]):
            apply_event(db, unit, event | {"run": run.key}, time_s)
            if event["type"] == "defect" and now_s - time_s < PICTURE_DAYS * DAY_S:
                store_picture(db, unit, run.key, event["id"], findings.picture(designs[job], event), time_s)
        start_s += run.duration_s + rng.uniform(0.7, 3) * HOUR_S
    _answer_defects(db, rng)
    for days_ago, station, note in (
        (SQUEEGEE_DAYS_AGO, 4, "Changed the squeegee on station 4"),
        (20, None, "Cleaned the lint brushes"),
    ):
        write("log_work", range=RANGE, note=note, station=station, at_s=now_s - days_ago * DAY_S, simulated=True)
    _file_pages(db, rng, now_s)


def _write(db: Database, time_s: float, write: str, /, **arguments: Any) -> None:
    apply_write(db, write, arguments | {"by": BY}, time_s)


def _answer_defects(db: Database, rng: random.Random) -> None:
    for defect_id, time_s in db.execute("SELECT id, time_s FROM defects").fetchall():
        if verdict := rng.choices(("confirmed", "dismissed", None), (50, 2, 48))[0]:
            _write(db, time_s + rng.uniform(10, 90), "give_verdict", defect_id=defect_id, verdict=verdict)
        else:
            _write(db, time_s + rng.uniform(5, 40), "acknowledge", defect_id=defect_id)


def _file_pages(db: Database, rng: random.Random, now_s: float) -> None:
    printer = "Studio printer"
    for name, interval_mm in PRINTER_ROLLERS_MM.items():
        _write(db, now_s, "add_roller", machine=printer, kind="printer", name=name, interval_mm=interval_mm)
    for days_ago, label, strength in ((9, "Cyan, before service", 3.1), (8, "Cyan, after service", 0.0)):
        page = findings.bands(rng, PRINTER_ROLLERS_MM["Developer roller"], strength, 15, 267) | {"colour": "cyan"}
        _write(db, now_s - days_ago * DAY_S, "file_page", printer=printer, label=label, result=page, simulated=True)


class _Run:
    """One job on the range, as its units would have told it."""

    def __init__(
        self,
        rng: random.Random,
        job: str,
        design: Design,
        units: Sequence[str],
        width_mm: float,
        start_s: float,
        duration_s: float,
        now_s: float,
    ) -> None:
        self._rng, self._job, self._design, self._units, self._width_mm = rng, job, design, units, width_mm
        self._start_s, self.duration_s, self._days_ago = start_s, duration_s, (now_s - start_s) / DAY_S
        self.key = f"simulated-{start_s:.0f}"
        self._speed_mm_s = rng.uniform(35, 60) * 1000 / 60
        self._length_mm = duration_s * self._speed_mm_s
        self._setup_mm = rng.uniform(15_000, 60_000)
        is_named = job == design.name
        self._names = list(design.screen_names) if is_named else colour_names(np.array(design.colours))

    def events(self, order: int) -> Iterator[Timed]:
        for event in self._common(order):
            yield from (self._timed(unit, event) for unit in self._units)
        for number, (kind, screen) in enumerate(self._faults(), 1):
            start_mm = self._rng.uniform(self._setup_mm, self._length_mm - 200_000)
            defect = findings.defect(self._rng, kind, screen, self._names, start_mm, self._width_mm)
            yield self._timed(self._rng.choice(self._units), defect | {"id": number})
        if self._rng.random() < 0.4:
            start_mm, strength = self._length_mm / 2, 3.2 - 0.075 * self._days_ago + self._rng.gauss(0, 0.12)
            found = findings.bands(self._rng, ROLLERS_MM["Guide roller"], strength, start_mm, 1100)
            episode = {"type": "bands", "id": 1, "state": "cleared", "source": "roller", "strength": strength}
            yield self._timed(self._units[0], found | episode | {"start_mm": start_mm, "end_mm": start_mm + 80_000})

    def _timed(self, unit: str, event: dict[str, Any]) -> Timed:
        at_mm = next(event[key] for key in ("at_mm", "start_mm", "length_mm") if key in event)
        return self._start_s + at_mm / self._speed_mm_s, unit, event

    def _common(self, order: int) -> Iterator[dict[str, Any]]:
        screens = [
            {"screen": screen, "station": screen, "name": name, "swatch": "#" + bytes(colour).hex()}
            for screen, (name, colour) in enumerate(zip(self._names, self._design.colours, strict=True), 1)
        ]
        sizes = {"circumference_mm": self._design.circumference_mm, "width_mm": self._width_mm}
        about = {"job": self._job, "range": RANGE, "screens": screens, "settings": asdict(Settings())}
        yield {"type": "run", "at_mm": 0, "simulated": True} | sizes | about
        yield {"type": "uninspected", "start_mm": 0, "end_mm": self._setup_mm, "reason": "setup"}
        labels = {"order": f"SO-{order}", "customer": f"Sample customer {'ABCD'[order % 4]}", "lot": f"L{order // 3}"}
        for count, at_mm in enumerate(range(0, int(self._length_mm), ROLL_MM), 1):
            yield {
                "type": "roll",
                "at_mm": at_mm,
                "roll": f"{self.key}-{count}",
                "number": f"{order}-{count:02}",
            } | labels
            yield {"type": "progress", "length_mm": at_mm, "inspected_mm": max(0, at_mm - self._setup_mm)}
        yield {"type": "run_end", "length_mm": self._length_mm, "inspected_mm": self._length_mm - self._setup_mm}

    def _faults(self) -> list[tuple[str, int | None]]:
        screens = range(1, len(self._names) + 1)
        rates = {(kind, screen): rate / len(screens) for kind, rate in RATES.items() for screen in screens}
        rates["streak", 4] += 0.4 if self._days_ago > SQUEEGEE_DAYS_AGO else 0
        rates["misfit", 3] += 0.5 * (1 - self._days_ago / DAYS) ** 2
        count = round(sum(rates.values()) * self.duration_s / HOUR_S * self._rng.uniform(0.5, 1.5))
        chosen = self._rng.choices(list(rates), list(rates.values()), k=count)
        return [(kind, None if KINDS[kind][0] == "III" else screen) for kind, screen in chosen]
