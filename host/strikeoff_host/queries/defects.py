"""Defects one by one: the log, a page of it, those still open, and a single one."""

import json
import math
import sqlite3
from collections.abc import Iterator
from typing import Any

from strikeoff_host.queries.filters import Row, Scope

_BATCH = 500
_DETAIL = dict.fromkeys(
    (
        *("offset_mm", "diagonal_mm", "delta_e", "shade", "size_mm", "count"),
        *("screen_name", "place", "hypotheses", "reasons"),
    )
)
_SELECT = """
    SELECT d.id, d.time_s AS time, units.name AS unit, machines.name AS range, jobs.name AS job,
           runs.key AS run, d.number, d.state, d.kind, d.category, d.screen, d.station, d.confidence,
           d.start_mm, d.end_mm, d.x_mm, round(d.metres, 2) AS metres, d.remedy,
           d.acknowledged_s AS acknowledged, d.acknowledged_by, d.verdict, d.verdict_kind, d.verdict_screen,
           d.verdict_station, d.verdict_note, d.verdict_by, runs.simulated, d.detail
    FROM defects AS d {index}
    CROSS JOIN runs ON runs.id = d.run_id CROSS JOIN units ON units.id = d.unit_id
    CROSS JOIN machines ON machines.id = d.range_id CROSS JOIN jobs ON jobs.id = d.job_id
"""
_BY_TIME = "INDEXED BY defects_by_time"
# The live page asks several times a second, so a unit that never clears anything must not make it slow.
_LATEST_OPEN = """
    SELECT latest.id FROM (SELECT DISTINCT run_id FROM defects WHERE state = 'open') AS going
    CROSS JOIN defects AS latest ON latest.id IN (
        SELECT id FROM defects INDEXED BY defects_open
        WHERE run_id = going.run_id AND state = 'open' ORDER BY id DESC LIMIT 200
    )
"""


def defects(scope: Scope, limit: int | None = None) -> Iterator[Row]:
    """Every defect in its latest state, oldest first; with a limit, the latest so many.

    It reads in short batches, so that a slow consumer holds no transaction and memory stays flat.
    """
    after: tuple[float, ...] = (scope.since_s, 0)
    if limit:
        where, parameters = _listed(scope)
        before_them = scope.connection.execute(
            f"SELECT time_s, id FROM defects AS d {_BY_TIME} WHERE {where} ORDER BY time_s DESC, id DESC LIMIT ?, 1",
            (*parameters, limit),
        ).fetchone()
        after = tuple(before_them or after)
    left = limit or math.inf
    while left:
        where, parameters = _listed(scope.between(after[0], scope.until_s))
        onward = "AND (d.time_s > ? OR d.id > ?) ORDER BY time, d.id LIMIT ?"
        batch = scope.connection.execute(
            f"{_SELECT.format(index=_BY_TIME)} WHERE {where} {onward}",
            (*parameters, *after, min(left, _BATCH)),
        ).fetchall()
        yield from (_record(scope, row) for row in batch)
        if len(batch) < _BATCH:
            return
        after, left = (batch[-1]["time"], batch[-1]["id"]), left - len(batch)


def newest(scope: Scope, count: int, before_id: int | None = None) -> list[Row]:
    """One page of the log, newest first, going on from the defect with this id."""
    edge = scope.connection.execute("SELECT time_s, id FROM defects WHERE id = ?", (before_id,)).fetchone()
    edge = tuple(edge or (math.inf, 0))
    where, parameters = _listed(scope.between(scope.since_s, min(scope.until_s, math.nextafter(edge[0], math.inf))))
    order = "AND (d.time_s < ? OR d.id < ?) ORDER BY time DESC, d.id DESC LIMIT ?"
    return _records(scope, _BY_TIME, f"{where} {order}", *parameters, *edge, count)


def still_open(scope: Scope, count: int) -> list[Row]:
    """The open defects that count, the most pressing first: unacknowledged, of the whole width, and longest."""
    where, parameters = _listed(scope)
    order = "ORDER BY d.acknowledged_s IS NOT NULL, d.x_mm IS NOT NULL, d.metres DESC, d.id LIMIT ?"
    return _records(
        scope, "NOT INDEXED", f"d.id IN ({_LATEST_OPEN}) AND d.counted AND {where} {order}", *parameters, count
    )


def one_defect(scope: Scope, defect_id: int) -> Row | None:
    """A defect with the geometry and screens of its run."""
    for found in _records(scope, "", "d.id = ?", defect_id):
        (run,) = scope.rows(
            "SELECT id, circumference_mm, width_mm FROM runs WHERE id = (SELECT run_id FROM defects WHERE id = ?)",
            defect_id,
        )
        screens = "SELECT screen, station, name, swatch FROM run_screens WHERE run_id = ? ORDER BY screen"
        run_id = run.pop("id")
        found["screens"] = scope.rows(screens, run_id)
        in_force = scope.rows(
            """SELECT json_extract(settings, '$.misfit_mm') AS mm FROM run_settings WHERE run_id = ?1
               AND time_s <= (SELECT time_s FROM defects WHERE id = ?2) ORDER BY id DESC LIMIT 1""",
            run_id,
            defect_id,
        )
        found["tolerance_mm"] = in_force[0]["mm"] if in_force else None
        return found | run
    return None


def picture_time_s(scope: Scope, defect_id: int) -> float | None:
    """When the defect's picture was stored, if it has one."""
    found = scope.rows("SELECT time_s FROM pictures WHERE defect_id = ?", defect_id)
    return found[0]["time_s"] if found else None


def picture(scope: Scope, defect_id: int) -> bytes | None:
    found = scope.rows("SELECT jpeg FROM pictures WHERE defect_id = ?", defect_id)
    return found[0]["jpeg"] if found else None


def _listed(scope: Scope) -> tuple[str, list[Any]]:
    where, parameters = scope.where(
        "d.time_s",
        range="d.range_id",
        unit="d.unit_id",
        job="d.job_id",
        screen="d.final_screen",
        station="d.final_station",
        kind="d.final_kind",
    )
    # One unit's log is its own record. That of several has each fault once.
    once = "" if len(scope.only.get("unit", ())) == 1 else " AND d.duplicate_of IS NULL"
    return f"{where} AND d.state != 'withdrawn'{once}", parameters


def _records(scope: Scope, index: str, where: str, *parameters: Any) -> list[Row]:
    found = scope.connection.execute(f"{_SELECT.format(index=index)} WHERE {where}", parameters)
    return [_record(scope, row) for row in found]


def _record(scope: Scope, row: sqlite3.Row) -> Row:
    record = dict(zip(row.keys(), row, strict=True))
    record |= _DETAIL | json.loads(record.pop("detail"))
    record["time"] = scope.site.iso(record["time"])
    record["acknowledged"] = scope.site.iso(record["acknowledged"])
    record["simulated"] = bool(record["simulated"])
    return record
