"""Opening the database: for the one writer, and for any number of readers."""

import json
import sqlite3
from pathlib import Path
from typing import TYPE_CHECKING

from strikeoff_edge.errors import InputError

if TYPE_CHECKING:
    from sqlite_utils import Database, Migrations

SCHEMA_VERSION = 1
APPLICATION_ID = 0x53747266  # "Strf"
DEFAULT_SHIFTS = [["Early", "06:00"], ["Late", "14:00"], ["Night", "22:00"]]


def open_for_reading(path: Path | str) -> sqlite3.Connection:
    """A read-only connection. It is plain sqlite3, because importing sqlite-utils would double a command's start-up."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such database. `strikeoff host --db` makes one")
    connection = _connect(path, "ro")
    connection.row_factory = sqlite3.Row
    if _checked_version(connection, path) < SCHEMA_VERSION:
        connection.close()
        raise InputError(f"{path}: the database is empty or out of date. Start `strikeoff host` on it once")
    return connection


def open_for_writing(path: Path | str) -> "Database":
    """The database, created or brought up to date. The caller holds the writer's lock."""
    from sqlite_utils import Database

    from strikeoff_host.store import ledger

    connection = _connect(path, "rwc")
    _checked_version(connection, path)
    db = Database(connection, execute_plugins=False)
    db.execute("PRAGMA auto_vacuum = INCREMENTAL")
    db.enable_wal()
    db.execute("PRAGMA synchronous = FULL")
    db.execute("PRAGMA foreign_keys = ON")
    # A long reader makes the log grow; this gives the space back afterwards.
    db.execute("PRAGMA journal_size_limit = 67108864")
    _migrations().apply(db)
    with db.atomic():
        ledger.seal(db)
    return db


def _connect(path: Path | str, mode: str) -> sqlite3.Connection:
    try:
        uri = f"{Path(path).absolute().as_uri()}?mode={mode}"
        return sqlite3.connect(uri, uri=True, timeout=10, check_same_thread=False)
    except sqlite3.OperationalError as error:
        raise InputError(f"{path}: {error}. Check that its folder exists and that you may use it") from error


def _checked_version(connection: sqlite3.Connection, path: Path | str) -> int:
    """The schema's version, 0 for an empty file. Closes the connection and refuses anything that is not ours."""
    try:
        version, application, tables = connection.execute(
            """SELECT user_version, application_id,
                      (SELECT count(*) FROM sqlite_master WHERE tbl_name != '_sqlite_migrations')
               FROM pragma_user_version, pragma_application_id"""
        ).fetchone()
    except sqlite3.DatabaseError as error:
        problem = str(error)
    else:
        if tables and application != APPLICATION_ID:
            problem = "not a Strikeoff database"
        elif version > SCHEMA_VERSION:
            problem = f"made by a newer Strikeoff (schema {version}; this one knows {SCHEMA_VERSION}). Upgrade it"
        else:
            return int(version)
    connection.close()
    raise InputError(f"{path}: {problem}")


def _migrations() -> "Migrations":
    """One step for each version of the schema, in order. Each step ends by setting `user_version`."""
    from sqlite_utils import Migrations

    migrations = Migrations("strikeoff")

    @migrations()
    def version_1(db: "Database") -> None:
        from tzlocal import get_localzone_name

        db.executescript(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
        zone = get_localzone_name() or "UTC"
        db.table("site").insert({"id": 1, "name": "", "zone": zone, "shifts": json.dumps(DEFAULT_SHIFTS)})
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute("PRAGMA user_version = 1")

    return migrations
