"""The unit's loop: frames in, and between frames the commands, the tower and health."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import SerialAddress, parse_link
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.unit.commands import Commands
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.jobs import Jobs
from strikeoff_edge.unit.reporter import Reporter
from strikeoff_edge.unit.run import Event
from strikeoff_edge.unit.shelf import Shelf
from strikeoff_edge.unit.source import Frame, Lost, Source
from strikeoff_edge.unit.tower import Tower

CHORES_S = 0.05
HEALTH_S = 0.5
NO_JOB: dict[str, Any] = {"state": "no_job", "length_mm": 0, "screens": []}
HOPELESS_STALL_S = 120.0  # After this the watchdog goes unfed: only a new process gets a new libcamera.

log = logging.getLogger(__name__)


class Allowance(NamedTuple):
    """What a link has room for."""

    view_s: float
    view_columns: int
    frame_suffix: str


NETWORK = Allowance(0.5, 640, ".png")
SERIAL = Allowance(10.0, 320, ".jpg")


class Unit:
    """A context manager. `about` goes into each run's first event, and into health."""

    def __init__(
        self, config: UnitConfig, source: Source, link: Uplink, spool: Path, threads: int = 1, **about: Any
    ) -> None:
        self._source, self._link, self._about = source, link, about
        self._allowance = SERIAL if config.link and isinstance(parse_link(config.link), SerialAddress) else NETWORK
        self._pressed = threading.Event()
        self._chores_s = self._health_s = self._view_s = -float("inf")
        self._camera_well_s = time.monotonic()
        self._told: tuple[Any, ...] = ()
        with ExitStack() as opened:
            self._tower = opened.enter_context(closing(Tower(config, self._pressed.set)))
            self._reporter = opened.enter_context(closing(Reporter(link, self._allowance.view_columns)))
            self.jobs = Jobs(Shelf(spool / "jobs"), self._emit, about, threads)
            opened.callback(self.jobs.end)
            self.commands = Commands(link, config, self.jobs, self._tower, self._allowance.frame_suffix)
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def run(self, stop: threading.Event, on_progress: Callable[[], None] = lambda: None) -> None:
        """Until told to stop, or the source ends. `on_progress` is called only while every part is working."""
        with closing(self._source.items()) as items:
            for item in items:
                if isinstance(item, Frame):
                    self._take(item)
                elif isinstance(item, Lost) and self.jobs.run:
                    self.jobs.run.skip(item.reason)
                del item  # A camera cannot free its buffers while a view of one is held.
                self._do_chores(on_progress)
                while not self._source.live and self._link.crowded and not stop.wait(CHORES_S):
                    self._do_chores(on_progress)
                if stop.is_set():
                    break

    def _take(self, frame: Frame) -> None:
        self.jobs.frame_shape = frame.pixels.shape[:2]
        run = self.jobs.run
        if run and not run.has_seen(frame):
            try:
                run.feed(frame)
            except InputError as error:
                if self._source.live:
                    self.jobs.give_up(error)
                else:
                    log.warning("%s", error)
                    run.skip("unreadable")
        if self.commands.teaching:
            self.commands.teaching.offer(frame, self._reporter)
        if time.monotonic() - self._view_s >= self._allowance.view_s and self._reporter.view(frame.pixels):
            self._view_s = time.monotonic()

    def _emit(self, event: Event) -> None:
        self._tower.note(event)
        self._reporter.event(event)

    def _do_chores(self, on_progress: Callable[[], None]) -> None:
        now_s = time.monotonic()
        if now_s - self._chores_s < CHORES_S:
            return
        self._chores_s = now_s
        if self._pressed.is_set():
            self._pressed.clear()
            self.commands.acknowledge(None, "button")
        for command in self._link.commands():
            self.commands.obey(command)
            self._told = ()
        self.commands.follow_up(delivered=not self._reporter.waiting() and self._link.acknowledged)
        health = self._health()
        news = (health["state"], health["alarm"]["level"], [screen["state"] for screen in health["screens"]])
        if news != self._told or now_s - self._health_s >= HEALTH_S:
            self._told, self._health_s = news, now_s
            self._link.send_health(health)
        self._link.check()
        self._tower.check()
        if health["camera"]["state"] != "stalled":
            self._camera_well_s = now_s
        if now_s - self._camera_well_s < HOPELESS_STALL_S:
            on_progress()

    def _health(self) -> dict[str, Any]:
        run, shelf = self.jobs.run, self.jobs.shelf
        health = (run.status if run else NO_JOB) | self._source.health() | self._about
        if health["camera"]["state"] == "stalled":
            health["state"] = "camera_stall"
        elif run and health["camera"]["state"] == "waiting" and run.settings.mode == "run":
            health["state"] = "no_trigger"
        # Set-up and wash never sound the horn, whatever the camera sees.
        mode = run.settings.mode if run and health["state"] != "camera_stall" else "run"
        self._tower.report(health["state"] if mode == "run" else mode, health["length_mm"])
        return health | {
            "run": run.key if run else None,
            "job": run.job.name if run else None,
            "colourway": shelf.jobs[-1].colourway if run else None,
            "problem": self.jobs.problem,
            "settings": asdict(run.settings) if run else None,
            "mount": shelf.mount,
            "aim": self._reporter.aim,
            "alarm": self._tower.summary(),
            "teaching": self.commands.teaching and self.commands.teaching.health(),
            "nudge": self.commands.nudge and self.commands.nudge.health(),
        }
