"""Encodes pictures and writes to the outbox, off the frame path."""

from typing import Any

import cv2
import numpy as np

from strikeoff_edge.encoding import encode
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.unit.aim import Aim
from strikeoff_edge.unit.worker import Worker

MOST_WAITING_EVENTS = 256


class Reporter:
    """Events have a worker to themselves, so that no alarm waits for a large picture."""

    def __init__(self, link: Uplink, view_columns: int) -> None:
        self._link, self._view_columns = link, view_columns
        self._events, self._frames = Worker("events"), Worker("frames")
        self._aim = Aim()
        self.aim: dict[str, Any] | None = None

    def event(self, event: dict[str, Any]) -> None:
        # With a stuck disk, inspection waits and the tower shows it, rather than memory filling.
        self._events.wait_until(MOST_WAITING_EVENTS)
        self._events.submit(self._send_event, event)

    def view(self, pixels: np.ndarray) -> bool:
        """Sends the view and measures the aim, unless the worker is busy."""
        if self._frames.waiting():
            return False
        self._frames.submit(self._send_view, pixels.copy())
        return True

    def teaching_frame(self, batch: str, index: int, suffix: str, pixels: np.ndarray) -> None:
        self._frames.submit(lambda: self._link.send_frame(batch, f"frame_{index:03}{suffix}", encode(pixels, suffix)))

    def waiting(self) -> int:
        return self._events.waiting() + self._frames.waiting()

    def close(self) -> None:
        try:
            self._events.close()
        finally:
            self._frames.close()

    def _send_event(self, event: dict[str, Any]) -> None:
        picture = event.get("picture")
        self._link.send_event({key: value for key, value in event.items() if key != "picture"})
        if picture is not None:
            self._link.send_picture(event["run"], event["id"], encode(picture, ".jpg", 85))

    def _send_view(self, pixels: np.ndarray) -> None:
        self.aim = self._aim.measure(pixels)
        scale = min(self._view_columns / max(pixels.shape), 1)
        view = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        self._link.send_view(encode(view, ".jpg", 70, full_colour=False))
