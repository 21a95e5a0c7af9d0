"""A real unit over a small simulated range, with mock pins, linked to a real host."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

from link.processes import eventually, live, rows
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.sources.simulator import small_range
from strikeoff_edge.unit.config import AlarmConfig, UnitConfig
from strikeoff_edge.unit.runner import Unit
from strikeoff_edge.unit.source import Frame, Lost
from strikeoff_host import client

PINS = {"green": 17, "amber": 27, "red": 22, "horn": 23, "stop": 24, "button": 25}


class Mounted:
    """It is also the unit's source. `on_range` changes the range between two frames."""

    live = True

    def __init__(self, db, url, pins):
        self.db, self.url, self.pins, self.spool = db, url, pins, db.parent / "spool"
        self.line, self.stalled, self.turning = small_range(), False, threading.Event()
        self._lock, self._stop, self._running, self.progress = threading.Lock(), threading.Event(), None, 0
        self.turning.set()

    def items(self):
        while True:
            time.sleep(0.01)
            self.turning.wait()
            if self.stalled:
                yield Lost("camera_stall")
                continue
            with self._lock:
                time_s, travel_mm = self.line.time_s, self.line.position_mm
                frame = Frame(self.line.frame(), time_s, travel_mm)
            yield frame

    def health(self):
        return {"camera": {"state": "stalled" if self.stalled else "ok"}}

    def on_range(self, change):
        with self._lock:
            return change(self.line)

    def start(self, job=None, **alarm):
        self._stop.clear()
        started, self._pool = threading.Event(), ThreadPoolExecutor(1)
        self._running = self._pool.submit(self._run, job, UnitConfig(pins=PINS, alarm=AlarmConfig(**alarm)), started)
        self.until(started.is_set)
        return self

    def _run(self, job, config, started):
        with Uplink(self.url, "unit", self.spool) as link:
            with Unit(config, self, link, self.spool) as unit:
                unit.jobs.load(job) if job else unit.jobs.resume()
                eventually(lambda: link.connected or not self.url.startswith("tcp:"))
                started.set()
                unit.run(self._stop, self._count_progress)
            link.wait_acknowledged(30 if link.connected else 0)

    def _count_progress(self):
        self.progress += 1

    def stop(self):
        self._stop.set()
        self.turning.set()
        if self._running:
            self._pool.shutdown()
            self._running.result()

    def until(self, find):
        return eventually(lambda: self._running.result() if self._running.done() else find(), timeout_s=30)

    def told(self):
        """Its health, as the host has it."""
        return live(self.db).get("health") or {}

    def send(self, command, file=None, **arguments):
        return client.send_command(self.db, "unit", {"command": command, **arguments}, file, timeout_s=60)

    def rows(self, query):
        return self.until(lambda: rows(self.db, query))

    def on(self, output):
        return bool(self.pins(PINS[output]).state)
