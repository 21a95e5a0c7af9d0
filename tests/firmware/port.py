"""The firmware's stream, clock and store on MicroPython's Unix port. A board needs the same three, on its UART."""

import os
import select
import time

from strikeoff_firmware.link.inbox import Inbox
from strikeoff_firmware.link.outbox import Outbox
from strikeoff_firmware.link.protocol import LinkError
from strikeoff_firmware.link.session import UnitSession


class Serial:
    """The device must be in raw mode already."""

    def __init__(self, device):
        self._file = open(device, "r+b")  # noqa: SIM115
        self._poll = select.poll()
        self._poll.register(self._file, select.POLLIN)

    def read(self, limit):
        # A longer read would wait until it was complete.
        data = b""
        while len(data) < limit and self._poll.poll(0):
            data += self._file.read(1)
        return data

    def write(self, data):
        return self._file.write(data)


class Clock:
    def __init__(self):
        self.boot = int.from_bytes(os.urandom(4), "big")
        self._ticks, self._uptime_ms = time.ticks_ms(), 0

    def uptime_ms(self):
        ticks = time.ticks_ms()
        self._uptime_ms += time.ticks_diff(ticks, self._ticks)
        self._ticks = ticks
        return self._uptime_ms

    def wall_ms(self):
        return time.time_ns() // 1_000_000


class Folder:
    def __init__(self, path):
        self._path, self._unsynced = path + "/", set()

    def names(self):
        return os.listdir(self._path)

    def size(self, name):
        return os.stat(self._path + name)[6]

    def read(self, name, offset, limit):
        with open(self._path + name, "rb") as file:
            file.seek(offset)
            return file.read(limit)

    def append(self, name, data):
        with open(self._path + name, "ab") as file:
            file.write(data)
        self._unsynced.add(name)

    def rename(self, name, new_name):
        os.rename(self._path + name, self._path + new_name)
        self._unsynced.add(new_name)

    def remove(self, name):
        try:
            os.remove(self._path + name)
        except OSError:
            pass

    def sync(self):
        for name in self._unsynced & set(self.names()):
            with open(self._path + name, "ab") as file:
                file.flush()
        self._unsynced = set()


class Unit:
    def __init__(self, device, spool, name, key=b""):
        self._stream, self._store, self._name, self._key = Serial(device), Folder(spool), name, key
        self.outbox, self.inbox = Outbox(self._store, Clock(), 10_000_000), Inbox(self._store)
        self._session = None

    def pump(self):
        if self._session is None:
            self._session = UnitSession(self._stream, self.outbox, self.inbox, self._name, self._key)
        try:
            self._session.read()
            self._session.write()
        except LinkError:
            self._session = None
        if self.outbox.sync_due():
            self._store.sync()
        time.sleep_ms(2)
