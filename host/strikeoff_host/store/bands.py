"""Band findings, from a running range or a scanned page."""

import json
from typing import Any

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import rows
from strikeoff_host.store.defects import episode
from strikeoff_host.store.rollers import match_rollers
from strikeoff_host.store.runs import Run
from strikeoff_host.store.shapes import checked, typed_name

_INTERVAL = {"interval_mm": float, "uncertainty_mm": float}
_ON_RANGE = {**_INTERVAL, "source": str, "strength": float, "start_mm": float, "end_mm": float}
_BAND = {
    "position_mm": float,
    "delta_e": float,
    "width_mm": float,
    "periodic": bool,
    "synthetic": bool,
    "regions": [str],
}
_DETAIL = {
    "bands": [_BAND],
    "profile": {"start_mm": float, "step_mm": float, "delta_e": [float]},
    "colour": str,
    "message": str,
}


def apply_bands(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    number, state = episode(event)
    latest = checked(event, _ON_RANGE, required=("source", "interval_mm")) | {"state": state}
    known = db.execute("SELECT id FROM band_findings WHERE run_id = ? AND number = ?", (run.id, number)).fetchone()
    if known:
        finding_id = known[0]
        rows.update(db, "band_findings", finding_id, **latest)
    else:
        (simulated,) = db.execute("SELECT simulated FROM runs WHERE id = ?", (run.id,)).fetchone()
        where = {"machine_id": run.range_id, "run_id": run.id, "number": number, "simulated": simulated}
        finding_id = rows.insert(db, "band_findings", time_s=time_s, **where, **latest)
    _store_detail(db, finding_id, checked(event, _DETAIL), None)
    match_rollers(db, run.range_id, finding_id)


def file_page(
    db: Database,
    time_s: float,
    by: str,
    printer: str,
    label: str,
    result: dict[str, Any],
    jpeg: bytes | None = None,
    simulated: bool = False,
) -> int:
    """File what `strikeoff bands` found on a page under its printer. Returns the finding's id."""
    machine_id = rows.machine_id(db, "printer", printer)
    detail = checked(result, _DETAIL)
    periodic = [
        abs(band["delta_e"] or 0) for band in detail["bands"] or [] if band["periodic"] and not band["synthetic"]
    ]
    finding_id = rows.insert(
        db,
        "band_findings",
        machine_id=machine_id,
        time_s=time_s,
        state="closed",
        source="page",
        label=typed_name(label, "the page a name", longest=255),
        strength=sum(periodic) / len(periodic) if periodic else 0.0,
        simulated=simulated,
        **checked(result, _INTERVAL),
    )
    _store_detail(db, finding_id, detail, jpeg)
    match_rollers(db, machine_id, finding_id)
    return finding_id


def remove_page(db: Database, time_s: float, by: str, finding_id: int) -> None:
    if not db.execute("DELETE FROM band_findings WHERE id = ? AND source = 'page'", (finding_id,)).rowcount:
        raise InputError(f"There is no page {finding_id}")


def _store_detail(db: Database, finding_id: int, detail: dict[str, Any], jpeg: bytes | None) -> None:
    for band in detail["bands"] or []:
        checked(band, _BAND, required=("position_mm",))
    if detail["profile"]:
        checked(detail["profile"], {}, required=("start_mm", "step_mm", "delta_e"))
    db.execute("INSERT OR REPLACE INTO band_details VALUES (?, ?, ?)", (finding_id, json.dumps(detail), jpeg))
