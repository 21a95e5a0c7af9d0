"""The unit's link: the firmware's outbox and session, driven in the background."""

import contextlib
import logging
import select
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import TcpAddress, is_loopback, parse_link, read_key, unit_name
from strikeoff_edge.link.platform import FolderStore, SystemClock, locked_folder
from strikeoff_edge.link.transports import SerialStream, TcpStream, cause_of, connect
from strikeoff_edge.link.waker import Waker
from strikeoff_firmware.link import inbox
from strikeoff_firmware.link.outbox import Outbox
from strikeoff_firmware.link.protocol import LinkError
from strikeoff_firmware.link.session import UnitSession

log = logging.getLogger("strikeoff.link")

_TICK_S = 0.1
_RETRY_S = 0.5
_SYNC_CHECK_S = 0.25
_STUCK_S = 90  # a name lookup with the network down can take a good part of this


@dataclass(frozen=True)
class Command:
    """`path` is the file that came with it, whole and checked. It is deleted by the reply."""

    body: dict[str, Any]
    path: Path | None
    received: inbox.Command


class Uplink:
    """Keeps trying for as long as it is open. Any thread may call any method, and none waits for the host."""

    def __init__(self, url: str, unit: str, spool: Path, key_file: Path | None = None, limit_mb: float = 512) -> None:
        self._address, self._unit = parse_link(url), unit_name(unit)
        self._key = read_key(key_file) if key_file else b""
        if isinstance(self._address, TcpAddress) and not is_loopback(self._address.host) and not self._key:
            raise InputError(f"{url}: a link over the network needs a key; make one with `strikeoff key add`")
        self._store = FolderStore(Path(spool) / "outbox")
        with contextlib.ExitStack() as opened:
            self._store.path.mkdir(parents=True, exist_ok=True)
            try:
                opened.enter_context(locked_folder(self._store.path))
                self._outbox = Outbox(self._store, SystemClock(), int(limit_mb * 1e6))
            except BlockingIOError:
                raise InputError(f"{spool}: another unit is using this spool; give each its own") from None
            except ValueError as error:
                raise InputError(f"{spool}: {error}") from error
            self._inbox = inbox.Inbox(self._store)
            self._waker = opened.enter_context(contextlib.closing(Waker()))
            self._opened = opened.pop_all()
        self.connected = False
        self.problem: str | None = "not connected yet"
        self._changed = threading.Condition()
        self._stop = threading.Event()
        self._settled = True
        self._turned_s = time.monotonic()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._run, self._keep_synced)]
        for thread in self._threads:
            thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send_event(self, event: dict[str, Any]) -> None:
        with self._editing():
            self._outbox.add_event(event)

    def send_health(self, health: dict[str, Any]) -> None:
        with self._editing():
            self._outbox.set_health(health)

    def send_picture(self, run: str, defect_id: int, jpeg: bytes) -> None:
        """Call it after sending the defect's event."""
        with self._editing():
            self._outbox.add_picture(run, defect_id, jpeg)

    def send_view(self, jpeg: bytes) -> None:
        with self._editing():
            self._outbox.set_view(jpeg)

    def send_frame(self, batch: str, name: str, data: bytes) -> None:
        """A file for the host's folder of that batch. Files arrive in order."""
        with self._editing():
            self._outbox.add_frame(batch, name, data)

    def commands(self) -> list[Command]:
        """Those that have come since the last call. Reply to each."""
        with self._changed:
            taken = self._inbox.take()
        return [Command(each.body, self._store.path / each.file if each.file else None, each) for each in taken]

    def reply(self, command: Command, result: dict[str, Any] | None = None, error: str | None = None) -> None:
        with self._editing():
            self._inbox.reply(command.received, result, error)

    @property
    def acknowledged(self) -> bool:
        """Whether the host has committed every event, picture and frame."""
        with self._changed:
            return self._outbox.empty()

    @property
    def backlog_bytes(self) -> int:
        with self._changed:
            return 0 if self._outbox.empty() else self._outbox.size()

    @property
    def crowded(self) -> bool:
        """Whether the outbox is over half full. A source that can wait should, and then nothing is shed."""
        return self.backlog_bytes > self._outbox.limit_bytes / 2

    def wait_acknowledged(self, timeout_s: float | None = None) -> bool:
        deadline_s = time.monotonic() + (float("inf") if timeout_s is None else timeout_s)
        with self._changed:
            while not self._outbox.empty() and (left_s := deadline_s - time.monotonic()) > 0:
                self.check()
                self._changed.wait(min(left_s, 1))
            return self._outbox.empty()

    def check(self) -> None:
        """Raise if a thread of the link has died or is stuck."""
        if not all(thread.is_alive() for thread in self._threads) or time.monotonic() - self._turned_s > _STUCK_S:
            raise RuntimeError("the link has stopped working")

    def close(self) -> None:
        """What the host has not acknowledged stays in the spool for the next start."""
        if self._stop.is_set():
            return
        with self._changed:
            # A moment for the last replies and health, which are not spooled.
            self._changed.wait_for(lambda: self._settled or not self.connected, timeout=1)
        self._stop.set()
        self._waker.wake()
        for thread in self._threads:
            thread.join(timeout=5)
        with self._opened, self._changed:
            self._outbox.close()

    @contextlib.contextmanager
    def _editing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._settled = False
        self._waker.wake()

    def _run(self) -> None:
        while not self._stop.is_set():
            try:
                with contextlib.closing(connect(self._address)) as stream:
                    self._use(stream)
            except (OSError, LinkError) as error:
                self._rest(error)

    def _use(self, stream: TcpStream | SerialStream) -> None:
        while not self._stop.is_set():
            try:
                self._converse(stream)
            except LinkError as error:
                # Opening a serial port again would toggle its control lines, and mend nothing.
                if isinstance(stream, TcpStream):
                    raise
                self._rest(error)

    def _converse(self, stream: TcpStream | SerialStream) -> None:
        with self._changed:
            session = UnitSession(stream, self._outbox, self._inbox, self._unit, self._key)
        while not self._stop.is_set():
            self._waker.clear()
            with self._changed:
                session.read()
                session.write()
                if session.channel:
                    self._settled = session.channel.settled()
                    self._set_problem(None)
                self._changed.notify_all()
            self._turned_s = time.monotonic()
            select.select([stream, self._waker], [stream] if session.unwritten else [], [], _TICK_S)

    def _rest(self, error: Exception) -> None:
        self._set_problem(cause_of(error))
        self._turned_s = time.monotonic()
        self._stop.wait(_RETRY_S)

    def _keep_synced(self) -> None:
        """On its own thread, and outside the lock: a card can take seconds, and no alarm may wait for it."""
        while not self._stop.wait(_SYNC_CHECK_S):
            with self._changed:
                due = self._outbox.sync_due()
            try:
                if due:
                    self._store.sync()
            except OSError as error:
                log.error("%s: %s", self._store.path, cause_of(error))

    def _set_problem(self, problem: str | None) -> None:
        if problem != self.problem:
            log.log(logging.WARNING if problem else logging.INFO, "%s: %s", self._address, problem or "connected")
        self.connected, self.problem = problem is None, problem
