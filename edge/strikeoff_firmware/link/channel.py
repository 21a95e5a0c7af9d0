"""One session's messages: cut into signed fragments, the most urgent lane first, and resent until they arrive."""

from struct import pack, unpack

from strikeoff_firmware.link.framing import encode
from strikeoff_firmware.link.pace import Pace
from strikeoff_firmware.link.protocol import ACK, DATA, LANES, MAX_MESSAGE_BYTES, VERSION, LinkError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from strikeoff_firmware.link.auth import Signer

SILENCE_MS = 10000
_HEADER = ">BBIB"  # version, kind, number, flags
_HEADER_BYTES = 7
_MORE = 0x80
_RESEND = 1
_LAST_NUMBER = 0x3FFFFFFF  # MicroPython's largest small integer


class Channel:
    """Go-back-N. A frame counts only if it has the next number, which also refuses replays."""

    def __init__(self, sending: "Signer", receiving: "Signer", now_ms: int) -> None:
        self._sending, self._receiving = sending, receiving
        self.pace = Pace()
        self.heard_ms = self.spoke_ms = self._progress_ms = self._timer_ms = now_ms

        self._unsent = [b"", b"", b""]
        self._flight: list[tuple[bytes, int, bool]] = []  # frame, when it left, whether it filled the window
        self._flight_bytes = 0
        self._oldest = 0
        self._resent_below = 0
        self._resend = False

        self._parts = [bytearray(), bytearray(), bytearray()]
        self._expected = 0
        self._ack_flags: int | None = None
        self._furthest_early = -1

    def busy(self, lane: int) -> bool:
        """Whether part of a message has yet to leave."""
        return bool(self._unsent[lane])

    def settled(self) -> bool:
        """Whether the peer has everything that was sent."""
        return not self._flight and not any(self._unsent)

    def receive(self, payload: bytes, now_ms: int) -> "bytes | None":
        """The message that this frame completes."""
        data = self._receiving.verify(payload)
        if data is None or len(data) < _HEADER_BYTES:
            return None
        _, kind, number, flags = unpack(_HEADER, data[:_HEADER_BYTES])
        if kind == ACK:
            self._take_ack(number, flags, now_ms)
        elif kind == DATA and self._is_next(number):
            self.heard_ms = now_ms
            return self._assemble(flags, data[_HEADER_BYTES:])
        return None

    def emit(self, now_ms: int, next_message: "Callable[[int], bytes | None]") -> bytes:
        """What to write now. A lane's next message is asked for only when it can leave, so it is never stale."""
        frames = []
        if self._ack_flags is not None:
            frames.append(self._frame(ACK, self._expected, self._ack_flags, b""))
            self._ack_flags = None
        if self._flight and (self._resend or now_ms - self._timer_ms > self.pace.timeout_ms()):
            self.pace.lost()
            self._timer_ms = now_ms
            self._resent_below = self._oldest + len(self._flight)
            frames += [sent[0] for sent in self._flight]
        self._resend = False
        while self._flight_bytes < self.pace.window_bytes:
            frame = self._next_fragment(next_message)
            if frame is None:
                break
            if not self._flight:
                self._timer_ms = self._progress_ms = now_ms
            self.spoke_ms = now_ms
            self._flight_bytes += len(frame)
            self._flight.append((frame, now_ms, 2 * self._flight_bytes >= self.pace.window_bytes))
            frames.append(frame)
        return b"".join(frames)

    def check(self, now_ms: int) -> None:
        if now_ms - self.heard_ms > SILENCE_MS or (self._flight and now_ms - self._progress_ms > SILENCE_MS):
            raise LinkError("no answer for %d s" % (SILENCE_MS // 1000))
        if self._oldest + len(self._flight) > _LAST_NUMBER:
            raise LinkError("the session has used all its frame numbers")

    def _frame(self, kind: int, number: int, flags: int, fragment: bytes) -> bytes:
        return encode(self._sending.sign(pack(_HEADER, VERSION, kind, number, flags) + fragment))

    def _next_fragment(self, next_message: "Callable[[int], bytes | None]") -> "bytes | None":
        for lane in LANES:
            message = self._unsent[lane] or next_message(lane)
            if message:
                size = self.pace.fragment_bytes()
                self._unsent[lane] = message[size:]
                flags = lane | (_MORE if len(message) > size else 0)
                return self._frame(DATA, self._oldest + len(self._flight), flags, message[:size])
        return None

    def _take_ack(self, number: int, flags: int, now_ms: int) -> None:
        count = number - self._oldest
        if not 0 <= count <= len(self._flight):
            return
        for frame, left_ms, was_full in self._flight[:count]:
            self._flight_bytes -= len(frame)
            # The time of a frame that was sent twice says nothing about the line.
            if self._oldest >= self._resent_below:
                self.pace.delivered(len(frame), now_ms - left_ms, was_full)
            self._oldest += 1
            self.heard_ms = self._progress_ms = self._timer_ms = now_ms
        del self._flight[:count]
        self._resend = flags == _RESEND or (self._resend and not count)

    def _is_next(self, number: int) -> bool:
        if number == self._expected:
            self._expected += 1
            self._ack_flags = 0
            self._furthest_early = -1
            return True
        if number > self._expected:
            # Ask once for each pass of the sender: a number that does not rise shows a new pass with the same gap.
            if self._furthest_early < 0 or number <= self._furthest_early:
                self._ack_flags = _RESEND
            self._furthest_early = number
        elif self._ack_flags is None:
            self._ack_flags = 0
        return False

    def _assemble(self, flags: int, fragment: bytes) -> "bytes | None":
        lane = flags & ~_MORE
        if lane not in LANES or len(self._parts[lane]) + len(fragment) > MAX_MESSAGE_BYTES:
            raise LinkError("the peer sent an oversized message, or used an unknown lane")
        if not flags & _MORE and not self._parts[lane]:
            return fragment
        self._parts[lane].extend(fragment)
        if flags & _MORE:
            return None
        message, self._parts[lane] = bytes(self._parts[lane]), bytearray()
        return message
