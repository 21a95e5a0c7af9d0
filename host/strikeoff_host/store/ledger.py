"""Packs the counted defects into blocks of fixed-size records, so that totals over a million take milliseconds."""

import json
import sqlite3
import struct
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlite_utils import Database

BLOCK_BITS = 11  # as in the triggers of schema.sql
# Each field of a record, with its type code for both struct and numpy. No screen or station is 0.
FIELDS = {
    "time_s": "d",
    "metres": "f",
    "job": "I",
    "range": "H",
    "unit": "H",
    "kind": "H",
    "screen": "B",
    "station": "B",
}
_RECORD = struct.Struct("<" + "".join(FIELDS.values()))


class Block(NamedTuple):
    first_s: float | None
    last_s: float | None
    kinds: str  # a JSON list, which each record's `kind` indexes
    records: bytes


def pack(connection: sqlite3.Connection, block: int) -> Block:
    rows = connection.execute(
        """SELECT time_s, metres, job_id, range_id, unit_id, final_kind,
                  coalesce(final_screen, 0), coalesce(final_station, 0)
           FROM defects WHERE id >= ? AND id < ? AND counted""",
        (block << BLOCK_BITS, (block + 1) << BLOCK_BITS),
    )
    kinds: dict[str, int] = {}
    records, times_s = bytearray(), []
    for time_s, metres, job, range_id, unit, kind, screen, station in rows:
        code = kinds.setdefault(kind, len(kinds))
        records += _RECORD.pack(time_s, metres, job, range_id, unit, code, screen, station)
        times_s.append(time_s)
    return Block(min(times_s, default=None), max(times_s, default=None), json.dumps(list(kinds)), bytes(records))


def unsealed(connection: sqlite3.Connection) -> list[int]:
    """The blocks that may hold defects and have no packed copy, in order."""
    first, last = connection.execute("SELECT (SELECT min(id) FROM defects), (SELECT max(id) FROM defects)").fetchone()
    if first is None:
        return []
    sealed = {block for (block,) in connection.execute("SELECT block FROM ledger")}
    return [block for block in range(first >> BLOCK_BITS, (last >> BLOCK_BITS) + 1) if block not in sealed]


def seal(db: "Database") -> None:
    """Pack every block that lacks a copy."""
    for block in unsealed(db.conn):
        db.execute("INSERT INTO ledger VALUES (?, ?, ?, ?, ?)", (block, *pack(db.conn, block)))


def seal_when_full(db: "Database", new_defect_id: int) -> None:
    if new_defect_id % (1 << BLOCK_BITS) == 0:
        seal(db)
