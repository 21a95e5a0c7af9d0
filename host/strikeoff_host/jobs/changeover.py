"""Changes the job of a whole range: capture on every unit, teach on the host, and only then send to all."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.shelf import name_for
from strikeoff_host import client
from strikeoff_host.jobs import standards
from strikeoff_host.jobs.designs import design_folder
from strikeoff_host.jobs.progress import BUSY, Progress
from strikeoff_host.jobs.run_worker import run_worker
from strikeoff_host.jobs.shades import Shade, compare_shades
from strikeoff_host.queries import library
from strikeoff_host.queries.filters import Row, open_scope
from strikeoff_host.state import StateFolder, file_name

# Later than this, the cloth under the cameras may not be the print that the person meant.
RESUME_WITHIN_S = 600
_RECONNECT_S = 30
_ANSWER_S = 3600  # frames and jobs are slow on a serial line

log = logging.getLogger("strikeoff.jobs")


@dataclass(eq=False)
class Changeover(Progress):
    def __post_init__(self) -> None:
        self._cancelled, self._lock = threading.Event(), threading.RLock()

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for each in self.taught.values() for warning in each["warnings"]))

    @property
    def off_shade(self) -> list[Shade]:
        return [shade for shade in self.shades if shade.delta_e > self.tolerance]

    @property
    def may_keep_standard(self) -> bool:
        return bool(self.approved and standards.still_fits(self.db, self.approved, self.request.design, self.taught))

    def start(self) -> None:
        self.note_asked()
        self._go_on()

    def resume(self) -> None:
        """After a restart of the host."""
        if self.stage in BUSY and self.asked_within(RESUME_WITHIN_S):
            self._go_on(self._await_units)
        elif self.stage in BUSY:
            self._enter("failed", "The host was restarted. Try again if this still prints")

    def retry(self, by: str) -> None:
        with self._lock:
            if self.stage != "failed":
                raise InputError("That changeover has not failed")
            self.request = self.request._replace(by=by)
            self.start()

    def decide(self, keep_standard: bool, by: str) -> None:
        """Ends the review: run against the approved standard, or approve what was just taught."""
        with self._lock:
            if self.stage != "review":
                raise InputError("That has been decided already")
            if keep_standard and not self.may_keep_standard:
                raise InputError("The approved standard was taught on another view of the cloth. Approve this one")
            self.request = self.request._replace(by=by)
            self.note_asked()
            self._begin("sending", lambda: self._choose_jobs(keep_standard), self._send)

    def cancel(self) -> None:
        with self._lock:
            if self.stage == "sending":
                raise InputError("The job is on its way to the units, and can no longer be called back")
            self._cancelled.set()
            self.discard()

    def _go_on(self, *first: Callable[[], None]) -> None:
        if self.to_send:
            self._begin("sending", *first, self._send)
        else:
            self._begin("capturing", *first, self._learn)

    def _begin(self, stage: str, *steps: Callable[[], None]) -> None:
        self._enter(stage)
        threading.Thread(target=self._take_steps, args=steps, name="changeover", daemon=True).start()

    def _enter(self, stage: str, error: str = "") -> None:
        with self._lock:
            if self._cancelled.is_set():
                raise CancelledError
            self.error, self.stage = error, stage
            self.save()

    def _take_steps(self, *steps: Callable[[], None]) -> None:
        try:
            for step in steps:
                step()
        except Exception as error:
            with self._lock:
                if self._cancelled.is_set():
                    self.discard()
                elif isinstance(error, InputError | OSError):
                    self._enter("failed", str(error))
                else:
                    log.exception("Changing the job of %s failed", self.request.range)
                    self._enter("failed", "The host's log has the cause")

    def _await_units(self) -> None:
        deadline_s = time.monotonic() + _RECONNECT_S
        while time.monotonic() < deadline_s and not self._cancelled.wait(0.1):
            units = client.snapshot(self.db)["units"]
            if all(units.get(unit, {}).get("connected") for unit in self.request.units):
                return

    def _learn(self) -> None:
        request, job_id = self.request, self.request.design["job_id"]
        shutil.rmtree(self.folder, ignore_errors=True)
        with open_scope(self.db) as scope:
            self.approved = library.approved_standard(scope, job_id, request.colourway, request.range)
            self.tolerance = library.last_settings(scope, job_id).get("delta_e", self.tolerance)
        keep_standard = bool(
            request.at_once
            and self.approved
            and standards.has_jobs(self.db, self.approved, request.design, request.units)
        )
        if not keep_standard:
            captures = self._on_every_unit(self._capture)
            self._enter("teaching")
            self.taught = self._on_every_unit(lambda unit: self._teach(unit, captures[unit]))
            if request.mode == "run" and self._needs_review():
                self._enter("review")
                return
            keep_standard = request.mode == "run" and self.may_keep_standard
        self._enter("sending")
        self._choose_jobs(keep_standard)
        self._send()

    def _capture(self, unit: str) -> Row:
        circumference_mm, batch = self.request.design["plan"]["job"]["circumference_mm"], secrets.token_hex(8)
        capture = self._command(unit, {"command": "teach", "batch": batch, "circumference_mm": circumference_mm})
        if not capture.get("mm_per_pixel"):
            raise InputError(f"{unit} has no scale yet. Give it one on its Mount page")
        return capture | {"batch": batch}

    def _teach(self, unit: str, capture: Row) -> Row:
        design = design_folder(self.db, self.request.design["folder"])
        frames = client.frames_folder(self.db, unit, capture["batch"])
        folder = StateFolder(self.db).subfolder("teaching", self.key, unit)
        camera = {key: capture.get(key) for key in ("mm_per_pixel", "frame_advance_mm")}
        task = {"plan": self.request.design["plan"], "camera": camera, "mode": self.request.mode}
        task |= {"design": str(design), "frames": str(frames), "folder": str(folder)}
        try:
            return dict(run_worker("teach", task, [design, frames, folder], self._cancelled))
        except InputError as error:
            raise InputError(f"{unit}: {error}") from error
        finally:
            shutil.rmtree(frames, ignore_errors=True)

    def _needs_review(self) -> bool:
        if self.approved:
            seen = {unit: each["swatches"] for unit, each in self.taught.items()}
            names, from_cad = self.taught[self.request.units[0]]["names"], bool(self.request.design["plan"]["screens"])
            self.shades = compare_shades(names, self.approved["shade"], seen, from_cad)
        # A fault in these frames matters only if they become the standard.
        return bool(self.request.afresh or self.off_shade or (self.warnings and not self.may_keep_standard))

    def _choose_jobs(self, keep_standard: bool) -> None:
        request = self.request
        if keep_standard and self.approved:
            folder = standards.standard_folder(self.db, self.approved["folder"])
        elif request.mode == "run":
            # Teaching again within tolerance leaves the approved shade alone, or it would creep from order to order.
            shade = self.approved["shade"] if self.approved and not self.off_shade else None
            about = {"design_id": request.design["id"], "colourway": request.colourway, "range": request.range}
            folder = standards.approve(self.db, self.folder, self.taught, shade, about, request.by)
        else:
            folder, names = self.folder, {unit: each["name"] for unit, each in self.taught.items()}
            client.submit(self.db, "note_setup", by=request.by, taught=names)
        self.to_send = str(folder.relative_to(StateFolder(self.db).path))
        self._enter("sending")

    def _send(self) -> None:
        try:
            self._on_every_unit(self._change_job)
        except InputError as error:
            changed = f". Only {', '.join(sorted(self.changed_units))} changed job" if self.changed_units else ""
            raise InputError(f"{error}{changed}") from error
        self.discard()
        self.stage = "done"

    def _change_job(self, unit: str) -> None:
        if unit in self.changed_units:
            return
        request = self.request
        file = StateFolder(self.db).path / str(self.to_send) / file_name(unit) / "taught.job"
        with open_scope(self.db) as scope:
            settings = library.last_settings(scope, request.design["job_id"], request.range, unit)
            stations = list(request.stations or settings.get("stations", ()))
            if not (screens := len(request.design["plan"]["screens"])):
                stations = library.stations_of_colours(scope, name_for(file))
        settings |= {"mode": request.mode, "stations": stations if screens in (0, len(stations)) else []}
        self._command(unit, {"command": "change_job", "colourway": request.colourway, "settings": settings}, file)
        self.changed_units.append(unit)
        self._enter("sending")

    def _command(self, unit: str, command: Row, file: Path | None = None) -> Row:
        return client.send_command(self.db, unit, command | {"by": self.request.by}, file, _ANSWER_S, self._cancelled)

    def _on_every_unit(self, step: Callable[[str], Any]) -> dict[str, Any]:
        with ThreadPoolExecutor(len(self.request.units), "changeover") as pool:
            return dict(zip(self.request.units, pool.map(step, self.request.units), strict=True))
