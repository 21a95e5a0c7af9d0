"""Changes the job of a whole range: capture on every unit, teach on the host, and only then send to all."""

import logging
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from strikeoff_edge.errors import InputError
from strikeoff_edge.settings import Settings
from strikeoff_edge.unit.shelf import name_for
from strikeoff_host import client
from strikeoff_host.jobs import standards
from strikeoff_host.jobs.designs import design_folder
from strikeoff_host.jobs.shades import Shade, compare_shades
from strikeoff_host.jobs.working import Cancelled, work
from strikeoff_host.queries import library
from strikeoff_host.queries.filters import Row, Scope, read_scope
from strikeoff_host.state import StateFolder, file_name
from strikeoff_host.store.database import open_for_reading

BUSY = ("capturing", "teaching", "sending")
_POLL_S = 0.1

log = logging.getLogger("strikeoff.jobs")


class Order(NamedTuple):
    """What a person asked for. In mode "setup" the cloth need not be good, and nothing is approved."""

    range: str
    units: tuple[str, ...]
    design: Row
    colourway: str
    mode: Literal["setup", "run"]
    by: str
    stations: tuple[int, ...] | None = None  # None: as this design last ran
    afresh: bool = False  # Ask before running, even if the approved standard would do.
    at_once: bool = False  # If these units have an approved standard, run against it with no teaching.


