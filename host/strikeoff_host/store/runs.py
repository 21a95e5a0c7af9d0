"""Events about a run itself: its start, settings, rolls, progress and end."""

import json
import re
from typing import Any, NamedTuple

from sqlite_utils import Database

from strikeoff_host.store import rows, sightings
from strikeoff_host.store.rolls import label_columns
from strikeoff_host.store.shapes import checked

PROGRESS_STEP_S = 300
SAME_ROLL_S = 5
UNKNOWN_JOB = "(unknown)"

_RUN = {
    "job": str,
    "colourway": str,
    "taught": str,
    "range": str,
    "circumference_mm": float,
    "width_mm": float,
    "simulated": bool,
    "screens": [dict],
}
_SCREEN = {"screen": int, "station": int, "name": str, "swatch": str}
_SETTINGS = {"at_mm": float, "settings": dict, "mount": dict, "by": str}
_ROLL = {"at_mm": float, "roll": str, "cause": str, "number": str, "order": str, "customer": str, "lot": str}


class Run(NamedTuple):
    id: int
    unit_id: int
    range_id: int
    job_id: int


def find_run(db: Database, unit: str, key: str) -> Run | None:
    found = db.execute(
        """SELECT runs.id, unit_id, runs.range_id, job_id FROM units JOIN runs ON unit_id = units.id
           WHERE units.name = ? AND key = ?""",
        (unit, key),
    ).fetchone()
    return Run(*found) if found else None


def start_run(db: Database, unit: str, key: str, event: dict[str, Any], time_s: float) -> Run:
    """Record a run. With an empty event, this is a stand-in for a run whose first event never arrived."""
    fields = checked(event, _RUN)
    unit_id, range_id = rows.unit_ids(db, unit, fields["range"])
    job_id = rows.row_id(db, "jobs", name=fields["job"] or UNKNOWN_JOB)
    colourway = fields["colourway"]
    described = {
        "job_id": job_id,
        "colourway_id": rows.row_id(db, "colourways", job_id=job_id, name=colourway) if colourway else None,
        "taught": fields["taught"],
        "circumference_mm": fields["circumference_mm"],
        "width_mm": fields["width_mm"],
        "simulated": bool(fields["simulated"]),
    }
    if known := find_run(db, unit, key):
        run = known._replace(job_id=job_id)
        rows.update(db, "runs", run.id, **described)
        db.execute("UPDATE defects SET job_id = ?1 WHERE run_id = ?2 AND job_id != ?1", (job_id, run.id))
    else:
        # A unit that lost power never ended its last run.
        unended = "SELECT id, seen_s FROM runs WHERE unit_id = ? AND ended_s IS NULL"
        for run_id, seen_s in db.execute(unended, (unit_id,)).fetchall():
            _close(db, run_id, seen_s)
        where = {"unit_id": unit_id, "key": key, "range_id": range_id, "started_s": time_s, "seen_s": time_s}
        run = Run(rows.insert(db, "runs", **where, **described), unit_id, range_id, job_id)
        rows.update(db, "units", unit_id, retired=False)
        _continue_roll(db, run)
    for screen in fields["screens"] or []:
        _store_screen(db, run, checked({"station": screen.get("screen"), **screen}, _SCREEN, required=("screen",)))
    if event.get("settings") is not None:
        apply_settings(db, run, event, time_s)
    return run


def _store_screen(db: Database, run: Run, screen: dict[str, Any]) -> None:
    swatch = screen["swatch"] if re.fullmatch("#[0-9a-fA-F]{6}", screen["swatch"] or "") else None
    db.execute(
        "INSERT OR REPLACE INTO run_screens VALUES (?, ?, ?, ?, ?)",
        (run.id, screen["screen"], screen["station"], screen["name"], swatch),
    )


def _continue_roll(db: Database, run: Run) -> None:
    """The cloth goes on winding onto the same roll when a unit restarts or changes job."""
    db.execute(
        """INSERT INTO roll_parts (roll_id, run_id, start_mm)
           SELECT roll_id, :run, 0 FROM roll_parts JOIN rolls ON rolls.id = roll_id
           WHERE run_id = (SELECT max(id) FROM runs WHERE unit_id = :unit AND id != :run)
             AND end_mm IS NULL AND rolls.range_id = :range""",
        {"run": run.id, "unit": run.unit_id, "range": run.range_id},
    )


