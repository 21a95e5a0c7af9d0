"""Everything that waits for the host, within a limit. What has to go goes in order of worth, and is counted."""

from struct import calcsize, pack, unpack

from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.bulk import Parcel
from strikeoff_firmware.link.journal import Journal
from strikeoff_firmware.link.shelf import Shelf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from strikeoff_firmware.link.ports import Clock, Store

_MARKER = "outbox-version-"
_VERSION = "1"
_STAMP = ">IQBQ"  # boot, uptime in ms, whose wall clock, wall time in ms
_STAMP_BYTES = calcsize(_STAMP)
_SYNC_MS = 1000
_REPORT_MS = 60000
# Without these the host cannot place the others, so the last tenth of the outbox is kept for them.
_ESSENTIAL = ("run", "run_end", "roll", "settings", "outbox")


class Outbox:
    def __init__(self, store: "Store", clock: "Clock", limit_bytes: int) -> None:
        markers = [name for name in store.names() if name.startswith(_MARKER)]
        if markers and markers != [_MARKER + _VERSION]:
            raise ValueError("this outbox was written by a newer version of Strikeoff")
        if not markers:
            store.append(_MARKER + _VERSION, b"")
        self.store, self.clock, self.limit_bytes = store, clock, limit_bytes
        self.journal = Journal(store, _STAMP_BYTES)
        self.pictures, self.frames = Shelf(store, "picture"), Shelf(store, "frame")
        self.health: bytes | None = None
        self.view: Parcel | None = None
        self.host_offset_ms: int | None = None
        self._shed = {"events": 0, "pictures": 0, "frames": 0}
        self._reported_ms: int | None = None
        self._unsynced_ms: int | None = None
        self.report_losses()

    def size(self) -> int:
        return self.journal.size + self.pictures.size + self.frames.size

    def empty(self) -> bool:
        """Whether the host has committed everything, word of any losses included."""
        return self.journal.empty() and not self.pictures and not self.frames and not any(self._losses().values())

    def add_event(self, event: "dict[str, Any]") -> None:
        if not self._append(event):
            self._shed["events"] += 1
        self.report_losses()

    def set_health(self, health: "dict[str, Any]") -> None:
        self.health = p.pack_json(health)

    def set_view(self, jpeg: bytes) -> None:
        self.view = Parcel.of(p.pack_json({"kind": "view"}), jpeg)

    def add_picture(self, run: str, defect_id: int, jpeg: bytes) -> None:
        self._shelve(self.pictures, "pictures", {"kind": "picture", "run": run, "id": defect_id}, jpeg)

    def add_frame(self, batch: str, name: str, data: bytes) -> None:
        self._shelve(self.frames, "frames", {"kind": "frame", "batch": batch, "name": name}, data)

    def next_event(self) -> "bytes | None":
        """As a message. While the uptime clock has not restarted, its age is all that the host needs to date it."""
        record = self.journal.next_record()
        if record is None:
            return None
        epoch, sequence, body = record
        boot, uptime_ms, basis, time_ms = unpack(_STAMP, body[:_STAMP_BYTES])
        age_ms = self.clock.uptime_ms() - uptime_ms
        if boot == self.clock.boot and age_ms >= 0:
            basis, time_ms = p.AGE, age_ms
        return p.pack_message(p.EVENT, epoch, sequence, basis, time_ms) + body[_STAMP_BYTES:]

    def report_losses(self, at_once: bool = False) -> None:
        """Put what was shed or found damaged into an event: the first at once, then at most one a minute."""
        now_ms = self.clock.uptime_ms()
        if not at_once and self._reported_ms is not None and 0 <= now_ms - self._reported_ms < _REPORT_MS:
            return
        losses = self._losses()
        if not any(losses.values()):
            return
        self._reported_ms = now_ms
        if self._append({"type": "outbox", "lost": losses}):
            for kind in self._shed:
                self._shed[kind] -= losses[kind]
            self.journal.damaged = self.pictures.damaged = self.frames.damaged = 0

    def sync_due(self) -> bool:
        """True when the caller should sync the store. What the host takes within a second never wears the card."""
        if self._unsynced_ms is None or self.empty():
            self._unsynced_ms = None
            return False
        if 0 <= self.clock.uptime_ms() - self._unsynced_ms < _SYNC_MS:
            return False
        self._unsynced_ms = None
        return True

    def close(self) -> None:
        self.report_losses(at_once=True)
        self.journal.close()
        self.store.sync()

    def _losses(self) -> "dict[str, int]":
        losses = dict(self._shed)
        losses["damaged"] = self.journal.damaged + self.pictures.damaged + self.frames.damaged
        return losses

    def _append(self, event: "dict[str, Any]") -> bool:
        now_ms = self.clock.uptime_ms()
        if self.host_offset_ms is None:
            basis, wall_ms = p.BY_UNIT_CLOCK, self.clock.wall_ms()
        else:
            basis, wall_ms = p.BY_HOST_CLOCK, now_ms + self.host_offset_ms
        body = pack(_STAMP, self.clock.boot, now_ms, basis, max(wall_ms, 0)) + p.pack_json(event)
        limit_bytes = self.limit_bytes if event.get("type") in _ESSENTIAL else self.limit_bytes * 9 // 10
        # The file that is being filled cannot be deleted, so an outbox with nothing waiting always has room.
        while self.size() + len(body) > limit_bytes and not self.journal.empty():
            if not self._shed_parcel():
                return False
        self._written()
        if self.journal.append(body):
            return True
        # The disk is full before the outbox is. One parcel makes room; if the card is dead, more would not.
        return (self._shed_parcel() and self.journal.append(body)) or self.journal.append(body, or_memory=True)

    def _shelve(self, shelf: Shelf, kind: str, label: "dict[str, Any]", data: bytes) -> None:
        room_bytes = self.limit_bytes * 9 // 10 - self.journal.size - self.frames.size - len(data)
        while 0 <= room_bytes < self.pictures.size:
            self._shed_parcel()
        if room_bytes < 0 or not shelf.add(Parcel.of(p.pack_json(label), data)):
            self._shed[kind] += 1
        self._written()
        self.report_losses()

    def _shed_parcel(self) -> bool:
        for kind, shelf in (("pictures", self.pictures), ("frames", self.frames)):
            if shelf:
                shelf.drop_oldest()
                self._shed[kind] += 1
                return True
        return False

    def _written(self) -> None:
        if self._unsynced_ms is None:
            self._unsynced_ms = self.clock.uptime_ms()
