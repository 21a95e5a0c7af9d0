"""What the unit's end of a link and the host's have in common: moving bytes, and keeping the session alive."""

from strikeoff_firmware.link import protocol as p
from strikeoff_firmware.link.bulk import Arrival, Receiver, Sender
from strikeoff_firmware.link.channel import Channel
from strikeoff_firmware.link.framing import Decoder, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from strikeoff_firmware.link.auth import Signer
    from strikeoff_firmware.link.bulk import Parcel
    from strikeoff_firmware.link.ports import Clock, Store, Stream

_READ_BYTES = 16384
_PING_MS = 1000
_MAX_QUEUED = 512


class Endpoint:
    """One end of one session. When a call raises LinkError or OSError, make a new one."""

    def __init__(self, stream: "Stream", clock: "Clock") -> None:
        self._stream, self._clock = stream, clock
        self._decoder = Decoder(p.MAX_FRAME_BYTES)
        self._uptime_ms = clock.uptime_ms()
        self._queue: list[bytes] = []
        self._sender = Sender()
        self._receiver: Receiver | None = None
        self.channel: Channel | None = None
        self.unwritten = b""
        self.bytes_read = 0
        self.now_ms = 0

    def read(self) -> None:
        """Act on a bounded share of what has arrived, so that one peer cannot keep the caller from others."""
        self._tick()
        data = self._stream.read(_READ_BYTES)
        self.bytes_read += len(data)
        for payload in self._decoder.feed(data):
            if self._take_handshake(payload) or self.channel is None:
                continue
            message = self.channel.receive(payload, self.now_ms)
            if message is not None:
                self._dispatch(*p.unpack_message(message))

    def write(self) -> None:
        """Send what is due. Nothing new is made while the stream has not taken the last."""
        self._tick()
        if self.channel:
            self.channel.check(self.now_ms)
            if not self.unwritten:
                if self.now_ms - self.channel.spoke_ms >= _PING_MS and not self._queue:
                    self._ping()
                self.unwritten = self.channel.emit(self.now_ms, self._pull)
        if self.unwritten:
            self.unwritten = self.unwritten[self._stream.write(self.unwritten) :]

    def say(self, message: bytes) -> None:
        """Send a message ahead of any events."""
        if len(self._queue) >= _MAX_QUEUED:
            raise p.LinkError("the peer does not keep up")
        self._queue.append(message)

    def _tick(self) -> None:
        # The session's own time never runs backward, whatever the clock does.
        uptime_ms = self._clock.uptime_ms()
        self.now_ms += max(uptime_ms - self._uptime_ms, 0)
        self._uptime_ms = uptime_ms

    def _open(self, sending: "Signer", receiving: "Signer", store: "Store") -> None:
        self.channel = Channel(sending, receiving, self.now_ms)
        self._receiver = Receiver(store, self.say)

    def _ping(self) -> None:
        self.say(p.pack_message(p.PING, max(self._clock.wall_ms(), 0)))

    def _send_handshake(self, payload: bytes) -> None:
        if not self.unwritten:
            self.unwritten = encode(payload)

    def _pull(self, lane: int) -> "bytes | None":
        if lane == p.EVENT_LANE and self._queue:
            return self._queue.pop(0)
        if lane != p.BULK_LANE:
            return self._next_message(lane)
        parcel = self._choose_parcel()
        if parcel is None or self.channel is None:
            return None
        if parcel is not self._sender.parcel:
            return self._sender.offer(parcel)
        return self._sender.chunk(self.channel.pace.fragment_bytes())

    def _dispatch(self, kind: int, fields: "tuple[Any, ...]", rest: bytes) -> None:
        whole = None
        if kind == p.OFFER and self._receiver:
            arrival = Arrival(fields[0], fields[1], fields[2], p.unpack_json(rest))
            outcome = p.UNWANTED if arrival.size > p.MAX_PARCEL_BYTES else self._decline(arrival)
            if outcome is None:
                whole = self._receiver.accept(arrival)
            else:
                self._receiver.finish(arrival, outcome)
        elif kind == p.CHUNK and self._receiver:
            whole = self._receiver.chunk(rest)
        elif kind == p.WANT:
            self._sender.want(*fields)
        elif kind == p.DONE:
            parcel = self._sender.done(fields[0])
            if parcel:
                self._parcel_done(parcel, fields[1])
        else:
            self._take_message(kind, fields, rest)
        if whole:
            self._take_parcel(whole)

    def finish(self, arrival: Arrival, outcome: int) -> None:
        """Tell the peer what became of its parcel."""
        if self._receiver:
            self._receiver.finish(arrival, outcome)

    def _take_handshake(self, payload: bytes) -> bool:
        """Whether the frame was dealt with, and so is not for the channel."""
        raise NotImplementedError

    def _take_message(self, kind: int, fields: "tuple[Any, ...]", rest: bytes) -> None:
        raise NotImplementedError

    def _next_message(self, lane: int) -> "bytes | None":
        return None

    def _choose_parcel(self) -> "Parcel | None":
        raise NotImplementedError

    def _parcel_done(self, parcel: "Parcel", outcome: int) -> None:
        raise NotImplementedError

    def _decline(self, arrival: Arrival) -> "int | None":
        """The outcome to answer an offer with, or None to receive it."""
        raise NotImplementedError

    def _take_parcel(self, arrival: Arrival) -> None:
        raise NotImplementedError
