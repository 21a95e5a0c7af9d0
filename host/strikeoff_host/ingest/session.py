"""The host's end of a session. It gathers records for the writer, and acknowledges them once they are committed."""

import contextlib
import shutil
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from strikeoff_edge.link.platform import FolderStore
from strikeoff_edge.whole import sync_path
from strikeoff_firmware.link import handshake
from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.bulk import Arrival, Parcel
from strikeoff_firmware.link.endpoint import Endpoint
from strikeoff_host.ingest.dating import Dating
from strikeoff_host.ingest.orders import Order
from strikeoff_host.ingest.records import Event, Picture, read_object
from strikeoff_host.ingest.units import LiveUnit, Units
from strikeoff_host.state import file_name

if TYPE_CHECKING:
    from strikeoff_firmware.link.ports import Clock, Stream

MAX_PICTURE_BYTES = 2_000_000
_MAX_PENDING_BYTES = 4 * p.MAX_UNSTORED_BYTES + 2 * MAX_PICTURE_BYTES
_RECORD_BYTES = 200  # what a record costs in memory beyond its text
_ROOM_FOR_EVENTS_BYTES = 50_000_000
_LATER_MS = 3000
_SHAPES: dict[str, dict[str, type]] = {
    "view": {},
    "picture": {"run": str, "id": int},
    "frame": {"batch": str, "name": str},
}


