"""Running under systemd: readiness, the watchdog and a clean stop. Outside systemd the first two do nothing."""

import contextlib
import os
import signal
import socket
import threading
import time


def notify(state: str) -> None:
    """Tell systemd, as in `READY=1`."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    # A report that is lost must not stop the work that it reports on.
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
        sender.sendto(state.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)


class Watchdog:
    """Call `progress` from the loop that does the work, so that systemd restarts a process that lives but is stuck."""

    def __init__(self) -> None:
        self._every_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 4e6
        self._due_s = 0.0

    def progress(self) -> None:
        if self._every_s and (now_s := time.monotonic()) >= self._due_s:
            self._due_s = now_s + self._every_s
            notify("WATCHDOG=1")


def stop_event() -> threading.Event:
    """An event that SIGTERM and Ctrl-C set. Call it on the main thread."""
    stop = threading.Event()

    def on_signal(*_: object) -> None:
        # The interrupted thread may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, on_signal)
    return stop
