"""The simulated range, running in real time, with a camera for each unit."""

import queue
import threading
import time
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from strikeoff_edge.sources.simulator import Mount, Range, meadow
from strikeoff_edge.unit.sampler import STEP_VIEWS
from strikeoff_edge.unit.source import Frame, Lost

FPS = 5
OVERLAP_MM = 12
POLL_S = 0.1


class SimulatedCamera:
    """A `Source`, with an encoder."""

    live = True

    def __init__(self, mount: Mount, shoot: Callable[[], np.ndarray]) -> None:
        self.mount, self.shoot = mount, shoot
        self.frames: queue.Queue[Frame] = queue.Queue(1)
        self.controls: Callable[[], dict[str, Any]] = dict

    def items(self) -> Generator[Frame | Lost | None, None, None]:
        while True:
            try:
                yield self.frames.get(timeout=POLL_S)
            except queue.Empty:
                yield None

    def health(self) -> dict[str, Any]:
        camera = {"state": "ok", "fps": FPS, "dropped": 0, "stalls": 0, "problem": None}
        return {"camera": camera, "demo": self.controls()}


class Mill:
    """Hold `lock` to touch `line` while it runs."""

    def __init__(self, cameras: int) -> None:
        mount = Mount()
        width_mm, length_mm = mount.view_mm
        self.speed_m_min = STEP_VIEWS * length_mm * FPS * 60 / 1000
        self.line = Range(meadow(), mount, fps=FPS, speed_m_min=self.speed_m_min)
        self.lock = threading.RLock()
        self.cameras = [SimulatedCamera(mount, self.line.frame)]
        for place in range(1, cameras):
            view = self.line.camera(replace(mount, across_mm=place * round(width_mm - OVERLAP_MM), tilt_deg=-0.2))
            self.cameras.append(SimulatedCamera(view.mount, view.frame))

    def shoot(self) -> list[Frame]:
        """The next frame of every camera."""
        with self.lock:
            time_s, travel_mm = self.line.time_s, self.line.position_mm
            return [Frame(camera.shoot(), time_s, travel_mm) for camera in self.cameras]

    def run(self, stop: threading.Event, each_frame: Callable[[], None]) -> None:
        """On a slow computer the whole range slows down, and no frame is lost."""
        due_s = time.monotonic()
        while not stop.wait(max(0, due_s - time.monotonic())):
            due_s = max(due_s + 1 / FPS, time.monotonic())
            each_frame()
            for camera, frame in zip(self.cameras, self.shoot(), strict=True):
                while not stop.is_set():
                    with suppress(queue.Full):
                        camera.frames.put(frame, timeout=POLL_S)
                        break
