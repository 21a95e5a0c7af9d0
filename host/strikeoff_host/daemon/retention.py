"""Deletes by age, and by free space, pictures first. It works in small steps between the links' turns."""

import contextlib
import logging
import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator

from sqlite_utils import Database

from strikeoff_edge.whole import written_whole
from strikeoff_host.daemon.config import RetentionConfig
from strikeoff_host.ingest.writer import Writer
from strikeoff_host.queries.site import DAY_S
from strikeoff_host.state import StateFolder
from strikeoff_host.store.pruning import prune_history, prune_pictures

log = logging.getLogger("strikeoff.host")

PASS_EVERY_S = 600
# Something else may be filling the disk. Then it is better to stop storing than to eat the records.
PICTURES_SAFE_DAYS, HISTORY_SAFE_DAYS = 7, 365
FILES_DAYS = 7
_ROWS_A_STEP = 200
_EARLIEST_SET_CLOCK_S = 1.7e9  # 2023

Prune = Callable[[Database, float, int], int]


class Retention:
    def __init__(self, state: StateFolder, writer: Writer, config: RetentionConfig) -> None:
        self._state, self._writer, self._config = state, writer, config
        self._steps: Iterator[None] | None = None
        self._due_s = 0.0
        self._wanted_bytes = config.free_mb * 10**6
        if self._wanted_bytes > shutil.disk_usage(state.path).total / 2:
            log.warning("retention: free_mb is over half of the disk, so nothing will be deleted for space")
            self._wanted_bytes = 0

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._state.path).free

    def turn(self) -> bool:
        """Take one step if a pass is due or under way. True while there are more."""
        if self._steps is None and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + PASS_EVERY_S
            self._steps = self._pass()
        try:
            if self._steps is not None and next(self._steps, True):
                self._steps = None
        except (sqlite3.Error, OSError) as error:
            log.error("retention: %s", error)
            self._steps = None
        return self._steps is not None

    def _pass(self) -> Iterator[None]:
        now_s = self._believed_now_s()
        yield from self._prune_files(now_s - FILES_DAYS * DAY_S)
        for prune, days in ((prune_pictures, self._config.picture_days), (prune_history, self._config.history_days)):
            while days and self._delete(prune, now_s - days * DAY_S):
                yield
        for prune, what, safe_days in (
            (prune_pictures, "pictures", PICTURES_SAFE_DAYS),
            (prune_history, "records", HISTORY_SAFE_DAYS),
        ):
            gone = 0
            while self.free_bytes() < self._wanted_bytes and (count := self._delete(prune, now_s - safe_days * DAY_S)):
                gone += count
                yield
            if gone:
                with self._writer.transaction():
                    self._writer.note(None, "retention", f"The disk was nearly full, so the {gone} oldest {what} went.")
        if self.free_bytes() < self._wanted_bytes:
            log.warning("retention: only %d MB is free, and nothing more may be deleted", self.free_bytes() // 10**6)

    def _delete(self, prune: Prune, before_s: float) -> int:
        with self._writer.transaction():
            count = prune(self._writer.db, before_s, _ROWS_A_STEP)
        if count:
            # The space reaches the file system only after both.
            self._writer.db.conn.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint(PASSIVE);")
        return count

    def _prune_files(self, before_s: float) -> Iterator[None]:
        """Teaching frames, and transfers and uploads that were never finished."""
        for path in [
            path for pattern in ("frames/*/*", "incoming/*/*", "uploads/*") for path in self._state.path.glob(pattern)
        ]:
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < before_s:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                    yield

    def _believed_now_s(self) -> float:
        """The time, but catching up with a leap only slowly: a clock set years ahead must not empty the database."""
        stamp = self._state.path / "retention-time"
        now_s = time.time()
        try:
            last_s = float(stamp.read_text())
        except (FileNotFoundError, ValueError):
            last_s = now_s
        believed_s = min(now_s, last_s + 4 * PASS_EVERY_S)
        if believed_s >= max(last_s, _EARLIEST_SET_CLOCK_S):
            with contextlib.suppress(OSError), written_whole(stamp) as draft:
                draft.write_text(str(believed_s))
        return believed_s
