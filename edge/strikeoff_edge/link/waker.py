"""Lets any thread interrupt another's wait for its streams."""

import contextlib
import socket


class Waker:
    def __init__(self) -> None:
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._ear.setblocking(False)

    def fileno(self) -> int:
        return self._ear.fileno()

    def wake(self) -> None:
        with contextlib.suppress(OSError):
            self._bell.send(b"!")

    def clear(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._ear.recv(65536)

    def close(self) -> None:
        self._bell.close()
        self._ear.close()
