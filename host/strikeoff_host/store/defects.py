"""Defects as units report them, and what operators say about them."""

import json
from typing import Any

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.queries.sightings import GROUP
from strikeoff_host.store import ledger, rows, sightings
from strikeoff_host.store.runs import Run
from strikeoff_host.store.shapes import checked

_COLUMNS = {
    "kind": str,
    "category": str,
    "screen": int,
    "station": int,
    "confidence": float,
    "start_mm": float,
    "end_mm": float,
    "x_mm": float,
    "remedy": str,
}
DETAIL = {
    "offset_mm": (float, float),
    "diagonal_mm": float,
    "delta_e": float,
    "shade": str,
    "size_mm": (float, float),
    "count": int,
    "screen_name": str,
    "place": {"across_mm": float, "around_mm": float, "design_mm": (float, float)},
    "hypotheses": {"I": [float], "II": [float]},
    "reasons": [str],
}


def episode(event: dict[str, Any]) -> tuple[int, str]:
    """An episode's number within its run, and the state in which it is stored."""
    fields = checked(event, {"id": int, "state": str}, required=("id",))
    return fields["id"], "open" if fields["state"] in (None, "raised", "updated") else fields["state"]


def apply_defect(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    number, state = episode(event)
    latest = checked(event, _COLUMNS, required=("kind", "start_mm"))
    if latest["screen"] and "station" not in event:
        latest["station"] = _station(db, run.id, latest["screen"])
    detail = {key: value for key, value in checked(event, DETAIL).items() if value is not None}
    latest.update(state=state, updated_s=time_s, detail=json.dumps(detail, separators=(",", ":")))
    known = db.execute("SELECT id FROM defects WHERE run_id = ? AND number = ?", (run.id, number)).fetchone()
    if known:
        defect_id = known[0]
        rows.update(db, "defects", defect_id, **latest)
    else:
        where = {"run_id": run.id, "unit_id": run.unit_id, "range_id": run.range_id, "job_id": run.job_id}
        defect_id = rows.insert(db, "defects", number=number, time_s=time_s, **where, **latest)
    sightings.regroup(db, run.range_id, defect_id)
    if not known:
        ledger.seal_when_full(db, defect_id)


def _station(db: Database, run_id: int, screen: int) -> int | None:
    found = db.execute("SELECT station FROM run_screens WHERE run_id = ? AND screen = ?", (run_id, screen)).fetchone()
    return found[0] if found else screen


def apply_acknowledged(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    fields = checked(event, {"ids": [int], "by": str}, required=("ids",))
    db.execute(
        """UPDATE defects
           SET acknowledged_s = ?, acknowledged_by = ?
           WHERE run_id = ? AND number IN (SELECT value FROM json_each(?)) AND acknowledged_s IS NULL""",
        (time_s, fields["by"] or "button", run.id, json.dumps(fields["ids"])),
    )


def acknowledge(db: Database, time_s: float, by: str, defect_id: int) -> None:
    """The first acknowledgement stands. It is of the fault, whichever units saw it."""
    changed = db.execute(
        f"""UPDATE defects
            SET acknowledged_s = coalesce(acknowledged_s, ?2), acknowledged_by = coalesce(acknowledged_by, ?3)
            WHERE id IN ({GROUP})""",
        (defect_id, time_s, by),
    )
    if not changed.rowcount:
        raise InputError(f"There is no defect {defect_id}")


def give_verdict(
    db: Database,
    time_s: float,
    by: str,
    defect_id: int,
    verdict: str,
    kind: str | None = None,
    screen: int | None = None,
    note: str | None = None,
) -> None:
    """Keep the operator's verdict beside the machine's. A confirmation is of the diagnosis as it stands now."""
    acknowledge(db, time_s, by, defect_id)
    run_id, *diagnosis = db.execute(
        "SELECT run_id, kind, screen, station FROM defects WHERE id = ?", (defect_id,)
    ).fetchone()
    if verdict == "confirmed":
        kind, screen, station = diagnosis
    elif verdict == "dismissed":
        kind = screen = station = None
    elif verdict != "corrected":
        raise InputError(f"A verdict is confirmed, corrected or dismissed, not {verdict!r}")
    elif not kind:
        raise InputError("Say what kind of defect it really is")
    elif [kind, screen] == diagnosis[:2]:
        verdict, station = "confirmed", diagnosis[2]
    else:
        screens = [row[0] for row in db.execute("SELECT screen FROM run_screens WHERE run_id = ?", (run_id,))]
        if screen and screens and screen not in screens:
            raise InputError(f"This run has no screen {screen}")
        station = _station(db, run_id, screen) if screen else None
    said = {"kind": kind, "screen": screen, "station": station, "note": note, "s": time_s, "by": by}
    for (seen_id,) in db.execute(GROUP, (defect_id,)).fetchall():
        rows.update(db, "defects", seen_id, verdict=verdict, **{f"verdict_{key}": value for key, value in said.items()})
