"""Commands from the host. Each gets one answer: its result, or one line that says why nothing changed."""

import logging
import uuid
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.typed import Table
from strikeoff_edge.link.uplink import Command, Uplink
from strikeoff_edge.unit.choices import MOUNT_KEYS, given
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.jobs import Jobs
from strikeoff_edge.unit.nudge import Nudge
from strikeoff_edge.unit.teaching import MOST_FRAMES, Teaching
from strikeoff_edge.unit.tower import Tower
from strikeoff_firmware.alarm import LONGEST_SILENCE_MS

Result = dict[str, Any]

ROLL_KEYS = ("roll", "number", "order", "customer", "lot")
LONGEST_LABEL = 200
_KEYS = {
    "silence": ("seconds",),
    "acknowledge": ("run", "id"),
    "settings": ("settings",),
    "mount": MOUNT_KEYS,
    "new_roll": ROLL_KEYS,
    "change_job": ("job", "colourway", "settings"),
    "teach": ("batch", "frames", "circumference_mm", "mm_per_pixel"),
    "nudge": ("screen", "toward"),
}

log = logging.getLogger(__name__)


def _label(asked: Table, key: str) -> str | None:
    text = asked.text(key, None)
    if text and len(text) > LONGEST_LABEL:
        raise asked.error(f"{key} is longer than {LONGEST_LABEL} characters")
    return text


class Commands:
    """Runs on the frame thread, between frames. Teach and nudge take time, so `follow_up` answers them later."""

    def __init__(self, link: Uplink, config: UnitConfig, jobs: Jobs, tower: Tower, frame_suffix: str) -> None:
        self._link, self._config, self._jobs, self._tower = link, config, jobs, tower
        self._frame_suffix = frame_suffix
        self.extra: dict[str, Callable[[dict[str, Any]], Result]] = {}  # Further commands by name: the demo's.
        self.teaching: Teaching | None = None
        self.nudge: Nudge | None = None
        self._unanswered: dict[str, Command] = {}

    def obey(self, command: Command) -> None:
        name = str(command.body.get("command"))
        self._answer(command, lambda: self._carry_out(name, command))

    def follow_up(self, delivered: bool) -> None:
        teaching, nudge = self.teaching, self.nudge
        if teaching and self._answer(self._unanswered["teach"], lambda: teaching.result(delivered)):
            self.teaching = None
        if nudge and self._answer(self._unanswered["nudge"], lambda: self._learn(nudge)):
            self.nudge = None

    def acknowledge(self, defect_id: int | None, by: str | None) -> Result:
        ids = self._tower.acknowledge(defect_id)
        if ids:
            self._jobs.running().tell("acknowledged", ids=ids, by=by)
        return {"ids": ids}

    def _answer(self, command: Command, work: Callable[[], Result | None]) -> bool:
        try:
            result = work()
        except (InputError, OSError) as error:
            log.warning("refused a command: %s", error)
            self._link.reply(command, error=str(error))
            return True
        if result is not None:
            self._link.reply(command, result)
        return result is not None

    def _carry_out(self, name: str, command: Command) -> Result | None:
        if name in self.extra:
            return self.extra[name](command.body)
        if name not in _KEYS:
            raise InputError(f"this unit has no command {name!r:.40}")
        asked = given(name, command.body, ("command", "by", *_KEYS[name]))
        by = _label(asked, "by")
        match name:
            case "silence":
                longest_s = LONGEST_SILENCE_MS / 1000
                self._tower.silence(asked.number("seconds", self._config.alarm.silence_s, low=0, high=longest_s))
                return self._tower.summary()
            case "acknowledge":
                # Numbers start again with each run, so one from an earlier run must not quiet a new fault.
                if "run" in asked and asked.text("run") != (self._jobs.run and self._jobs.run.key):
                    return {"ids": []}
                return self.acknowledge(asked.integer("id", None), by)
            case "settings":
                self._jobs.change_settings(asked.value("settings"), by)
                return {"settings": asdict(self._jobs.running().settings)}
            case "mount":
                self._jobs.change_mount({key: asked.value(key) for key in MOUNT_KEYS if key in asked}, by)
                return {"mount": self._jobs.shelf.mount}
            case "new_roll":
                run = self._jobs.running()
                run.tell("roll", cause="operator", by=by, **{key: _label(asked, key) for key in ROLL_KEYS})
                return {"run": run.key, "at_mm": run.status["length_mm"]}
            case "change_job":
                return self._change_job(asked, command, by)
            case "teach":
                self._start_teaching(asked)
            case "nudge":
                self._start_nudge(asked)
        self._unanswered[name] = command
        return None

    def _change_job(self, asked: Table, command: Command, by: str | None) -> Result:
        colourway, changes = _label(asked, "colourway"), asked.value("settings", {})
        if command.path:
            self._jobs.load(command.path, colourway, changes, by)
        else:
            self._jobs.recall(asked.text("job"), colourway, changes, by)
        self._drop_nudge("the job was changed during the nudge")
        run = self._jobs.running()
        return {"run": run.key, "job": run.job.name}

    def _start_teaching(self, asked: Table) -> None:
        if self._link.crowded:
            raise InputError("the unit's outbox has no room for teaching frames yet; let it catch up with the host")
        run = self._jobs.run
        known_scale = self._jobs.shelf.mount.get("mm_per_pixel") or self._config.camera.mm_per_pixel
        batch = asked.text("batch", uuid.uuid4().hex[:12])
        if not (batch.isascii() and batch.replace("-", "").replace("_", "").isalnum() and len(batch) <= 40):
            raise asked.error("batch may have up to 40 letters, digits, hyphens and underscores")
        teaching = Teaching(
            batch,
            self._frame_suffix,
            asked.integer("frames", None, low=1, high=MOST_FRAMES),
            asked.number("circumference_mm", run.job.circumference_mm if run else None, low=20, high=5000),
            asked.number("mm_per_pixel", known_scale or (run.job.mm_per_pixel if run else None), low=0.01, high=5),
        )
        if self.teaching:
            self._link.reply(self._unanswered["teach"], error="a later request to teach took its place")
        self.teaching = teaching

    def _start_nudge(self, asked: Table) -> None:
        toward = asked.choice("toward", ("operator", "advance"), "operator")
        nudge = Nudge(asked.integer("screen"), toward, self._jobs.running().status)
        self._drop_nudge("a later nudge took its place")
        self.nudge = nudge

    def _drop_nudge(self, cause: str) -> None:
        if self.nudge:
            self._link.reply(self._unanswered["nudge"], error=cause)
            self.nudge = None

    def _learn(self, nudge: Nudge) -> Result | None:
        learned = nudge.result(self._jobs.running().status)
        if learned is None:
            return None
        self._jobs.change_mount(learned, self._unanswered["nudge"].body.get("by"))
        return {"mount": self._jobs.shelf.mount}
