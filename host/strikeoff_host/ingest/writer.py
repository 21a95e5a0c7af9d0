"""The one connection that writes, and its transactions."""

import contextlib
import logging
import sqlite3
import time
from collections.abc import Iterator
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_host.state import StateFolder
from strikeoff_host.store.database import open_for_writing
from strikeoff_host.store.writes import apply_write

log = logging.getLogger("strikeoff.host")

_DATA_FAULTS = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)


def is_disk_fault(error: BaseException) -> bool:
    """Whether the database failed, as when it is full or locked, and not the thing that was being stored."""
    code = getattr(error, "sqlite_errorcode", None)
    return isinstance(error, MemoryError) or (code is not None and code & 0xFF not in _DATA_FAULTS)


class Writer:
    """Make one only while holding the state folder's lock."""

    def __init__(self, state: StateFolder) -> None:
        self._path = state.db
        is_new = not state.db.exists()
        try:
            self.db = open_for_writing(state.db)
        except sqlite3.Error as error:
            raise InputError(f"{state.db}: {error}") from error
        if is_new:
            state.hand_over(state.db)
        # If another program holds the database, the links must not wait long with us.
        self.db.execute("PRAGMA busy_timeout = 250")
        self.revision = time.time_ns() // 1000

    def close(self) -> None:
        self.db.close()

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Committed, and on the disk, if the block ends without an error."""
        connection = self.db.conn
        connection.execute("BEGIN IMMEDIATE")
        try:
            yield
            connection.execute("COMMIT")
        except BaseException:
            connection.rollback()
            raise
        self.revision += 1

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        """A part of a transaction that fails alone. `db.atomic()` would compile two new statements each time."""
        connection = self.db.conn
        connection.execute("SAVEPOINT step")
        try:
            yield
        except Exception:
            if connection.in_transaction:
                connection.execute("ROLLBACK TO step")
            raise
        finally:
            if connection.in_transaction:
                connection.execute("RELEASE step")

    def write(self, name: str, arguments: dict[str, Any]) -> Any:
        """A person's change."""
        try:
            with self.transaction():
                return apply_write(self.db, name, arguments, time.time())
        except sqlite3.Error as error:
            if not is_disk_fault(error):
                raise
            raise InputError(f"{self._path}: {error}; nothing was changed") from error

    def note(self, unit: str | None, kind: str, message: str, payload: bytes | None = None) -> None:
        """Record an incident, inside a transaction."""
        log.warning("%s%s", f"{unit}: " if unit else "", message)
        self.db.execute(
            "INSERT INTO link_incidents (time_s, unit, kind, message, payload) VALUES (?, ?, ?, ?, ?)",
            (time.time(), unit, kind, message, payload),
        )
