"""Single rows: insert one, change one, or find the one for a name and make it the first time."""

from typing import Any

from sqlite_utils import Database

from strikeoff_host.store.shapes import typed_name


def row_id(db: Database, table: str, **key: Any) -> int:
    """The id of the row with these values, which is inserted if there is none."""
    match = " AND ".join(f"{column} = :{column}" for column in key)
    found = db.execute(f"SELECT id FROM {table} WHERE {match}", key).fetchone()
    return int(found[0]) if found else insert(db, table, **key)


def insert(db: Database, table: str, **values: Any) -> int:
    # Table.insert() looks the table up on every call, which costs several times more than the insert itself.
    marks = ", ".join(f":{column}" for column in values)
    return db.execute(f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})", values).lastrowid or 0


def update(db: Database, table: str, row: int, **values: Any) -> bool:
    """Whether there was such a row."""
    changes = ", ".join(f"{column} = :{column}" for column in values)
    return db.execute(f"UPDATE {table} SET {changes} WHERE id = :row", {**values, "row": row}).rowcount > 0


def unit_ids(db: Database, name: str, range_name: str | None = None) -> tuple[int, int]:
    """The unit's id and its range's. A new unit with no range stands alone, on a range of its own name."""
    found = db.execute("SELECT id, range_id FROM units WHERE name = ?", (name,)).fetchone()
    if found:
        return found[0], found[1]
    range_id = machine_id(db, "range", range_name or name)
    return insert(db, "units", name=name, range_id=range_id), range_id


def machine_id(db: Database, kind: str, name: str) -> int:
    """The range or printer of this name in any letter case, which is made if there is none."""
    name = typed_name(name, f"the {kind} a name")
    for found, known in db.execute("SELECT id, name FROM machines WHERE kind = ?", (kind,)).fetchall():
        if known.casefold() == name.casefold():
            return int(found)
    return insert(db, "machines", kind=kind, name=name)
