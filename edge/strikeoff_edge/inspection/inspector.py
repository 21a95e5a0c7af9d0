"""The one way that frames go, live or recorded: register, one fused pass, evidence, diagnosis, events."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from strikeoff_edge.bands.web import WebBands
from strikeoff_edge.inspection.blots import BlotFinder
from strikeoff_edge.inspection.coverage import Coverage
from strikeoff_edge.inspection.evidence import job_facts, screen_readings
from strikeoff_edge.inspection.follow import Follower
from strikeoff_edge.inspection.marks import common_causes, describe_marks
from strikeoff_edge.inspection.newcomer import find_newcomer
from strikeoff_edge.inspection.noise import NoiseGuard
from strikeoff_edge.inspection.report import Report, screen_status
from strikeoff_edge.inspection.residual import Residual
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.inspection.travel import Odometer
from strikeoff_edge.inspection.witness import witness
from strikeoff_edge.job import Job
from strikeoff_edge.settings import Settings
from strikeoff_firmware.diagnosis.diagnose import Diagnosis
from strikeoff_kernels.scan import Scan
from strikeoff_kernels.view import View

Event = dict[str, Any]

# A frame is passed over while less than this share of it is new, unless the web has stopped.
LEAST_NEW_SHARE = 0.35


class Inspector:
    """Inspects one run. `on_evidence` is given each frame's evidence, for recording.

    The report lists the latest `most_listed` of each thing; a unit that sends its events on needs none.
    """

    def __init__(
        self,
        job: Job,
        settings: Settings | None = None,
        threads: int = 1,
        on_evidence: Callable[[Event], None] | None = None,
        most_listed: int = 10_000,
    ) -> None:
        self.settings, self._on_evidence, self._threads = settings or job.settings, on_evidence, threads
        self._rows, self._odometer = job.mount.shape[0], Odometer(job)
        self._take_job(job)
        self._bands = WebBands(job.circumference_mm, job.period[1] * job.pixel_mm[1])
        self._diagnosis = Diagnosis(job_facts(job), asdict(self.settings), self._witness)
        self._coverage, self._report = Coverage(), Report(most_listed)
        self._frames, self._state, self._interrupted = 0, "searching", False
        self._inspected_top: float | None = None
        self._in_hand: tuple[View, Event] | None = None
        self.configure(self.settings)

    def configure(self, settings: Settings) -> list[Event]:
        """Takes other tolerances, masks or stations at once. Leaving run mode closes the open defects."""
        settings.check(len(self.job.screen_names))
        events = self._diagnosis.close(self._length_um) if settings.mode != "run" else []
        self.settings = settings
        self._tracker.mask(settings.masks_mm)
        self._diagnosis.configure(asdict(settings))
        return self._report.note(events)

    def feed(self, frame: np.ndarray, time_s: float | None = None, travel_mm: float | None = None) -> list[Event]:
        """Takes a uint8 frame of rows x columns x RGB, and returns the events that it raises.

        `time_s` is on any steady clock, and `travel_mm` is an encoder's running total.
        """
        view = self._tracker.view(frame)
        self._frames += 1
        self._odometer.step(time_s, travel_mm)
        return self._report.note(self._miss("wash") if self.settings.mode == "wash" else self._follow(view, time_s))

    def skip(self, reason: str = "dropped") -> list[Event]:
        """Stands for a frame that was lost."""
        self._odometer.lose_frame()
        self._follower.lock.release()
        return self._report.note(self._miss(reason))

    def status(self) -> Event:
        speed = self._odometer.speed
        return {
            "state": self._state,
            "frames": self._frames,
            "length_mm": round(self._coverage.length_mm, 1),
            "inspected_mm": round(self._coverage.inspected_mm, 1),
            "width_mm": round(self.job.mount.shape[1] * self.job.pixel_mm[0], 1),
            "speed_m_min": None if speed is None else round(speed * self.job.mm_per_pixel * 0.06, 1),
            "screens": screen_status(self._watch, self._diagnosis, self.settings),
        }

    def close(self) -> list[Event]:
        """Ends the run: closes what is open, and records the last stretch if it was not inspected."""
        if self._interrupted:
            self._diagnosis.marks.forget_waiting()
        events = self._coverage.flush(self._coverage.length_mm) + self._diagnosis.close(self._length_um)
        return self._report.note(events + self._bands.close())

    def finish(self) -> Event:
        """Closes the run and returns its report."""
        self.close()
        lengths = {
            "length_mm": round(self._coverage.length_mm, 1),
            "inspected_mm": round(self._coverage.inspected_mm, 1),
        }
        return {"frames": self._frames, **lengths, "interval_mm": self._bands.interval_mm, **self._report.lists()}

    def _take_job(self, job: Job) -> None:
        self.job, self._follower = job, Follower(job, self._odometer)
        self._reference, self._tracker, self._watch = (
            self._follower.reference,
            self._follower.tracker,
            self._follower.watch,
        )
        self._tracker.mask(self.settings.masks_mm)
        self._noise = NoiseGuard(self._reference)
        self._finder, self._residual = BlotFinder(self._reference, self._threads), Residual(self._reference)

    def _welcome_newcomers(self, view: View) -> None:
        """Takes up a screen that was not printing when the job was taught."""
        for screen in [] if self._watch.moved else self.job.untaught_screens:
            if found := find_newcomer(view, self._reference, screen):
                stencils, left = self._reference.stencils, self._tracker.locator.left
                stencils[screen] = Stencil(found[1])
                self._take_job(found[0])
                self._tracker.locator.left = left
                for each, stencil in enumerate(stencils):
                    if stencil != Stencil():
                        self._watch.set_stencil(each, stencil)
                return

    @property
    def _length_um(self) -> int:
        return round(1000 * self._coverage.length_mm)

    def _span_mm(self) -> tuple[float, float]:
        top = self._odometer.top
        return top * self.job.mm_per_pixel, (top + self._rows) * self.job.mm_per_pixel

    def _miss(self, reason: str) -> list[Event]:
        self._state = reason if reason in ("blank", "dark", "blurred", "wash") else "searching"
        self._interrupted = self._interrupted or reason in ("blank", "lost_lock")
        before_um = self._length_um
        events = self._coverage.missed(*self._span_mm(), "setup" if self.settings.mode == "setup" else reason)
        if reason == "lost_lock":
            events += self._diagnosis.lost(self._length_um, self._length_um - before_um)
        return events

    def _follow(self, view: View, time_s: float | None) -> list[Event]:
        origin_row = self._follower.follow(view, self._is_old)
        if isinstance(origin_row, str):
            return self._miss(origin_row)
        return [] if origin_row is None else self._inspect(view, (self.job.mount.left, origin_row), time_s)

    def _is_old(self, top: float) -> bool:
        """Whether a frame at this distance shows too little that is new."""
        cell = self._tracker.locator.cell[1]
        stopped = self._inspected_top is not None and abs(top - self._odometer.found_top) < cell / 2
        new = self._rows if self._inspected_top is None else top - self._inspected_top
        old = new < (cell if stopped else LEAST_NEW_SHARE * self._rows)
        if old and self.settings.mode == "run":
            self._state = "stopped" if stopped else "inspecting"
        return old

    def _inspect(self, view: View, origin: tuple[float, float], time_s: float | None) -> list[Event]:
        """`origin` is the exemplar point at no distance along, and at the view's usual left edge."""
        self._inspected_top = self._odometer.top
        if self.settings.mode == "setup":
            self._welcome_newcomers(view)
            events = self._miss("setup")
            self._state = "setup"
            return events
        self._state, resumed, self._interrupted = "inspecting", self._interrupted, False
        from_mm, to_mm = self._span_mm()
        if self._noise.follow_compression(view):
            self._watch.forget_inks()
        scan = self._noise.scan(view, partial(self._finder.scan, view), self._watch.troubled)
        blots, awaited = self._finder.blots(view, scan, self._noise.slack), self._diagnosis.marks.awaits
        marks = describe_marks(view, self._reference, blots, origin, awaited, bool(self._watch.restless))
        self._watch.prompted = common_causes(marks)
        skew, bow = self._tracker.skew_and_bow()
        evidence: Event = {
            "from_um": round(1000 * from_mm),
            "to_um": round(1000 * to_mm),
            "sure": self._odometer.was_sure,
            "resumed": resumed,
            "screens": screen_readings(self._watch, self.settings.delta_e),
            "restless": sorted(self._watch.restless),
            "moved": sorted(self._watch.moved),
            "repasted": sorted(self._watch.repasted),
            "noisy": self._noise.noisy,
            "skew": skew,
            "bow": bow,
            "marks": [mark for mark in marks if not mark.get("hairline")],
        }
        self._in_hand = (view, evidence)
        events = self._coverage.inspected(from_mm, to_mm) + self._diagnosis.feed(evidence)
        self._in_hand = None
        if self._on_evidence:
            self._on_evidence(evidence)
        return events + self._feed_bands(view, scan, evidence, origin[1], time_s)

    def _witness(self, screen: int) -> Event:
        assert self._in_hand is not None
        view, evidence = self._in_hand
        found: Event = evidence.setdefault("witness", {}).setdefault(
            str(screen), witness(view, self._reference, screen)
        )
        return found

    def _feed_bands(
        self, view: View, scan: Scan, evidence: Event, origin_row: float, time_s: float | None
    ) -> list[Event]:
        if self._watch.moved or self._watch.repasted or scan.overflow:
            return []
        residual, weight = self._residual.of(self._finder.scan_levels(view) if self._reference.compressed else scan)
        step_mm = self._residual.step_mm
        start_mm = (scan.first_row - origin_row) * self.job.mm_per_pixel + step_mm / 2
        for mark in evidence["marks"]:
            if mark.get("cause") == "seam":
                along_mm = start_mm + step_mm * np.arange(len(weight))
                weight[np.abs(along_mm - mark["at_um"] / 1000) < mark["length_um"] / 2000 + 5] = 0
        return self._bands.feed(start_mm, step_mm, residual, weight, time_s)
