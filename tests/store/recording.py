"""Events for tests, and a database that takes them without a daemon."""

from contextlib import closing
from datetime import datetime

from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.store.database import open_for_reading, open_for_writing
from strikeoff_host.store.events import apply_event
from strikeoff_host.store.writes import apply_write

INKS = {
    "sky": "#8fbfe0",
    "leaf": "#5b9a57",
    "poppy": "#d6452f",
    "straw": "#e8bf55",
    "plum": "#7b3f76",
    "ink": "#23283a",
}
SCREENS = [{"screen": n, "station": n, "name": name, "swatch": ink} for n, (name, ink) in enumerate(INKS.items(), 1)]
MISFIT = {
    "kind": "misfit",
    "category": "I",
    "screen": 3,
    "confidence": 0.99,
    "start_mm": 1018.0,
    "end_mm": 4560.2,
    "x_mm": None,
    "offset_mm": [0.45, 1.16],
    "remedy": "Station 3 (poppy): advance 1.2 mm and move 0.45 mm toward the operator side",
}
EVIDENCE = {
    "hypotheses": {"I": [0.0, 0.01, 0.97, 0.01, 0.0, 0.01], "II": [0.1, 0.3, 0.4, 0.1, 0.05, 0.05]},
    "reasons": ["Poppy lies outside its own shapes, all on one side."],
}
DAY_S = 86400


def at(moment):
    return datetime.fromisoformat(moment).timestamp()


MONDAY_S = at("2026-03-02T00:00Z")


def run_event(run="r1", job="Meadow", **changes):
    event = {"type": "run", "run": run, "job": job, "circumference_mm": 640, "width_mm": 580, "screens": SCREENS}
    return event | {"settings": {"misfit_mm": 0.3}} | changes


def defect_event(number=1, run="r1", **changes):
    return {"type": "defect", "run": run, "id": number, "state": "raised", **MISFIT, **EVIDENCE, **changes}


def progress_event(length_m, run="r1", **changes):
    return {"type": "progress", "run": run, "length_mm": length_m * 1000, "inspected_mm": length_m * 1000, **changes}


def bands_event(number=1, run="r1", **changes):
    bands = [{"position_mm": 100 + 300 * n, "delta_e": 2, "periodic": n != 1, "synthetic": n == 2} for n in range(4)]
    event = {"type": "bands", "run": run, "id": number, "state": "raised", "source": "roller", "bands": bands}
    event |= {"interval_mm": 300, "uncertainty_mm": 1, "strength": 2.0, "start_mm": 0, "end_mm": 50_000}
    return event | {"profile": {"start_mm": 0, "step_mm": 100, "delta_e": [0, 2, 0] * 4}} | changes


class Recorder:
    def __init__(self, path):
        self.path, self.db = path, open_for_writing(path)
        self.db.execute("PRAGMA synchronous = OFF")
        self.db.execute("UPDATE site SET zone = 'UTC'")

    def event(self, event, time_s=MONDAY_S, unit="range-1"):
        with self.db.atomic():
            apply_event(self.db, unit, event, time_s)

    def write(self, write, /, time_s=MONDAY_S, **arguments):
        with self.db.atomic():
            return apply_write(self.db, write, {"by": "asha", **arguments}, time_s)

    def report(self, name, **typed):
        """Read through a connection of its own, as users do."""
        with closing(open_for_reading(self.path)) as connection:
            return list(REPORTS[name].run(connection, {key: str(text) for key, text in typed.items()}))

    def column(self, sql):
        return [row[0] for row in self.db.execute(sql)]

    def close(self):
        self.db.close()
