"""Designs, and the standards that were approved for their colourways."""

import json
from typing import Any

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import rows
from strikeoff_host.store.shapes import typed_name

Record = dict[str, Any]


def add_design(db: Database, time_s: float, by: str, name: str, folder: str, plan: Record) -> int:
    """A name that is in use gets new separations, and keeps its colourways and history."""
    job_id = rows.row_id(db, "jobs", name=typed_name(name, "the design a name"))
    return rows.insert(db, "designs", job_id=job_id, folder=folder, plan=json.dumps(plan), time_s=time_s, added_by=by)


def edit_screens(db: Database, time_s: float, by: str, design_id: int, names: list[str], negatives: list[int]) -> None:
    """`negatives` lists the screens, from 1, in whose separations white prints."""
    found = db.execute("SELECT plan FROM designs WHERE id = ?", (design_id,)).fetchone()
    plan = json.loads(found[0]) if found else None
    if not plan or len(names) != len(plan["screens"]):
        raise InputError("Give a name for each screen of the design")
    for number, (screen, name) in enumerate(zip(plan["screens"], names, strict=True), 1):
        screen.update(name=typed_name(name, f"screen {number} a name"), negative=number in negatives)
    rows.update(db, "designs", design_id, plan=json.dumps(plan))


def note_setup(db: Database, time_s: float, by: str, taught: dict[str, str]) -> None:
    """The job that each unit was taught from cloth that nobody has approved."""
    for unit, name in taught.items():
        db.execute("INSERT OR REPLACE INTO taught_jobs (name, unit) VALUES (?, ?)", (name, unit))


def approve_standard(
    db: Database,
    time_s: float,
    by: str,
    design_id: int,
    colourway: str,
    range: str,
    folder: str,
    result: dict[str, Record],
    shade: Record | None,
    jpeg: dict[str, bytes],
) -> list[str]:
    """`result` and `jpeg` are what teaching gave for each unit. Returns the folders of the standards it replaces."""
    (job_id,) = db.execute("SELECT job_id FROM designs WHERE id = ?", (design_id,)).fetchone()
    where = {
        "colourway_id": rows.row_id(db, "colourways", job_id=job_id, name=typed_name(colourway, "a colourway")),
        "range_id": rows.machine_id(db, "range", range),
    }
    earlier = "SELECT folder FROM standards WHERE colourway_id = :colourway_id AND range_id = :range_id"
    replaced = [name for (name,) in db.execute(earlier, where).fetchall()]
    shade = shade or {unit: taught["swatches"] for unit, taught in result.items()}
    approval = {"folder": folder, "shade": json.dumps(shade), "time_s": time_s, "approved_by": by}
    standard_id = rows.insert(db, "standards", design_id=design_id, **where, **approval)
    for unit, taught in result.items():
        db.execute(
            "INSERT OR REPLACE INTO taught_jobs VALUES (?, ?, ?, ?, ?)",
            (taught["name"], unit, standard_id, json.dumps(taught), jpeg[unit]),
        )
    return replaced
