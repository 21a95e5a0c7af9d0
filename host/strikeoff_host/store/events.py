"""Applies one event from a unit. Callers wrap each in `db.atomic()`, so that a refused event leaves nothing behind."""

from collections.abc import Callable
from typing import Any

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import bands, defects, rows, runs
from strikeoff_host.store.runs import Run
from strikeoff_host.store.shapes import checked, refusals


def apply_event(db: Database, unit: str, event: dict[str, Any], time_s: float) -> None:
    """Store an event that happened at this time. InputError means that it can never be stored."""
    head = checked(event, {"type": str, "run": str}, required=("type",))
    key = head["run"] or ""
    with refusals():
        if head["type"] == "run":
            runs.start_run(db, unit, key, event, time_s)
        elif head["type"] in _APPLY:
            run = runs.find_run(db, unit, key) or runs.start_run(db, unit, key, {}, time_s)
            _APPLY[head["type"]](db, run, event, time_s)
        else:
            raise InputError(f"Unknown type of event: {head['type']!r:.40}")


def store_picture(db: Database, unit: str, run: str, defect_id: int, jpeg: bytes, time_s: float) -> bool:
    """Keep the latest picture of the defect with this id in the unit's run. False if there is no such defect."""
    checked({"run": run, "id": defect_id}, {"run": str, "id": int})
    with refusals():
        found = runs.find_run(db, unit, run)
    if found is None:
        return False
    stored = db.execute(
        "INSERT OR REPLACE INTO pictures SELECT id, ?, ? FROM defects WHERE run_id = ? AND number = ?",
        (time_s, jpeg, found.id, defect_id),
    )
    return stored.rowcount > 0


def _apply_uninspected(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    shape = {"start_mm": float, "end_mm": float, "reason": str}
    rows.insert(db, "uninspected", run_id=run.id, time_s=time_s, **checked(event, shape, required=tuple(shape)))


def _apply_notice(db: Database, run: Run, event: dict[str, Any], time_s: float) -> None:
    notice = checked(event, {"code": str, "screen": int, "at_mm": float, "message": str}, required=("code",))
    db.execute(
        """UPDATE notices SET cleared_s = ?, cleared_mm = ?
           WHERE run_id = ? AND cleared_s IS NULL AND code = ? AND screen IS ?""",
        (time_s, notice["at_mm"], run.id, notice["code"], notice["screen"]),
    )
    if event.get("state") != "cleared":
        rows.insert(db, "notices", run_id=run.id, time_s=time_s, **notice)


_APPLY: dict[str, Callable[[Database, Run, dict[str, Any], float], None]] = {
    "settings": runs.apply_settings,
    "roll": runs.apply_roll,
    "progress": runs.apply_progress,
    "run_end": runs.apply_run_end,
    "defect": defects.apply_defect,
    "acknowledged": defects.apply_acknowledged,
    "uninspected": _apply_uninspected,
    "notice": _apply_notice,
    "bands": bands.apply_bands,
}
