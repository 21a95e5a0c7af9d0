"""Stores each event exactly once. What is missing, or cannot be stored, is recorded and never holds up the rest."""

from collections.abc import Iterable
from typing import Any

from strikeoff_firmware.link.journal import LINEAGE_BYTES
from strikeoff_host.ingest.records import Event, Picture, read_object
from strikeoff_host.ingest.writer import Writer, is_disk_fault
from strikeoff_host.store.events import apply_event, store_picture

_SHED = {"pictures": "defect pictures", "frames": "teaching frames", "events": "events"}


class Batch:
    """Records stored in one transaction. `marks` and `fresh` hold only once that has been committed."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._db = writer, writer.db
        self.marks: dict[tuple[str, bytes], int] = {}
        self.fresh: list[tuple[Event, dict[str, Any]]] = []

    def store(self, records: Iterable[Event | Picture]) -> None:
        for record in records:
            if isinstance(record, Picture):
                self._store_picture(record)
            elif self._is_new(record):
                self._store_event(record)
        self._db.conn.executemany(
            "INSERT INTO link_marks VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET sequence = excluded.sequence",
            [(unit, epoch.hex(), sequence) for (unit, epoch), sequence in self.marks.items()],
        )

    def _is_new(self, event: Event) -> bool:
        key = event.unit, event.epoch
        mark = self.marks.get(key) or self._stored_mark(event)
        if mark is not None and event.sequence <= mark:
            self.marks[key] = mark
            return False
        if mark is None and event.time_is_guess:
            message = "The unit lost power before it could report, and its own clock dated some events."
            self._writer.note(event.unit, "clock", f"{message} Their order is right; their times may be wrong.")
        first_missing = (self._last_of_outbox(event) if mark is None else mark) + 1
        if event.sequence > first_missing:
            self._writer.note(
                event.unit,
                "gap",
                f"{event.sequence - first_missing} events are missing (numbers {first_missing} to"
                f" {event.sequence - 1}). The database was restored or replaced, or the unit's card was damaged.",
            )
        self.marks[key] = event.sequence
        return True

    def _stored_mark(self, event: Event) -> int | None:
        query = "SELECT sequence FROM link_marks WHERE unit = ? AND epoch = ?"
        row = self._db.execute(query, (event.unit, event.epoch.hex())).fetchone()
        return row[0] if row else None

    def _last_of_outbox(self, event: Event) -> int:
        """The count runs on from the same outbox's earlier epochs."""
        lineage = event.epoch[:LINEAGE_BYTES]
        query = "SELECT coalesce(max(sequence), 0) FROM link_marks WHERE unit = ? AND epoch GLOB ?"
        stored = self._db.execute(query, (event.unit, lineage.hex() + "*")).fetchone()[0]
        here = [mark for (unit, epoch), mark in self.marks.items() if unit == event.unit and epoch.startswith(lineage)]
        return int(max([stored, *here]))

    def _store_event(self, event: Event) -> None:
        try:
            with self._writer.step():
                body = read_object(event.text)
                if body.get("type") == "outbox":
                    self._note_losses(event.unit, body["lost"])
                else:
                    apply_event(self._db, event.unit, body, event.time_s)
        except Exception as error:
            self._quarantine(event.unit, f"Event {event.sequence}", error, event.text)
        else:
            self.fresh.append((event, body))

    def _store_picture(self, picture: Picture) -> None:
        try:
            with self._writer.step():
                if not store_picture(
                    self._db, picture.unit, picture.run, picture.defect_id, picture.jpeg, picture.time_s
                ):
                    raise ValueError("its defect is not in the database")
        except Exception as error:
            self._quarantine(picture.unit, f"The picture of defect {picture.defect_id}", error, None)

    def _note_losses(self, unit: str, lost: dict[str, int]) -> None:
        if shed := [f"{lost[key]:d} {words}" for key, words in _SHED.items() if lost[key]]:
            self._writer.note(unit, "shed", f"The unit's outbox was full, and it dropped {' and '.join(shed)}.")
        if lost["damaged"]:
            message = f"{lost['damaged']:d} records in the unit's outbox were damaged, as by a power cut, and are lost."
            self._writer.note(unit, "torn", message)

    def _quarantine(self, unit: str, what: str, error: Exception, payload: bytes | None) -> None:
        if is_disk_fault(error) or not self._db.conn.in_transaction:
            raise error
        cause = str(error)[:200].encode(errors="replace").decode()
        self._writer.note(unit, "quarantine", f"{what} could not be stored: {cause}", payload)
