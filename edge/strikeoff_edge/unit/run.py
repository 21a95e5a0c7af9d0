"""One run: one job inspected without a break, told as events."""

import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Any

from strikeoff_edge.inspection.inspector import Inspector
from strikeoff_edge.job import Job
from strikeoff_edge.settings import Settings
from strikeoff_edge.unit.source import Frame

Event = dict[str, Any]

PROGRESS_S = 5.0
STEP_VIEWS = 0.5
LONGEST_PAUSE_S = 0.2  # Keeps the tracked speed fresh on slow or stopped cloth.


class Run:
    def __init__(self, job: Job, settings: Settings, emit: Callable[[Event], None], threads: int = 1) -> None:
        self.job, self.settings = job, settings
        self.key = uuid.uuid4().hex[:16]
        self._inspector = Inspector(job, settings, threads, most_listed=0)
        self._emit = emit
        self.status = self._inspector.status()
        self._fed_s: float | None = None
        self._fed_mm: float | None = None
        self._progress_s, self._progress_mm = time.monotonic(), 0.0

    def begin(self, **about: Any) -> None:
        screens = [{key: row[key] for key in ("screen", "station", "name", "swatch")} for row in self.status["screens"]]
        self.tell(
            "run",
            job=self.job.name,
            circumference_mm=self.job.circumference_mm,
            width_mm=self.status["width_mm"],
            screens=screens,
            settings=asdict(self.settings),
            **about,
        )

    def tell(self, kind: str, **fields: Any) -> None:
        """Emits an event of the unit's own, by default at the cloth now in view."""
        self._emit({"type": kind, "run": self.key, "at_mm": self.status["length_mm"]} | fields)

    def has_seen(self, frame: Frame) -> bool:
        """Whether a live frame shows so little fresh cloth that a later one will do."""
        if frame.time_s is None or self._fed_s is None or frame.time_s - self._fed_s >= LONGEST_PAUSE_S:
            return False
        if frame.travel_mm is not None and self._fed_mm is not None:
            moved_mm = frame.travel_mm - self._fed_mm
        elif self.status["state"] in ("inspecting", "stopped") and self.status["speed_m_min"] is not None:
            moved_mm = self.status["speed_m_min"] * 1000 / 60 * (frame.time_s - self._fed_s)
        else:
            return False
        return moved_mm < STEP_VIEWS * min(self.job.frame_shape) * self.job.mm_per_pixel

    def feed(self, frame: Frame) -> None:
        self._fed_s, self._fed_mm = frame.time_s, frame.travel_mm
        self._pass_on(self._inspector.feed(frame.pixels, frame.time_s, frame.travel_mm))
        # A stopped range writes nothing, which spares the SD card.
        if time.monotonic() - self._progress_s >= PROGRESS_S and self.status["length_mm"] != self._progress_mm:
            self._progress_s, self._progress_mm = time.monotonic(), self.status["length_mm"]
            self._tell_counters("progress")

    def skip(self, reason: str) -> None:
        self._pass_on(self._inspector.skip(reason))

    def configure(self, settings: Settings) -> None:
        self._pass_on(self._inspector.configure(settings))
        self.settings = settings

    def end(self) -> None:
        self._pass_on(self._inspector.close())
        self._tell_counters("run_end")

    def _tell_counters(self, kind: str) -> None:
        self.tell(kind, length_mm=self.status["length_mm"], inspected_mm=self.status["inspected_mm"])

    def _pass_on(self, events: Iterable[Event]) -> None:
        self.status = self._inspector.status()
        for event in events:
            self._emit(event | {"run": self.key})