class Changeover:
    """`stage` goes capturing, teaching, perhaps review, sending, and ends as done or failed."""

    def __init__(self, db: Path, order: Order) -> None:
        self.order, self.key = order, secrets.token_hex(8)
        self.stage, self.error = "capturing", ""
        self.taught: dict[str, Row] = {}
        self.approved: Row | None = None  # The colourway's standard before this changeover.
        self.shades: list[Shade] = []
        self.tolerance = Settings.delta_e
        self._db, self._cancelled, self._lock = db, threading.Event(), threading.Lock()
        self._folder = StateFolder(db).subfolder("teaching", order.range, self.key)
        self._files: dict[str, Path] = {}
        self._changed: set[str] = set()
        # What a cancelled changeover or a restart left behind.
        for stale in set(self._folder.parent.iterdir()) - {self._folder}:
            shutil.rmtree(stale, ignore_errors=True)

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(warning for each in self.taught.values() for warning in each["warnings"]))

    @property
    def off_shade(self) -> list[Shade]:
        return [shade for shade in self.shades if shade.delta_e > self.tolerance]

    @property
    def may_keep_standard(self) -> bool:
        return bool(self.approved and standards.still_fits(self._db, self.approved, self.order.design, self.taught))

    @property
    def may_resend(self) -> bool:
        return self.stage == "failed" and bool(self._files)

    def unit_folder(self, unit: str) -> Path:
        return self._folder / file_name(unit)

    def start(self) -> None:
        self._go("capturing", self._learn)

    def decide(self, keep_standard: bool, by: str) -> None:
        """Ends the review: run against the approved standard, or approve what was just taught."""
        with self._lock:
            if self.stage != "review":
                raise InputError("That has been decided already")
            if keep_standard and not self.may_keep_standard:
                raise InputError("The approved standard was taught on another view of the cloth. Approve this one")
            self.order = self.order._replace(by=by)
            self._go("sending", lambda: self._run(keep_standard))

    def resend(self) -> None:
        with self._lock:
            if not self.may_resend:
                raise InputError("There is no taught job waiting to be sent")
            self._go("sending", self._send)

    def cancel(self) -> None:
        with self._lock:
            if self.stage == "sending":
                raise InputError("The job is on its way to the units, and can no longer be called back")
            self._cancelled.set()

    def _go(self, stage: str, step: Callable[[], None]) -> None:
        self.stage, self.error = stage, ""
        threading.Thread(target=self._guarded, args=(step,), name="changeover", daemon=True).start()

    def _guarded(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Cancelled:
            shutil.rmtree(self._folder, ignore_errors=True)
        except (InputError, OSError) as error:
            self.error, self.stage = str(error), "failed"
        except Exception:
            log.exception("Changing the job of %s failed", self.order.range)
            self.error, self.stage = "The host's log has the cause", "failed"

    def _learn(self) -> None:
        order = self.order
        with self._scope() as scope:
            self.approved = library.approved_standard(scope, order.design["job_id"], order.colourway, order.range)
            self.tolerance = library.last_settings(scope, order.design["job_id"]).get("delta_e", self.tolerance)
        if order.at_once and self.approved and standards.has_jobs(self._db, self.approved, order.design, order.units):
            self._move_on("sending")
            self._run(keep_standard=True)
            return
        captures = self._on_every_unit(self._capture)
        self._move_on("teaching")
        self.taught = self._on_every_unit(lambda unit: self._teach(unit, captures[unit]))
        settled = self.order.mode == "setup" or self._check_shade()
        self._move_on("sending" if settled else "review")
        if settled:
            self._run(order.mode == "run" and self.may_keep_standard)

    def _move_on(self, stage: str) -> None:
        with self._lock:
            if self._cancelled.is_set():
                raise Cancelled
            self.stage = stage

    def _capture(self, unit: str) -> Row:
        circumference_mm = self.order.design["plan"]["job"]["circumference_mm"]
        capture = self._command(unit, {"command": "teach", "batch": self.key, "circumference_mm": circumference_mm})
        if not capture.get("mm_per_pixel"):
            raise InputError(f"{unit} has no scale yet. Give it one on its Mount page")
        return capture

    def _teach(self, unit: str, capture: Row) -> Row:
        design, folder = design_folder(self._db, self.order.design["folder"]), self.unit_folder(unit)
        frames = client.frames_folder(self._db, unit, self.key)
        folder.mkdir()
        camera = {key: capture.get(key) for key in ("mm_per_pixel", "frame_advance_mm")}
        request = {"plan": self.order.design["plan"], "camera": camera, "mode": self.order.mode}
        request |= {"design": str(design), "frames": str(frames), "folder": str(folder)}
        try:
            return dict(work("teach", request, [design, frames, folder], self._cancelled))
        except InputError as error:
            raise InputError(f"{unit}: {error}") from error
        finally:
            shutil.rmtree(frames, ignore_errors=True)

    def _check_shade(self) -> bool:
        """Whether the range may run without a person's second look."""
        order = self.order
        if self.approved:
            seen = {unit: each["swatches"] for unit, each in self.taught.items()}
            names, from_cad = self.taught[order.units[0]]["names"], bool(order.design["plan"]["screens"])
            self.shades = compare_shades(names, self.approved["shade"], seen, from_cad)
        # A fault in these frames matters only if they become the standard.
        return not (order.afresh or self.off_shade or (self.warnings and not self.may_keep_standard))

    def _run(self, keep_standard: bool) -> None:
        order = self.order
        if keep_standard and self.approved:
            folder = standards.standard_folder(self._db, self.approved["folder"])
        elif order.mode == "run":
            # Teaching again within tolerance leaves the approved shade alone, or it would creep from order to order.
            shade = self.approved["shade"] if self.approved and not self.off_shade else None
            about = {"design_id": order.design["id"], "colourway": order.colourway, "range": order.range}
            folder = standards.approve(self._db, self._folder, self.taught, shade, about, order.by)
        else:
            folder = self._folder
            client.submit(self._db, "note_setup", by=order.by, taught={u: t["name"] for u, t in self.taught.items()})
        self._files = {unit: folder / file_name(unit) / "taught.job" for unit in order.units}
        self._send()

    def _send(self) -> None:
        try:
            self._on_every_unit(self._change_job)
        except InputError as error:
            changed = f". Only {', '.join(sorted(self._changed))} changed job" if self._changed else ""
            raise InputError(f"{error}{changed}") from error
        shutil.rmtree(self._folder, ignore_errors=True)
        self.stage = "done"

    def _change_job(self, unit: str) -> Row:
        if unit in self._changed:
            return {}
        order = self.order
        with self._scope() as scope:
            settings = library.last_settings(scope, order.design["job_id"], order.range, unit)
            stations = list(order.stations or settings.get("stations", ()))
            if not (screens := len(order.design["plan"]["screens"])):
                stations = library.stations_of_colours(scope, name_for(self._files[unit]))
        settings |= {"mode": order.mode, "stations": stations if screens in (0, len(stations)) else []}
        command = {"command": "change_job", "colourway": order.colourway, "settings": settings}
        result = self._command(unit, command, self._files[unit])
        self._changed.add(unit)
        return result

    def _command(self, unit: str, command: Row, file: Path | None = None) -> Row:
        ticket = client.start_command(self._db, unit, command | {"by": self.order.by}, file)
        while (outcome := client.outcome(self._db, ticket))["state"] not in ("done", "failed"):
            if self._cancelled.is_set():
                raise Cancelled
            time.sleep(_POLL_S)
        if outcome["error"]:
            raise InputError(outcome["error"])
        return outcome["result"] or {}

    def _on_every_unit(self, step: Callable[[str], Any]) -> dict[str, Any]:
        with ThreadPoolExecutor(len(self.order.units), "changeover") as pool:
            return dict(zip(self.order.units, pool.map(step, self.order.units), strict=True))

    @contextmanager
    def _scope(self) -> Iterator[Scope]:
        with closing(open_for_reading(self._db)) as connection:
            yield read_scope(connection, {})
