"""When a unit's event happened, by the host's clock. A Pi has no battery clock, so its own word is the last resort."""

from strikeoff_firmware.link.protocol import AGE

_OLDEST_BELIEVED_MS = 365 * 86_400_000
_JITTER_MS = 5000


class Dating:
    """For one session's events, in order."""

    def __init__(self) -> None:
        self._last_ms = 0

    def time_s(self, basis: int, given_ms: int, now_ms: int) -> float:
        time_ms = now_ms - given_ms if basis == AGE else given_ms
        # An absurd time would hide the event from every report, or hand it straight to retention.
        if not now_ms - _OLDEST_BELIEVED_MS <= time_ms <= now_ms:
            time_ms = now_ms
        # Ages are counted before the journey, whose length varies. That must not reorder events.
        if not self._last_ms - _JITTER_MS < time_ms < self._last_ms:
            self._last_ms = time_ms
        return self._last_ms / 1000