def apply_settings(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    fields = checked(event, _SETTINGS, required=("settings",))
    rows.insert(
        db,
        "run_settings",
        run_id=run.id,
        time_s=time_s,
        at_mm=fields["at_mm"] or 0,
        settings=json.dumps(fields["settings"]),
        mount=json.dumps(fields["mount"]) if fields["mount"] else None,
        changed_by=fields["by"],
    )
    for screen, station in enumerate(
        checked(fields["settings"], {"stations": [int], "misfit_mm": float})["stations"] or [], 1
    ):
        db.execute("UPDATE run_screens SET station = ? WHERE run_id = ? AND screen = ?", (station, run.id, screen))


def apply_roll(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    fields = checked(event, _ROLL, required=("at_mm",))
    labels = label_columns(_carried_over(db, run) if fields["cause"] == "seam" else fields)
    db.execute("UPDATE roll_parts SET end_mm = ? WHERE run_id = ? AND end_mm IS NULL", (fields["at_mm"], run.id))
    roll_id = _roll_of_neighbour(db, run, fields, time_s) or rows.insert(
        db, "rolls", range_id=run.range_id, key=fields["roll"], started_s=time_s, **labels
    )
    rows.insert(db, "roll_parts", roll_id=roll_id, run_id=run.id, start_mm=fields["at_mm"])


def _carried_over(db: Database, run: Run) -> dict[str, Any]:
    """A seam ends a roll, and not its order."""
    found = db.query(
        """SELECT order_number AS "order", customer, lot FROM roll_parts JOIN rolls ON rolls.id = roll_id
           WHERE run_id = ? AND end_mm IS NULL""",
        (run.id,),
    )
    return next(iter(list(found)), {})


def _roll_of_neighbour(db: Database, run: Run, fields: dict[str, Any], time_s: float) -> int | None:
    """The roll that another unit of the range began on the same command, or at the same seam."""
    if fields["roll"] is not None:
        found = db.execute("SELECT id FROM rolls WHERE range_id = ? AND key = ?", (run.range_id, fields["roll"]))
    else:
        found = db.execute(
            """SELECT id FROM rolls WHERE range_id = ?1 AND started_s BETWEEN ?2 - ?3 AND ?2 + ?3
               AND key IS NULL AND number IS ?4 AND (?5 IS NULL OR order_number = ?5) AND NOT EXISTS (
                   SELECT 1 FROM roll_parts JOIN runs ON runs.id = run_id WHERE roll_id = rolls.id AND unit_id = ?6
               ) ORDER BY abs(started_s - ?2) LIMIT 1""",
            (run.range_id, time_s, SAME_ROLL_S, fields["number"], fields["order"], run.unit_id),
        )
    return next((roll_id for (roll_id,) in found.fetchall()), None)


def apply_progress(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    counters = checked(event, {"length_mm": float, "inspected_mm": float}, required=("length_mm", "inspected_mm"))
    rows.update(db, "runs", run.id, seen_s=time_s, **counters)
    step_s = int(time_s // PROGRESS_STEP_S * PROGRESS_STEP_S)
    db.execute("INSERT OR REPLACE INTO progress VALUES (?, ?, ?, ?)", (run.id, step_s, *counters.values()))
    # An open fault spoils more cloth even while the unit has nothing new to say about it.
    for table in ("defects", "band_findings"):
        db.execute(
            f"UPDATE {table} SET end_mm = ?1 WHERE run_id = ?2 AND state = 'open' AND coalesce(end_mm, start_mm) < ?1",
            (counters["length_mm"], run.id),
        )


def apply_run_end(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    apply_progress(db, run, event, time_s)
    _close(db, run.id, time_s)


def _close(db: Database, run_id: int, time_s: float) -> None:
    rows.update(db, "runs", run_id, ended_s=time_s)
    for table in ("defects", "band_findings"):
        db.execute(f"UPDATE {table} SET state = 'closed' WHERE run_id = ? AND state = 'open'", (run_id,))
    sightings.hand_on(db, run_id)
    db.execute("UPDATE notices SET cleared_s = ? WHERE run_id = ? AND cleared_s IS NULL", (time_s, run_id))
