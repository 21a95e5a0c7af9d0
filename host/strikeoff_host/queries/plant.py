"""The ranges, units and people of the plant, and the records of what happened to them."""

import json
import sqlite3
from collections.abc import Iterator

from strikeoff_host.queries.filters import Row, Scope

# Confirmed defects that each station is credited with before any evidence, so that a few cannot rule one out.
_PRIOR_DEFECTS = 5


def holds_real_runs(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM runs WHERE NOT simulated").fetchone() is not None


def holds_simulated_runs(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM runs WHERE simulated").fetchone() is not None


def units(scope: Scope) -> list[Row]:
    return scope.rows(
        """SELECT units.id, units.name, retired, range_id, machines.name AS range
           FROM units JOIN machines ON machines.id = range_id ORDER BY machines.name, units.name"""
    )


def machines(scope: Scope, kind: str | None = None) -> list[Row]:
    """Ranges, then printers. A range that only ever lent its name to a unit is left out."""
    found = scope.rows(
        """SELECT * FROM machines WHERE coalesce(kind = ?, 1) AND (
               kind = 'printer' OR id IN (SELECT range_id FROM units UNION SELECT machine_id FROM rollers)
               OR EXISTS (SELECT 1 FROM runs WHERE range_id = machines.id)
           ) ORDER BY kind DESC, name""",
        kind,
    )
    return [{**machine, "priors": json.loads(machine["priors"] or "null")} for machine in found]


def one_machine(scope: Scope, machine_id: int) -> Row | None:
    return next((machine for machine in machines(scope) if machine["id"] == machine_id), None)


def latest_run(scope: Scope, unit_id: int) -> Row | None:
    """The unit's open run, or else its last, with its job and screens."""
    runs = scope.rows(
        """SELECT runs.id, name AS job, seen_s, circumference_mm FROM runs JOIN jobs ON jobs.id = job_id
           WHERE runs.id = coalesce((SELECT id FROM runs WHERE unit_id = ?1 AND ended_s IS NULL),
                                    (SELECT max(id) FROM runs WHERE unit_id = ?1))""",
        unit_id,
    )
    for run in runs:
        screens = "SELECT screen, station, name, swatch FROM run_screens WHERE run_id = ?"
        return run | {"screens": scope.rows(screens, run["id"])}
    return None


def open_notices(scope: Scope) -> list[Row]:
    where, parameters = scope.where(unit="unit_id")
    return scope.rows(
        f"""SELECT code, screen, message FROM runs CROSS JOIN notices ON run_id = runs.id
            WHERE ended_s IS NULL AND cleared_s IS NULL AND {where} ORDER BY notices.id DESC LIMIT 10""",
        *parameters,
    )


def confirmed_priors(scope: Scope, range_id: int) -> list[Row]:
    """For each station of the range: the defects that operators pinned on it, and the prior that they give."""
    confirmed = dict(
        scope.connection.execute(
            """SELECT verdict_station, count(*) FROM defects INDEXED BY defects_confirmed
               WHERE range_id = ? AND verdict_station IS NOT NULL GROUP BY 1""",
            (range_id,),
        ).fetchall()
    )
    (highest,) = scope.connection.execute(
        "SELECT max(station) FROM runs CROSS JOIN run_screens ON run_id = runs.id WHERE range_id = ?",
        (range_id,),
    ).fetchone()
    stations = range(1, min(255, max([highest or 0, *confirmed])) + 1)
    whole = sum(confirmed.values()) + _PRIOR_DEFECTS * len(stations)
    return [
        {
            "station": each,
            "confirmed": confirmed.get(each, 0),
            "prior": (confirmed.get(each, 0) + _PRIOR_DEFECTS) / whole,
        }
        for each in stations
    ]


def users(scope: Scope) -> list[Row]:
    return scope.rows("SELECT name, role FROM users ORDER BY name")


def incidents(scope: Scope, limit: int | None = 100) -> Iterator[Row]:
    """Records that were lost, shed or refused on their way to the database; the latest, oldest first."""
    where, parameters = scope.where("time_s", unit="units.id", range="range_id")
    latest = f"""SELECT link_incidents.id FROM link_incidents LEFT JOIN units ON units.name = unit
                 WHERE {where} ORDER BY time_s DESC LIMIT ?"""
    select = "SELECT time_s AS time, unit, kind, message FROM link_incidents"
    for row in scope.oldest_first(select, "link_incidents", latest, *parameters, limit or -1):
        yield row | {"time": scope.site.iso(row["time"])}


def changes(scope: Scope, limit: int | None = 100) -> Iterator[Row]:
    """Who changed what; the latest, oldest first."""
    where, parameters = scope.where("time_s")
    latest = f"SELECT id FROM audit WHERE {where} ORDER BY id DESC LIMIT ?"
    select = "SELECT time_s AS time, person, action, detail FROM audit"
    for row in scope.oldest_first(select, "audit", latest, *parameters, limit or -1):
        yield row | {"time": scope.site.iso(row["time"]), "detail": json.loads(row["detail"])}
