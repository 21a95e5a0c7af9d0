"""Encodes pictures and writes to the outbox, off the frame path."""

import io
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from PIL import Image

from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.unit.aim import Aim

MOST_WAITING_EVENTS = 256


def encode(pixels: np.ndarray, suffix: str, quality: int = 95) -> bytes:
    """The bytes of a `.png` or `.jpg` file. Colour keeps its full resolution: misfit is thin coloured slivers."""
    file = io.BytesIO()
    if suffix == ".png":
        Image.fromarray(pixels).save(file, "PNG", compress_level=1)
    else:
        Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


class Worker:
    """Does jobs in order on one thread. One that fails raises its error in the next call here."""

    def __init__(self, name: str) -> None:
        self._pool = ThreadPoolExecutor(1, name)
        self._jobs: deque[Future[Any]] = deque()

    def waiting(self) -> int:
        while self._jobs and self._jobs[0].done():
            self._jobs.popleft().result()
        return len(self._jobs)

    def wait_until(self, waiting: int) -> None:
        while self.waiting() > waiting:
            self._jobs.popleft().result()

    def submit(self, job: Callable[..., Any], *arguments: Any) -> None:
        self._jobs.append(self._pool.submit(job, *arguments))

    def close(self) -> None:
        self._pool.shutdown()
        self.waiting()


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
        view, file = Image.fromarray(pixels), io.BytesIO()
        view.thumbnail((self._view_columns, self._view_columns), Image.Resampling.BOX, reducing_gap=1.0)
        view.save(file, "JPEG", quality=70)
        self._link.send_view(file.getvalue())
