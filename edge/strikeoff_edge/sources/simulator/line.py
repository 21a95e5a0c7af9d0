"""The running range: frames come off it while faults start and are put right."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from strikeoff_edge.sources.simulator.artwork import Design
from strikeoff_edge.sources.simulator.camera import Camera, Mount
from strikeoff_edge.sources.simulator.cloth import Cloth, Movement
from strikeoff_edge.sources.simulator.families import make_design
from strikeoff_edge.sources.simulator.faults import (
    CAMERA_KINDS,
    LINES,
    RECURRING_SPOTS,
    SINGLE_MARKS,
    Fault,
    make_fault,
)
from strikeoff_edge.sources.simulator.placing import place
from strikeoff_edge.sources.simulator.press import Press

# Stretch, skew and tilt show a frame a little more cloth than its nominal length.
_SEEN_MARGIN_MM = 5


@dataclass(frozen=True)
class View:
    """A further camera. `frame()` shows the cloth of the range's latest frame."""

    mount: Mount
    frame: Callable[[], np.ndarray]


class Range:
    """The same seed and calls give the same frames. Distances are mm from the top of the first frame."""

    def __init__(
        self,
        design: Design,
        mount: Mount | None = None,
        cloth: Cloth | None = None,
        seed: int = 0,
        fps: float = 5,
        speed_m_min: float | None = None,
        station_spacing_mm: float = 0,
    ) -> None:
        self.design, self.mount, self.cloth = design, mount or Mount(), cloth or Cloth()
        self.fps, self.station_spacing_mm = fps, station_spacing_mm
        width_mm, length_mm = self.mount.view_mm
        self.speed_m_min = 0.8 * length_mm * fps * 60 / 1000 if speed_m_min is None else speed_m_min
        # Of the next frame.
        self.position_mm = self.time_s = 0.0
        self._seed, self._rng = seed, np.random.default_rng([seed, 3])
        self._press = Press(design, self.cloth, (self.mount.across_mm, self.mount.across_mm + width_mm), self._rng)
        self._movement = Movement(self.cloth, self._rng)
        self._cameras = [Camera(self._press, self._movement, self.mount, seed, 0)]
        self._latest = (0.0, 0.0)
        self._seen_mm = 0.0

    @property
    def advance_mm(self) -> float:
        """Web travel from one frame to the next."""
        return self.speed_m_min * 1000 / 60 / self.fps

    @property
    def faults(self) -> list[Fault]:
        return self._press.faults

    def frame(self, blur_mm: float = 0, light: float = 1) -> np.ndarray:
        """The next RGB frame, dragged over `blur_mm` of web and lit by that share of the lamp."""
        self.drop()
        return self._cameras[0].shoot(*self._latest, blur_mm, light)

    def frames(self, count: int) -> list[np.ndarray]:
        return [self.frame() for _ in range(count)]

    def drop(self, count: int = 1) -> None:
        """Let the cloth move on by frames that nobody gets."""
        for _ in range(count):
            self._latest = self.position_mm, self.time_s
            self._seen_mm = self.position_mm + self.mount.view_mm[1] + _SEEN_MARGIN_MM
            self.position_mm += self.advance_mm
            self.time_s += 1 / self.fps

    def camera(self, mount: Mount) -> View:
        camera = Camera(self._press, self._movement, mount, self._seed, len(self._cameras))
        self._cameras.append(camera)
        return View(mount, lambda: camera.shoot(*self._latest))

    def start(self, kind: str, screen: int | None = None, **details: Any) -> Fault:
        """Start a fault now, or at `start_mm`. The details are the fields of `Fault`."""
        fault = make_fault(kind, screen, len(self.design.colours), **details)
        timed = "start_mm" in details
        if not timed:
            fault.start_mm = self._next_mm(fault) + (2 * fault.size_mm if kind == "seam" else 0)
        if kind == "lens_lint" and fault.x_mm is None:
            fault.x_mm = self.mount.across_mm + self._rng.uniform(0.2, 0.8) * self.mount.view_mm[0]
        elif kind != "seam" and kind in (*LINES, *RECURRING_SPOTS, *SINGLE_MARKS):
            place(self._press, fault, self._rng, fixed_along=timed and "x_mm" in details)
        if kind in SINGLE_MARKS:
            fault.end_mm = fault.start_mm
        self.faults.append(fault)
        return fault

    def put_right(self, fault: Fault) -> None:
        if fault.end_mm is None:
            fault.end_mm = max(fault.start_mm, self._next_mm(fault))

    def adjust(self, screen: int, across_mm: float = 0, along_mm: float = 0, diagonal_mm: float = 0) -> None:
        """Move a screen's print, as an operator does. To cure a misfit, give the opposite of its offset."""
        details = {"offset_mm": (across_mm, along_mm), "diagonal_mm": diagonal_mm}
        move = make_fault("misfit", screen, len(self.design.colours), **details)
        move.start_mm = self._next_mm(move)
        self._press.adjustments.append(move)

    def register_mm(self, screen: int, at_mm: float | None = None) -> tuple[float, float, float]:
        """The screen's error across, along and diagonally, by default in the middle of the latest frame."""
        at_mm = self._latest[0] + self.mount.view_mm[1] / 2 if at_mm is None else at_mm
        return self._press.condition(at_mm).registers_mm[screen - 1]

    def change_colourway(self, design: Design) -> None:
        """Print the cloth not yet seen in this design's colours."""
        self._press.colourways.append((self._seen_mm or -np.inf, design.colours))

    def _next_mm(self, fault: Fault) -> float:
        """The first distance that a change made now can affect."""
        if fault.kind in CAMERA_KINDS:
            return self.position_mm
        if fault.screen is None or not self._seen_mm:
            return self._seen_mm
        return self._seen_mm + self.station_spacing_mm * (len(self.design.colours) - fault.screen + 1)


def small_range(family: str = "scatter", seed: int = 0, screens: int = 4, **options: Any) -> Range:
    """A range that is quick to teach and inspect: 320 x 240 frames, and one repeat around a 160 mm screen."""
    design = make_design(family, seed, screens, circumference_mm=160, repeats=1)
    return Range(design, options.pop("mount", Mount(columns=320, rows=240)), seed=seed, **options)
