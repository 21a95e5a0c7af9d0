"""What people say about the plant: the site, which unit watches which range, priors and work done."""

import json
import re
from zoneinfo import available_timezones

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import rows
from strikeoff_host.store.shapes import typed_name

MOST_STATIONS = 255


def set_site(
    db: Database,
    time_s: float,
    by: str,
    name: str | None = None,
    zone: str | None = None,
    shifts: list[list[str]] | None = None,
) -> None:
    """Change what is given. Each shift is a name and the time of day at which it starts."""
    if name is not None:
        rows.update(db, "site", 1, name=name.strip() and typed_name(name, "the site a name"))
    if zone is not None:
        known = {each.casefold(): each for each in available_timezones()}.get(zone.strip().casefold().replace(" ", "_"))
        if known is None:
            raise InputError(f"{zone!r} is not a time zone. Give a name such as Asia/Kolkata")
        rows.update(db, "site", 1, zone=known)
    if shifts is not None:
        named = sorted(([typed_name(title, "each shift a name"), start] for title, start in shifts), key=lambda s: s[1])
        if not named or not all(re.fullmatch(r"([01][0-9]|2[0-3]):[0-5][0-9]", start) for _, start in named):
            raise InputError("Give at least one shift, and for each a start such as 06:00")
        if any(len(set(column)) < len(named) for column in zip(*named, strict=True)):
            raise InputError("No two shifts may share a name or a start")
        rows.update(db, "site", 1, shifts=json.dumps(named))


def assign_unit(db: Database, time_s: float, by: str, unit: str, range: str) -> None:
    """Put a unit on a range from its next run on. Earlier runs stay with the range that they were made on."""
    unit_id, _ = rows.unit_ids(db, unit, range)
    rows.update(db, "units", unit_id, range_id=rows.machine_id(db, "range", range))


def rename_machine(db: Database, time_s: float, by: str, machine_id: int, name: str) -> None:
    name = typed_name(name, "a name")
    others = "SELECT name FROM machines WHERE id != ?1 AND kind = (SELECT kind FROM machines WHERE id = ?1)"
    if any(other.casefold() == name.casefold() for (other,) in db.execute(others, (machine_id,)).fetchall()):
        raise InputError(f"The name {name} is taken")
    if not rows.update(db, "machines", machine_id, name=name):
        raise InputError(f"There is no machine {machine_id}")


def retire_unit(db: Database, time_s: float, by: str, unit: str) -> None:
    """Stop expecting a unit. It comes back by itself with its next run."""
    db.execute("UPDATE units SET retired = 1 WHERE name = ?", (unit,))


def set_priors(db: Database, time_s: float, by: str, range_id: int, priors: list[float] | None) -> None:
    """One weight for each station, from station 1 on; None goes back to the priors of the taught job."""
    if priors is not None and not (0 < len(priors) <= MOST_STATIONS and all(0 < weight <= 1 for weight in priors)):
        raise InputError("Priors are one weight for each station, above 0 and at most 1")
    if not rows.update(db, "machines", range_id, priors=priors and json.dumps(priors), priors_set_s=time_s):
        raise InputError(f"There is no range {range_id}")


def log_work(
    db: Database,
    time_s: float,
    by: str,
    range: str,
    note: str,
    station: int | None = None,
    at_s: float | None = None,
    simulated: bool = False,
) -> int:
    """Returns the entry's id."""
    found = db.execute("SELECT id FROM machines WHERE kind = 'range' AND name = ?", (range,)).fetchone()
    if not found:
        raise InputError(f"There is no range called {range!r}")
    if station is not None and not 1 <= station <= MOST_STATIONS:
        raise InputError(f"Stations are numbered from 1 to {MOST_STATIONS}")
    if at_s is not None and at_s > time_s + 60:
        raise InputError("That time is still to come. Log work once it is done")
    entry = {"station": station, "note": typed_name(note, "a note", longest=500), "simulated": simulated}
    return rows.insert(db, "work_log", machine_id=found[0], time_s=at_s or time_s, logged_by=by, **entry)


def remove_work(db: Database, time_s: float, by: str, work_id: int) -> None:
    if not db.execute("DELETE FROM work_log WHERE id = ?", (work_id,)).rowcount:
        raise InputError(f"There is no entry {work_id} in the log")
