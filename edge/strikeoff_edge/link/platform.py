"""The firmware's store and clock, on Linux."""

import contextlib
import fcntl
import os
import time
import zlib
from collections.abc import Iterator
from pathlib import Path

from strikeoff_edge.whole import sync_path

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


@contextlib.contextmanager
def locked_folder(path: Path) -> Iterator[None]:
    """Raises BlockingIOError if it is held already. The lock dies with its process."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


class FolderStore:
    """`sync` may run on one thread while another writes. The folder is made when it is first needed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._unsynced: set[str] = set()

    def names(self) -> list[str]:
        self.path.mkdir(parents=True, exist_ok=True)
        return os.listdir(self.path)

    def size(self, name: str) -> int:
        return (self.path / name).stat().st_size

    def read(self, name: str, offset: int, limit: int) -> bytes:
        with (self.path / name).open("rb") as file:
            file.seek(offset)
            return file.read(limit)

    def append(self, name: str, data: bytes) -> None:
        with (self.path / name).open("ab") as file:
            file.write(data)
        self._unsynced.add(name)

    def rename(self, name: str, new_name: str) -> None:
        (self.path / name).replace(self.path / new_name)
        self._unsynced.discard(name)
        self._unsynced.add(new_name)

    def remove(self, name: str) -> None:
        self._unsynced.discard(name)
        with contextlib.suppress(OSError):
            (self.path / name).unlink()

    def sync(self) -> None:
        for name in self._unsynced.copy():
            self._unsynced.discard(name)
            with contextlib.suppress(FileNotFoundError):
                sync_path(self.path / name)
        sync_path(self.path)


class SystemClock:
    """The monotonic clock outlasts a process, so events from before a restart keep their true age."""

    def __init__(self) -> None:
        self.boot = zlib.crc32(_BOOT_ID.read_bytes() if _BOOT_ID.exists() else os.urandom(8))

    def uptime_ms(self) -> int:
        return time.monotonic_ns() // 1_000_000

    def wall_ms(self) -> int:
        return time.time_ns() // 1_000_000
