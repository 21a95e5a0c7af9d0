"""Readiness and watchdog messages to systemd."""

import os
import socket
from contextlib import suppress


def notify(message: str) -> None:
    """Sends `READY=1`, `WATCHDOG=1` and the like. Does nothing when systemd did not start this process."""
    address = os.environ.get("NOTIFY_SOCKET")
    if not address:
        return
    # A message that is lost is for systemd to act on: it must not stop inspection.
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel, suppress(OSError):
        channel.sendto(message.encode(), socket.MSG_DONTWAIT, "\0" + address[1:] if address[0] == "@" else address)
