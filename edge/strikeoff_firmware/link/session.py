"""The unit's end of a session: it empties the outbox and fills the inbox."""

from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.channel import SILENCE_MS
from strikeoff_firmware.link.endpoint import Endpoint
from strikeoff_firmware.link.handshake import NO_SESSION, REFUSALS, Greeting, refusal_reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from strikeoff_firmware.link.bulk import Arrival, Parcel
    from strikeoff_firmware.link.inbox import Inbox
    from strikeoff_firmware.link.outbox import Outbox
    from strikeoff_firmware.link.ports import Stream

_HELLO_MS = 500
_LATER_MS = 3000
_MAX_HEALTH_REST_MS = 5000
_VIEW_TURN_MS = 10000


class UnitSession(Endpoint):
    """Call `read` and `write` whenever the stream is ready, something was added, or a tenth of a second has passed."""

    def __init__(self, stream: "Stream", outbox: "Outbox", inbox: "Inbox", unit: str, key: bytes = b"") -> None:
        super().__init__(stream, outbox.clock)
        self._outbox, self._inbox, self._keyed = outbox, inbox, bool(key)
        self._greeting = Greeting(unit, key)
        self._hello_due_ms = self._health_due_ms = self._bulk_due_ms = self._view_due_ms = 0
        self._health_left_ms: int | None = None
        self._view: Parcel | None = None
        outbox.journal.rewind()

    def write(self) -> None:
        if self.channel is None:
            if self.now_ms > SILENCE_MS:
                raise p.LinkError("no host answers; check that it runs, the cable and the baud rate")
            if self.now_ms >= self._hello_due_ms:
                self._hello_due_ms = self.now_ms + _HELLO_MS
                self._send_handshake(self._greeting.hello)
        else:
            self._outbox.report_losses(at_once=self._outbox.journal.empty())
        super().write()
        if self.channel and self._health_left_ms is not None and not self.channel.busy(p.HEALTH_LANE):
            # Resting twice as long as it took leaves two thirds of a slow line to pictures.
            self._health_due_ms = self.now_ms + min(2 * (self.now_ms - self._health_left_ms), _MAX_HEALTH_REST_MS)
            self._health_left_ms = None

    def _take_handshake(self, payload: bytes) -> bool:
        if self.channel:
            # A refusal is not signed, so a unit with a key waits for the silence instead.
            if not self._keyed and refusal_reason(payload) == NO_SESSION:
                raise p.LinkError(REFUSALS[NO_SESSION])
            return False
        signers = self._greeting.hear(payload)
        if signers:
            self._open(signers[0], signers[1], self._outbox.store)
            self.say(p.pack_message(p.OPEN, self._outbox.journal.epoch))
        return True

    def _take_message(self, kind: int, fields: "tuple[Any, ...]", rest: bytes) -> None:
        if kind == p.STORED:
            self._outbox.journal.acknowledge(*fields)
        elif kind == p.PING:
            self._outbox.host_offset_ms = fields[0] - self._clock.uptime_ms()
        elif kind == p.COMMAND:
            order = p.unpack_json(rest)
            if not self._inbox.repeats(order):
                self._inbox.add(order)
        else:
            raise p.LinkError("the host sent a message that only units send")

    def _next_message(self, lane: int) -> "bytes | None":
        if lane == p.EVENT_LANE:
            return self._inbox.unsent.pop(0) if self._inbox.unsent else self._outbox.next_event()
        health = self._outbox.health
        if health is None or self.now_ms < self._health_due_ms:
            return None
        self._outbox.health, self._health_left_ms = None, self.now_ms
        return p.pack_message(p.HEALTH) + health

    def _choose_parcel(self) -> "Parcel | None":
        outbox, current = self._outbox, self._sender.parcel
        if self.now_ms < self._bulk_due_ms:
            return None
        if current and (current is self._view or current is outbox.pictures.first):
            return current
        # A picture must not overtake the event that it belongs to. It does interrupt a teaching frame.
        spooled = (outbox.pictures.oldest() if outbox.journal.all_sent() else None) or outbox.frames.oldest()
        if outbox.view and (spooled is None or (current is None and self.now_ms >= self._view_due_ms)):
            self._view, outbox.view = outbox.view, None
            return self._view
        return spooled

    def _parcel_done(self, parcel: "Parcel", outcome: int) -> None:
        if parcel is self._view:
            self._view, self._view_due_ms = None, self.now_ms + _VIEW_TURN_MS
        if outcome == p.LATER:
            self._bulk_due_ms = self.now_ms + _LATER_MS
            return
        for shelf in (self._outbox.pictures, self._outbox.frames):
            if parcel is shelf.first:
                shelf.damaged += 0 if outcome == p.TAKEN else 1
                shelf.drop_oldest()

    def _decline(self, arrival: "Arrival") -> "int | None":
        return p.TAKEN if self._inbox.repeats(arrival.label) else None

    def _take_parcel(self, arrival: "Arrival") -> None:
        self._inbox.add(arrival.label, arrival.name)
        self.finish(arrival, p.TAKEN)
