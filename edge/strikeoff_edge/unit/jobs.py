"""The unit's job, settings and mount, and the run that follows from them. A change happens whole or not at all."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.job import Job, load_job
from strikeoff_edge.settings import Settings
from strikeoff_edge.unit.choices import changed_mount, changed_settings, on_mount
from strikeoff_edge.unit.run import Event, Run
from strikeoff_edge.unit.shelf import Shelf, Shelved, name_for

log = logging.getLogger(__name__)


class Jobs:
    def __init__(self, shelf: Shelf, emit: Callable[[Event], None], about: dict[str, Any], threads: int = 1) -> None:
        """`about` goes into the first event of every run."""
        self.shelf, self._emit, self._about, self._threads = shelf, emit, about, threads
        self.run: Run | None = None
        self.problem: str | None = None  # Why the job that should be running is not.
        self.frame_shape: tuple[int, ...] | None = None
        self._last_seam: tuple[str, int] = ("", -1)

    def resume(self) -> None:
        """Takes up the job that was running before a restart. Without it the unit must still be reachable."""
        if self.shelf.jobs:
            try:
                self._start(load_job(self.shelf.path(self.shelf.jobs[-1])), self.shelf.jobs[-1], {})
            except (InputError, OSError) as error:
                self.give_up(error)

    def give_up(self, error: Exception) -> None:
        log.error("not inspecting: %s", error)
        self.end()
        self.problem = str(error)

    def load(self, path: Path, colourway: str | None = None, changes: Any = None, by: str | None = None) -> None:
        job = load_job(path)
        self._start(job, Shelved(job.name, colourway, name_for(path), {}), changes or {}, by, path)

    def recall(self, name: str, colourway: str | None, changes: Any, by: str | None) -> None:
        shelved = self.shelf.find(name, colourway)
        # Tolerances and masks stay with a job. The mode in which it was left does not.
        shelved = replace(shelved, settings=shelved.settings | {"mode": "run"})
        self._start(load_job(self.shelf.path(shelved)), shelved, changes, by)

    def change_settings(self, changes: Any, by: str | None) -> None:
        run = self.running()
        settings = changed_settings(run.settings, changes, len(run.job.screen_names))
        self.shelf.use(replace(self.shelf.jobs[-1], settings=asdict(settings)))
        self._configure(run, settings, by)

    def change_mount(self, changes: Any, by: str | None) -> None:
        self.shelf.keep_mount(changed_mount(self.shelf.mount, changes))
        if self.run:
            self._configure(self.run, self.run.settings, by)

    def running(self) -> Run:
        if self.run is None:
            raise InputError("this unit has no job yet; teach one first")
        return self.run

    def end(self) -> None:
        run, self.run = self.run, None
        if run:
            run.end()

    def _configure(self, run: Run, settings: Settings, by: str | None) -> None:
        run.configure(on_mount(settings, self.shelf.mount))
        run.tell("settings", settings=asdict(run.settings), mount=self.shelf.mount, by=by)

    def _start(self, job: Job, shelved: Shelved, changes: Any, by: str | None = None, file: Path | None = None) -> None:
        if self.frame_shape not in (None, tuple(job.frame_shape)):
            taught, seen = (f"{shape[1]} x {shape[0]}" for shape in (job.frame_shape, self.frame_shape) if shape)
            raise InputError(f"{job.name} was taught on {taught} frames and this camera gives {seen}; teach it here")
        screens = len(job.screen_names)
        settings = changed_settings(changed_settings(job.settings, shelved.settings, screens), changes, screens)
        run = Run(job, on_mount(settings, self.shelf.mount), self._pass_on, self._threads)
        self.shelf.use(replace(shelved, settings=asdict(settings)), file)
        # Nothing above has touched the run in progress, and nothing below can be refused.
        self.end()
        self.run, self.problem = run, None
        run.begin(colourway=shelved.colourway, taught=shelved.file, mount=self.shelf.mount, by=by, **self._about)
        log.info("inspecting %s", job.name)

    def _pass_on(self, event: Event) -> None:
        seam = event["type"] == "defect" and event["kind"] == "seam" and event["state"] in ("raised", "updated")
        self._emit(event)
        if seam and self.run and self.shelf.mount.get("roll_at_seam"):
            run_key, number = self._last_seam
            if run_key != event["run"] or event["id"] > number:
                self._last_seam = (event["run"], event["id"])
                self.run.tell("roll", at_mm=event["start_mm"], cause="seam")
