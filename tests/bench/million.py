"""Two years of a large plant, made up: six ranges of two units, 200 jobs, 88,000 rolls and a million defects."""

import json
import random
import time
from contextlib import closing

from strikeoff_host.store import ledger
from strikeoff_host.store.database import open_for_writing
from strikeoff_host.store.events import apply_event
from strikeoff_host.store.writes import apply_write

RANGES, JOBS, SCREENS, RUN_S, DAYS = 6, 200, 8, 12 * 3600, 730
RUN_MM, ROLLS_A_RUN = 2e7, 10
SETTINGS = {"misfit_mm": 0.3, "delta_e": 3, "recurring_spot_mm": 1, "single_spot_mm": 3, "mode": "run"}
KINDS = (
    ["misfit"] * 4 + ["stick_in"] * 3 + ["smear", "screen_damage", "missing", "off_shade", "scabby", "streak", "stain"]
)
EVIDENCE = {
    "offset_mm": [0.45, 1.16],
    "screen_name": "sky",
    "count": 12,
    "hypotheses": {"I": [0.125] * SCREENS, "II": [0.125] * SCREENS},
    "reasons": ["Its dye lies outside its own shapes, all on one side."],
}


def fill(path, defects):
    with closing(open_for_writing(path)) as db:
        db.execute("PRAGMA journal_mode = OFF")
        db.execute("PRAGMA synchronous = OFF")
        db.execute("PRAGMA cache_size = -200000")
        with db.atomic():
            _add_runs(db)
            _add_defects(db, defects)
            _add_audit(db)
            _add_library(db)
            ledger.seal(db)
        db.enable_wal()


def _add_runs(db):
    chance, start_s = random.Random(0), time.time() - DAYS * 86400
    screens = [{"screen": n, "name": f"colour {n}", "swatch": "#8fbfe0"} for n in range(1, SCREENS + 1)]
    for number in range(1, RANGES + 1):
        for interval_mm in (300, 380, 470, 820):
            roller = {"machine": f"Range {number}", "name": f"Roller {interval_mm}", "interval_mm": interval_mm}
            apply_write(db, "add_roller", roller, start_s)
    for turn in range(DAYS * 86400 // RUN_S):
        time_s = start_s + turn * RUN_S
        for number in range(1, RANGES + 1):
            run = {"run": str(turn), "range": f"Range {number}", "job": f"Job {chance.randrange(JOBS)}"}
            for unit in (f"unit-{number}-left", f"unit-{number}-right"):
                apply_event(
                    db, unit, {"type": "run", "screens": screens, "settings": SETTINGS, "width_mm": 900, **run}, time_s
                )
                for roll in range(ROLLS_A_RUN):
                    labels = {"roll": f"{turn}-{roll}", "number": f"{number}-{turn}-{roll}", "order": f"SO-{turn}"}
                    begun = {"type": "roll", "at_mm": roll * RUN_MM / ROLLS_A_RUN, **labels}
                    apply_event(db, unit, begun | run, time_s + roll * RUN_S / ROLLS_A_RUN)
                gap = {"type": "uninspected", "start_mm": 0, "end_mm": 9e4, "reason": "setup"}
                apply_event(db, unit, gap | run, time_s)
                end = {"type": "run_end", "length_mm": RUN_MM, "inspected_mm": 1.99e7}
                apply_event(db, unit, end | run, time_s + RUN_S - 1)
            if chance.random() < 0.3:
                bands = {"type": "bands", "id": 1, "state": "cleared", "source": "roller", "strength": chance.random()}
                bands |= {"interval_mm": chance.choice((300, 380, 470, 820)), "start_mm": 0, "end_mm": 5e4}
                apply_event(db, unit, bands | run, time_s)
            if chance.random() < 0.1:
                work = {"range": run["range"], "note": "Changed the squeegee", "station": chance.randint(1, SCREENS)}
                apply_write(db, "log_work", work, time_s)
    hours = json.dumps(list(range(RUN_S // 3600)))
    db.execute(
        """INSERT INTO progress SELECT runs.id, CAST(started_s AS INT) + value * 3600, (value + 1) * length_mm / 12,
               (value + 1) * inspected_mm / 12 FROM runs, json_each(?)""",
        (hours,),
    )


def _add_defects(db, count):
    """Straight into the table, which is many times quicker than a million events."""
    chance, detail = random.Random(1), json.dumps(EVIDENCE)
    runs = db.execute("SELECT id, unit_id, range_id, job_id, started_s FROM runs").fetchall()

    def rows():
        for number in range(count):
            *run, started_s = runs[number * len(runs) // count]
            kind, time_s = chance.choice(KINDS), started_s + chance.random() * (RUN_S - 1)
            screen = None if kind == "stain" else 1 + int(chance.random() * SCREENS)
            confirmed = screen if number % 5 == 0 else None
            start_mm = (time_s - started_s) / RUN_S * RUN_MM
            yield (
                *run,
                number,
                time_s,
                kind,
                screen,
                start_mm + chance.expovariate(1 / 9000),
                confirmed,
                detail,
                start_mm,
            )

    db.conn.executemany(
        """INSERT INTO defects (run_id, unit_id, range_id, job_id, number, time_s, updated_s, kind, screen, station,
               end_mm, verdict_screen, verdict_station, verdict, verdict_kind, detail, state, start_mm, remedy)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?7, ?8, ?8, ?9, ?10, ?10, iif(?10, 'confirmed', NULL),
               iif(?10, ?7, NULL), ?11, 'cleared', ?12,
               'Station 3 (sky): advance 1.2 mm and move 0.45 mm toward the operator side')""",
        rows(),
    )


def _add_audit(db):
    """Someone acknowledged every other defect."""
    db.execute(
        """INSERT INTO audit (time_s, person, action, detail)
           SELECT time_s, 'asha', 'acknowledge', json_object('defect_id', id)
           FROM defects WHERE id % 2 ORDER BY time_s"""
    )


def _add_library(db):
    """Each job has a design, with five colourways."""
    screens = [{"name": f"colour {n}", "file": f"{n}.tif"} for n in range(1, SCREENS + 1)]
    plan = {"job": {"circumference_mm": 640}, "screens": screens, "repeat_mm": [320, 320], "skipped": []}
    for job in range(JOBS):
        design_id = apply_write(db, "add_design", {"name": f"Job {job}", "folder": str(job), "plan": plan}, time.time())
        for colourway in "ABCDE":
            taught = {"name": f"{job}{colourway}", "swatches": ["#8fbfe0"] * SCREENS, "warnings": []}
            standard = {"design_id": design_id, "colourway": colourway, "range": "Range 1", "folder": taught["name"]}
            standard |= {"result": {"unit-1-left": taught}, "shade": None, "jpeg": {"unit-1-left": b""}}
            apply_write(db, "approve_standard", standard, time.time())
