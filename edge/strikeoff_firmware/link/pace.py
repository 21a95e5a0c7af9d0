"""How many bytes may be on their way, learnt from how long they take.

An alarm waits for whatever was written before it, in buffers that cannot be reordered. So the window is held to
what the line carries in a fraction of a second, whatever the line is.
"""

from strikeoff_firmware.link.protocol import MAX_FRAGMENT_BYTES

_MIN_WINDOW_BYTES = 512
_MAX_WINDOW_BYTES = 131072
_QUEUE_MS = 150


class Pace:
    def __init__(self) -> None:
        self.window_bytes = _MIN_WINDOW_BYTES
        self._quickest_ms = 1000
        self._round_trip_ms = 300

    def fragment_bytes(self) -> int:
        return min(self.window_bytes // 4, MAX_FRAGMENT_BYTES)

    def timeout_ms(self) -> int:
        return min(400 + 2 * self._round_trip_ms, 3000)

    def delivered(self, size: int, round_trip_ms: int, window_was_full: bool) -> None:
        self._quickest_ms = min(self._quickest_ms, round_trip_ms)
        self._round_trip_ms += (round_trip_ms - self._round_trip_ms) // 4
        if round_trip_ms > self._quickest_ms + _QUEUE_MS:
            self.window_bytes = max(self.window_bytes - size // 2, _MIN_WINDOW_BYTES)
        elif window_was_full:
            self.window_bytes = min(self.window_bytes + size // 2, _MAX_WINDOW_BYTES)

    def lost(self) -> None:
        """Fragments shrink with the window, so that some get through noise."""
        self.window_bytes = max(self.window_bytes // 2, _MIN_WINDOW_BYTES)
