"""What the firmware is handed. Only type checkers read this file: MicroPython has no `typing`."""

from typing import Protocol

class Stream(Protocol):
    """Neither call waits. Both raise OSError once the stream is broken."""

    def read(self, limit: int) -> bytes:
        """What has arrived, which may be nothing."""

    def write(self, data: bytes) -> int:
        """How many of the bytes it took."""

class Clock(Protocol):
    boot: int
    """32 bits that differ whenever `uptime_ms` has started again."""

    def uptime_ms(self) -> int:
        """Does not wrap."""

    def wall_ms(self) -> int:
        """Since 1970. May be wrong, and may jump."""

class Store(Protocol):
    """A flat folder. Failures raise OSError."""

    def names(self) -> list[str]: ...
    def size(self, name: str) -> int: ...
    def read(self, name: str, offset: int, limit: int) -> bytes: ...
    def append(self, name: str, data: bytes) -> None:
        """Makes the file if need be."""

    def rename(self, name: str, new_name: str) -> None: ...
    def remove(self, name: str) -> None:
        """Never fails."""

    def sync(self) -> None:
        """Makes everything so far survive a power cut."""
