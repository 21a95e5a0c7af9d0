"""The demo's buttons, and the mishaps that come and go while nobody presses them."""

import random
from itertools import cycle
from pathlib import Path
from typing import Any

from strikeoff_edge.files.typed import Table
from strikeoff_edge.sources.simulator import Fault
from strikeoff_edge.unit.choices import given
from strikeoff_host.demo.mill import Mill

# Each button's label, and the screen that it spoils unless another is named.
FAULTS = {
    "misfit": ("Misfit", 3),
    "stick_in": ("Stick-in", 6),
    "off_shade": ("Off shade", 5),
    "streak": ("Streak", 6),
    "missing": ("Paste runs out", 2),
    "screen_damage": ("Damaged screen", 1),
    "scabby": ("Scabby print", 4),
    "smear": ("Smear", 1),
    "scrimp": ("Scrimp", None),
    "stain": ("Stain", None),
    "seam": ("Seam", None),
    "bands": ("Roller bands", None),
    "lens_lint": ("Lint on the lens", None),
}
COLOURWAYS = ("Sky", "Colourway 2", "Colourway 3")
ACTIONS = ("cause", "cure", "cure_all", "auto", "adjust", "lift", "colourway", "scatter", "run")
FIRST_FAULT_S, FAULT_S, SOUND_S, PAUSE_S = 2, 16, 8, 60
SCATTER_MM = 4.0
_KEYS = ("command", "by", "action", "key", "screen", "on", "across_mm", "along_mm", "lifted", "name")
_FORGOTTEN_AFTER_MM = 2000


class Controls:
    """Times are the range's own, so that a slow computer shows the same story."""

    def __init__(self, mill: Mill, job_file: Path, auto: bool) -> None:
        self._mill, self._line, self._job_file = mill, mill.line, job_file
        self._screens = range(1, len(mill.line.design.screen_names) + 1)
        self._faults: dict[str, Fault] = {}
        self._lifted: dict[int, Fault] = {}
        self._moved_mm = dict.fromkeys(self._screens, (0.0, 0.0))
        self._colourway = COLOURWAYS[0]
        self._random = random.Random(0)
        self._auto, self._story = auto, cycle(FAULTS)
        self._turn_s = self._line.time_s + FIRST_FAULT_S
        self._describe()

    def state(self) -> dict[str, Any]:
        return self._state

    def step(self) -> None:
        """Call before each frame."""
        with self._mill.lock:
            if not self._auto or self._line.time_s < self._turn_s:
                return
            if self._faults:
                self._cure(*self._faults)
            else:
                self._cause(next(self._story))
            self._turn_s = self._line.time_s + (FAULT_S if self._faults else SOUND_S)
            # The simulator looks through every fault for each frame, and a demo may run for days.
            long_gone_mm = self._line.position_mm - _FORGOTTEN_AFTER_MM
            self._line.faults[:] = [fault for fault in self._line.faults if fault.span_mm[1] > long_gone_mm]
            self._describe()

    def press(self, command: dict[str, Any]) -> dict[str, Any]:
        asked = given("demo", command, _KEYS)
        action = asked.choice("action", ACTIONS)
        with self._mill.lock:
            self._act(action, asked)
            if action in ("cause", "cure", "cure_all"):
                self._turn_s = self._line.time_s + PAUSE_S
            else:
                # Someone is working the range, and a mishap would only confuse them.
                self._auto = action == "auto" and asked.flag("on", True)
                self._turn_s = self._line.time_s + FIRST_FAULT_S
            self._describe()
        return self._state

    def _act(self, action: str, asked: Table) -> None:
        screen = asked.integer("screen", low=1, high=len(self._screens)) if "screen" in asked else None
        if screen is None and action in ("adjust", "lift"):
            raise asked.error("screen is missing")
        match action:
            case "cause":
                self._cause(asked.choice("key", list(FAULTS)), screen)
            case "cure":
                self._cure(asked.choice("key", list(FAULTS)))
            case "cure_all":
                self._cure(*self._faults)
                for each in self._screens:
                    self._lift(each, False)
                    self._move(each, *(-moved_mm for moved_mm in self._moved_mm[each]))
            case "adjust" if screen:
                self._move(screen, *(asked.number(key, 0.0, low=-20, high=20) for key in ("across_mm", "along_mm")))
            case "lift" if screen:
                self._lift(screen, asked.flag("lifted", True))
            case "scatter":
                for each in self._screens:
                    moves_mm = (self._random.uniform(-SCATTER_MM, SCATTER_MM) - now for now in self._moved_mm[each])
                    self._move(each, *moves_mm)
            case "colourway":
                self._colourway = asked.choice("name", COLOURWAYS)
                number, design = COLOURWAYS.index(self._colourway), self._line.design
                self._line.change_colourway(design.recoloured(number) if number else design)
            case "run":
                self._line.speed_m_min = self._mill.speed_m_min if asked.flag("on", True) else 0

    def _cause(self, kind: str, screen: int | None = None) -> None:
        self._cure(kind)
        fault = self._line.start(kind, screen or FAULTS[kind][1])
        if fault.end_mm is None:
            self._faults[kind] = fault

    def _cure(self, *kinds: str) -> None:
        for kind in kinds:
            if kind in self._faults:
                self._line.put_right(self._faults.pop(kind))

    def _lift(self, screen: int, lifted: bool) -> None:
        if lifted and screen not in self._lifted:
            self._lifted[screen] = self._line.start("missing", screen)
        elif not lifted and screen in self._lifted:
            self._line.put_right(self._lifted.pop(screen))

    def _move(self, screen: int, across_mm: float, along_mm: float) -> None:
        if across_mm or along_mm:
            self._line.adjust(screen, across_mm, along_mm)
            self._moved_mm[screen] = (self._moved_mm[screen][0] + across_mm, self._moved_mm[screen][1] + along_mm)

    def _describe(self) -> None:
        """Made ahead, so that no unit waits for the lock while a frame is drawn."""
        self._state = {
            "auto": self._auto,
            "running": self._line.speed_m_min > 0,
            "faults": [
                {
                    "key": kind,
                    "label": label,
                    "active": kind in self._faults,
                    "screen": self._faults[kind].screen if kind in self._faults else screen,
                }
                for kind, (label, screen) in FAULTS.items()
            ],
            "screens": [
                {"screen": screen, "name": name, "lifted": screen in self._lifted}
                for screen, name in enumerate(self._line.design.screen_names, 1)
            ],
            "colourways": list(COLOURWAYS),
            "colourway": self._colourway,
            "job_file": str(self._job_file),
        }
