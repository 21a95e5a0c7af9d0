"""Commits what all sessions hold in one transaction, and only then lets them acknowledge it."""

import logging
import sqlite3
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from strikeoff_host.ingest.hub import Hub
from strikeoff_host.ingest.intake import Batch
from strikeoff_host.ingest.records import Event
from strikeoff_host.ingest.units import Units
from strikeoff_host.ingest.writer import Writer

log = logging.getLogger("strikeoff.host")

_GATHER_S = 0.02  # a flush to the disk for each event would bound the rate, and wear a card
_MOST_TIME_COMMITTING = 0.5
_RETRY_S = 1.0
_MAX_NOTES = 100


class Committer:
    def __init__(
        self, hub: Hub, units: Units, writer: Writer, announce: Callable[[Event, dict[str, Any]], None]
    ) -> None:
        self._hub, self._units, self._writer, self._announce = hub, units, writer, announce
        self._due_s = self._picture_due_s = 0.0
        self._notes: list[tuple[str | None, str, str]] = []
        self._twins: set[str] = set()
        self.problem: str | None = None

    def note(self, unit: str | None, kind: str, message: str) -> None:
        """Record an incident with the next commit."""
        if len(self._notes) < _MAX_NOTES:
            self._notes.append((unit, kind, message))

    def turn(self) -> float:
        """Commit if it is time. Returns how long the caller may wait before the next turn."""
        sessions = [session for session in self._hub.sessions() if session.pending]
        if not sessions and not self._notes:
            return _RETRY_S
        # A unit sends no further picture until its last is committed, so there is nothing to gather by waiting.
        hurried = any(session.uncommitted_pictures for session in sessions)
        began_s = time.monotonic()
        if (wait_s := (self._picture_due_s if hurried else self._due_s) - began_s) > 0:
            return wait_s
        batch = Batch(self._writer)
        try:
            with self._writer.transaction():
                batch.store(record for session in sessions for record in session.pending)
                for note in self._notes:
                    self._writer.note(*note)
        except sqlite3.Error as error:
            self._due_s = self._picture_due_s = time.monotonic() + _RETRY_S
            self._set_problem(f"Nothing can be stored: {error}. The units keep their records until it can.")
            return _RETRY_S
        self._due_s = began_s + _GATHER_S
        self._picture_due_s = min(self._due_s, began_s + (time.monotonic() - began_s) / _MOST_TIME_COMMITTING)
        self._set_problem(None)
        self._notes = []
        for session in sessions:
            self._hub.drive(session, partial(session.committed, batch.marks))
        for event, body in batch.fresh:
            self._announce(event, body)
        return _GATHER_S

    def look_for_twins(self) -> None:
        twins = {name for name, unit in self._units.live.items() if unit.twins()}
        for name in twins - self._twins:
            self.note(name, "twins", "Two units have this name, as after cloning a card. Both are stored; rename one.")
        self._twins = twins

    def _set_problem(self, problem: str | None) -> None:
        if problem != self.problem:
            log.log(logging.ERROR if problem else logging.INFO, "%s", problem or "Storing again.")
        self.problem = problem
