"""A machine's rollers, each with the dates between which it was fitted, and the findings that they explain."""

from sqlite_utils import Database

from strikeoff_edge.bands.machine import make_roller
from strikeoff_edge.errors import InputError
from strikeoff_host.queries.bands import suspects
from strikeoff_host.store import rows
from strikeoff_host.store.shapes import typed_name


def add_roller(
    db: Database,
    time_s: float,
    by: str,
    machine: str,
    name: str,
    kind: str = "range",
    interval_mm: float | None = None,
    diameter_mm: float | None = None,
    fitted_s: float | None = None,
    removed_s: float | None = None,
) -> int:
    """Returns the roller's id. One of the same name that was in place on the day of fitting is taken out then."""
    machine_id = rows.machine_id(db, kind, machine)
    name = typed_name(name, "the roller a name")
    if fitted_s is not None:
        db.execute(
            """UPDATE rollers SET removed_s = ?1 WHERE machine_id = ?2 AND name = ?3 COLLATE NOCASE
               AND removed_s IS NULL AND coalesce(fitted_s < ?1, 1)""",
            (fitted_s, machine_id, name),
        )
    roller_id = rows.insert(db, "rollers", machine_id=machine_id, name=name, interval_mm=1)
    change_roller(db, time_s, by, roller_id, name, interval_mm, diameter_mm, fitted_s, removed_s)
    return roller_id


def change_roller(
    db: Database,
    time_s: float,
    by: str,
    roller_id: int,
    name: str,
    interval_mm: float | None = None,
    diameter_mm: float | None = None,
    fitted_s: float | None = None,
    removed_s: float | None = None,
) -> None:
    """Correct a roller's record. The printed interval wins over the diameter, for a roller may slip."""
    machine_id = _machine_of(db, roller_id)
    name = typed_name(name, "the roller a name")
    interval_mm = make_roller(name, diameter_mm, interval_mm).interval_mm
    if fitted_s is not None and removed_s is not None and removed_s <= fitted_s:
        raise InputError("A roller must be removed after it was fitted")
    twin = db.execute(
        """SELECT 1 FROM rollers WHERE machine_id = ? AND name = ? COLLATE NOCASE AND id != ?
           AND coalesce(fitted_s < ?, 1) AND coalesce(removed_s > ?, 1)""",
        (machine_id, name, roller_id, removed_s, fitted_s),
    ).fetchone()
    if twin:
        raise InputError(f"Another roller called {name} was in place on those dates. Give the day this one was fitted")
    size = {"interval_mm": interval_mm, "diameter_mm": diameter_mm}
    rows.update(db, "rollers", roller_id, name=name, fitted_s=fitted_s, removed_s=removed_s, **size)
    match_rollers(db, machine_id)


def delete_roller(db: Database, time_s: float, by: str, roller_id: int) -> None:
    """For a roller that was entered by mistake. One that was taken out gets a date of removal instead."""
    machine_id = _machine_of(db, roller_id)
    db.execute("DELETE FROM rollers WHERE id = ?", (roller_id,))
    match_rollers(db, machine_id)


def _machine_of(db: Database, roller_id: int) -> int:
    found = db.execute("SELECT machine_id FROM rollers WHERE id = ?", (roller_id,)).fetchone()
    if not found:
        raise InputError(f"There is no roller {roller_id}")
    return int(found[0])


def match_rollers(db: Database, machine_id: int, finding_id: int | None = None) -> None:
    """Name the roller behind one finding, or behind all of a machine's, from those fitted at the time."""
    rollers = list(db.query("SELECT * FROM rollers WHERE machine_id = ?", (machine_id,)))
    which = ("machine_id", machine_id) if finding_id is None else ("id", finding_id)
    for finding in list(db.query(f"SELECT * FROM band_findings WHERE {which[0]} = ?", which[1:])):
        ranked = suspects(finding, rollers)
        roller_id = ranked[0]["id"] if ranked else None
        if roller_id != finding["roller_id"]:
            rows.update(db, "band_findings", finding["id"], roller_id=roller_id)
