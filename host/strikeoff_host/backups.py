"""Copies of the database: taken while the host runs, and put back while it does not."""

import contextlib
import shutil
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_edge.whole import written_whole
from strikeoff_host.state import StateFolder, real_path
from strikeoff_host.store.database import APPLICATION_ID

_SUFFIXES = ("", "-wal", "-shm")


def back_up(db: Path, target: Path, replace: bool = False) -> None:
    """One file, whole or absent, as the database stood at one moment."""
    if any(real_path(target) == Path(f"{real_path(db)}{suffix}") for suffix in _SUFFIXES):
        raise InputError(f"{target}: that is the database itself")
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target}: name a file in a folder that exists")
    if target.exists() and not replace:
        raise InputError(f"{target}: exists already; name another file, or add --replace")
    if not db.is_file():
        raise InputError(f"{db}: no such database")
    with _explained(db), written_whole(target) as draft:
        _copy(db, draft)


def restore(backup: Path, db: Path) -> Path | None:
    """Returns where the database that was there has been put. Nothing is deleted."""
    from strikeoff_host.ingest.writer import Writer

    state = StateFolder(db)
    if not backup.is_file():
        raise InputError(f"{backup}: no such file")
    if real_path(backup) == state.db:
        raise InputError(f"{backup}: that is the database itself")
    taken = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(backup.stat().st_mtime))
    with contextlib.ExitStack() as opened:
        try:
            opened.enter_context(state.lock())
        except BlockingIOError:
            raise InputError(f"{db}: the host is running; stop it first") from None
        opened.enter_context(_explained(backup))
        with written_whole(state.db) as draft:
            _copy(backup, draft)
            state.hand_over(draft)
            if state.db.exists():
                shutil.copymode(state.db, draft)
            try:
                # This refuses a newer version, and brings an older one up to date.
                writer = Writer(StateFolder(draft))
            except InputError as error:
                raise InputError(str(error).replace(str(draft), str(backup))) from error
            with contextlib.closing(writer), writer.transaction():
                message = f"Restored from {backup.name}, dated {taken}. Whatever was stored after that is missing."
                writer.note(None, "restore", message)
            return _set_aside(state.db)


def _copy(original: Path, draft: Path) -> None:
    draft.unlink(missing_ok=True)
    # It holds the users' password hashes.
    draft.touch(mode=0o600)
    with (
        contextlib.closing(sqlite3.connect(f"{real_path(original).as_uri()}?mode=ro", uri=True)) as source,
        contextlib.closing(sqlite3.connect(draft)) as copy,
    ):
        if source.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
            raise InputError(f"{original}: not a Strikeoff database")
        # In one step, which reads one snapshot: in several, each write by the host would start it again.
        source.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise InputError(f"{original}: the database is damaged")


def _set_aside(db: Path) -> Path | None:
    """With its log, which holds its latest records and must never meet another database."""
    stem = f"{db}.before-{time.strftime('%Y%m%d-%H%M%S')}"
    aside = Path(stem)
    while any(Path(f"{aside}{suffix}").exists() for suffix in _SUFFIXES):
        aside = Path(f"{aside}+")
    for suffix in _SUFFIXES:
        with contextlib.suppress(FileNotFoundError):
            Path(f"{db}{suffix}").rename(f"{aside}{suffix}")
    return aside if aside.exists() else None


@contextlib.contextmanager
def _explained(source: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"{source}: could not be copied: {error}") from error
