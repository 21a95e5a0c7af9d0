"""The daemon: one loop that serves the links, commits, answers calls and tidies up."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import parse_link
from strikeoff_edge.service import Watchdog, notify
from strikeoff_host.daemon.config import HostConfig
from strikeoff_host.daemon.control import Control
from strikeoff_host.daemon.dashboard import Dashboard
from strikeoff_host.daemon.retention import Retention
from strikeoff_host.ingest.committer import Committer
from strikeoff_host.ingest.hub import Hub
from strikeoff_host.ingest.orders import Order
from strikeoff_host.ingest.records import Event
from strikeoff_host.ingest.units import Units
from strikeoff_host.ingest.writer import Writer
from strikeoff_host.state import StateFolder

if TYPE_CHECKING:
    from strikeoff_host.daemon.mqtt import Publisher

_LOCK_WAIT_S = 3  # a command holds the lock for a moment when no daemon runs
_TEND_S = 0.5


class Host:
    """Entering takes the lock and the ports; `run` then serves. Without `dashboard` it is the writer alone."""

    def __init__(self, config: HostConfig, dashboard: bool = True) -> None:
        self._config, self._with_dashboard = config, dashboard
        self._dashboard: Dashboard | None = None
        self._publisher: Publisher | None = None

    def __enter__(self) -> Self:
        config, state = self._config, StateFolder(self._config.db)
        links = list(dict.fromkeys(parse_link(url) for url in config.links))
        with contextlib.ExitStack() as opened:
            _take_lock(state, opened)
            self._units = Units(state)
            self._hub = opened.enter_context(contextlib.closing(Hub(links, self._units)))
            self._writer = opened.enter_context(contextlib.closing(Writer(state)))
            self._committer = Committer(self._hub, self._units, self._writer, self._announce)
            self._retention = Retention(state, self._writer, config.retention)
            if config.mqtt:
                from strikeoff_host.daemon import mqtt

                publisher = mqtt.Publisher(config.mqtt, self._committer.note)
                self._publisher = opened.enter_context(contextlib.closing(publisher))
            self._control = opened.enter_context(
                contextlib.closing(Control(state, self._calls(), self._hub.waker.wake))
            )
            if self._with_dashboard:
                self._dashboard = opened.enter_context(contextlib.closing(Dashboard(config)))
            self._opened = opened.pop_all()
        self.link_urls = self._hub.urls
        self.dashboard_url = self._dashboard.url if self._dashboard else None
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def run(self, stop: threading.Event, on_ready: Callable[[], None] | None = None) -> None:
        """Until `stop` is set. What was not acknowledged by then is still in the units' outboxes."""
        watchdog, ready, tend_s, wait_s = Watchdog(), False, 0.0, 0.0
        while not stop.is_set():
            self._hub.turn(wait_s)
            self._control.answer()
            wait_s = self._committer.turn()
            if self._retention.turn():
                wait_s = 0
            if not ready or time.monotonic() > tend_s:
                tend_s = time.monotonic() + _TEND_S
                self._tend()
            if not ready and (self._dashboard is None or self._dashboard.ready):
                ready = True
                notify("READY=1")
                if on_ready:
                    on_ready()
            watchdog.progress()
        notify("STOPPING=1")

    def _tend(self) -> None:
        self._committer.look_for_twins()
        if self._dashboard:
            self._dashboard.tend()
        if self._publisher:
            self._publisher.tend(self._units.live)

    def _announce(self, event: Event, body: dict[str, Any]) -> None:
        if self._publisher:
            self._publisher.announce(event, body)

    def _calls(self) -> dict[str, Callable[..., Any]]:
        return {
            "write": self._writer.write,
            "start_command": self._start_command,
            "outcome": lambda ticket: self._units.orders.find(ticket).outcome(),
            "view": lambda unit: self._units.live[unit].view if unit in self._units.live else None,
            "snapshot": self._snapshot,
        }

    def _start_command(self, digest: bytes | None, **order: Any) -> None:
        self._units.command(Order(**order), digest)
        self._hub.drive(self._units.live[order["unit"]].sessions[-1])

    def _snapshot(self) -> dict[str, Any]:
        return {
            "running": True,
            "revision": self._writer.revision,
            "problem": self._committer.problem,
            "links": self.link_urls,
            "link_problems": dict(self._hub.port_problems),
            "dashboard": self.dashboard_url,
            "free_mb": self._retention.free_bytes() // 10**6,
            "mqtt": self._publisher.state() if self._publisher else None,
            "units": self._units.describe(),
        }


def _take_lock(state: StateFolder, opened: contextlib.ExitStack) -> None:
    deadline_s = time.monotonic() + _LOCK_WAIT_S
    while time.monotonic() < deadline_s:
        with contextlib.suppress(BlockingIOError):
            return opened.enter_context(state.lock())
        time.sleep(0.05)
    raise InputError(f"{state.db}: another `strikeoff host` is running on this database")