class HostSession(Endpoint):
    def __init__(self, stream: "Stream", clock: "Clock", units: Units, link: str, key_needed: bool) -> None:
        super().__init__(stream, clock)
        self._units, self.link, self._key_needed = units, link, key_needed
        self.name, self.key, self.epoch = "", b"", b""
        self.unit: LiveUnit | None = None  # once it has proved its key
        self.refused: str | None = None
        self.ended: str | None = None
        self.opened_s = self.heard_s = time.monotonic()
        self.pending: list[Event | Picture] = []
        self._pending_bytes = 0
        self.uncommitted_pictures: list[Arrival] = []
        self._hello = self._welcome = b""
        self._dating = Dating()
        self._delivered: set[str] = set()
        self._bulk_due_ms = 0

    def read(self) -> None:
        heard_ms = self.channel.heard_ms if self.channel else None
        super().read()
        if self.unit and self.channel and self.channel.heard_ms != heard_ms:
            self.heard_s = self.unit.heard_s = time.monotonic()

    def committed(self, marks: Mapping[tuple[str, bytes], int]) -> None:
        """Everything pending is on the disk."""
        epochs = dict.fromkeys(record.epoch for record in self.pending if isinstance(record, Event))
        arrivals, self.uncommitted_pictures = self.uncommitted_pictures, []
        self.pending, self._pending_bytes = [], 0
        for epoch in epochs:
            self.say(p.pack_message(p.STORED, epoch, marks[self.name, epoch]))
        for arrival in arrivals:
            self.finish(arrival, p.TAKEN)

    def _take_handshake(self, payload: bytes) -> bool:
        kind = payload[1] if len(payload) > 1 else None
        if kind == p.HELLO and payload != self._hello:
            if self.unit:
                raise p.LinkError("it has started a new session")
            self._greet(payload)
        elif kind == p.HELLO and not self.unit:
            self._send_handshake(self._welcome)
        elif kind in (p.DATA, p.ACK) and self.channel is None:
            self._send_handshake(handshake.refusal(handshake.NO_SESSION))
        return kind == p.HELLO

    def _greet(self, hello: bytes) -> None:
        name, has_key = handshake.read_hello(hello)
        key = self._units.admit(name, has_key, self._key_needed) if hello[0] == p.VERSION else handshake.OTHER_VERSION
        if isinstance(key, int):
            self.refused = f"refused {name!r}: {handshake.REFUSALS[key]}"
            self._send_handshake(handshake.refusal(key))
            return
        self.name, self.key, self._hello = name, key, hello
        self._welcome, up, down = handshake.welcome(hello, key)
        self._files = FolderStore(self._units.state.path / "incoming" / file_name(name))
        self._open(down, up, self._files)
        self._send_handshake(self._welcome)

    def _dispatch(self, kind: int, fields: tuple[Any, ...], rest: bytes) -> None:
        if (kind == p.OPEN) != (self.unit is None):
            raise p.LinkError("the unit did not open its session properly")
        super()._dispatch(kind, fields, rest)

    def _take_message(self, kind: int, fields: tuple[Any, ...], rest: bytes) -> None:
        if kind == p.EVENT and 0 < fields[1] < 2**63:
            epoch, sequence, basis, time_ms = fields
            time_s = self._dating.time_s(basis, time_ms, self._clock.wall_ms())
            self._hold(Event(self.name, epoch, sequence, time_s, basis == p.BY_UNIT_CLOCK, rest), len(rest))
        elif kind == p.OPEN:
            self.epoch, self.opened_s = fields[0], time.monotonic()
            self.unit = self._units.join(self)
            self.unit.heard_s = self.opened_s
            self._ping()
        elif kind == p.HEALTH and self.unit:
            # Unreadable health shows as health growing old. Ending the session would stop the events too.
            with contextlib.suppress(ValueError):
                self.unit.health, self.unit.health_s = read_object(rest), time.monotonic()
        elif kind == p.RESULT:
            with contextlib.suppress(ValueError):
                self._units.orders.answer(self.name, read_object(rest))
        elif kind != p.PING:
            raise p.LinkError("the unit sent a message that it must not")

    def _hold(self, record: Event | Picture, size: int) -> None:
        self._pending_bytes += size + _RECORD_BYTES
        if self._pending_bytes > _MAX_PENDING_BYTES:
            raise p.LinkError("the unit sends without waiting for acknowledgements")
        self.pending.append(record)

    def _next_order(self, with_file: bool) -> Order | None:
        if not self.unit or self.unit.sessions[-1:] != [self]:
            return None
        for order in self._units.orders.open_for(self.name):
            if order.epoch not in (None, self.epoch):
                error = f"{self.name} restarted before it answered; look whether the command took effect"
                self._units.orders.finish(order, error=error)
            elif bool(order.parcel) == with_file and order.ticket not in self._delivered:
                return order
        return None

    def _deliver(self, order: Order) -> None:
        order.epoch = self.epoch
        still_open = {other.ticket for other in self._units.orders.open_for(self.name)}
        self._delivered = self._delivered & still_open | {order.ticket}

    def _next_message(self, lane: int) -> bytes | None:
        order = self._next_order(with_file=False) if lane == p.EVENT_LANE else None
        if order is None:
            return None
        self._deliver(order)
        return p.pack_message(p.COMMAND) + order.text

    def _choose_parcel(self) -> Parcel | None:
        order = self._next_order(with_file=True) if self.now_ms >= self._bulk_due_ms else None
        return order.parcel if order else None

    def _parcel_done(self, parcel: Parcel, outcome: int) -> None:
        for order in self._units.orders.open_for(self.name):
            if order.parcel is not parcel:
                continue
            if outcome == p.TAKEN:
                self._deliver(order)
            elif outcome == p.LATER:
                self._bulk_due_ms = self.now_ms + _LATER_MS
            else:
                self._units.orders.finish(order, error=f"the file did not reach {self.name} whole; nothing changed")

    def _decline(self, arrival: Arrival) -> int | None:
        label = arrival.label
        shape = _SHAPES.get(str(label.get("kind")))
        if shape is None or not all(isinstance(label.get(key), kind) for key, kind in shape.items()):
            return p.UNWANTED
        if label["kind"] != "frame":
            return p.UNWANTED if arrival.size > MAX_PICTURE_BYTES else None
        if not all(text.isprintable() and 0 < len(text.encode()) <= 80 for text in (label["batch"], label["name"])):
            return p.UNWANTED
        free_bytes = shutil.disk_usage(self._units.state.path).free
        return p.LATER if free_bytes < arrival.size + _ROOM_FOR_EVENTS_BYTES else None

    def _take_parcel(self, arrival: Arrival) -> None:
        label = arrival.label
        try:
            if label["kind"] == "frame":
                self._file_frame(arrival)
                data = b""
            else:
                data = self._files.read(arrival.name, 0, arrival.size)
        except OSError:
            self.finish(arrival, p.LATER)
            return
        if label["kind"] == "picture":
            self._hold(Picture(self.name, label["run"], label["id"], self._clock.wall_ms() / 1000, data), len(data))
            self.uncommitted_pictures.append(arrival)
            return
        if label["kind"] == "view" and self.unit:
            self.unit.view, self.unit.view_s, self.unit.view_revision = data, time.monotonic(), self._clock.wall_ms()
        self.finish(arrival, p.TAKEN)

    def _file_frame(self, arrival: Arrival) -> None:
        folder = self._units.state.subfolder("frames", self.name, arrival.label["batch"])
        sync_path(self._files.path / arrival.name)
        (self._files.path / arrival.name).replace(folder / file_name(arrival.label["name"]))
        sync_path(folder)
