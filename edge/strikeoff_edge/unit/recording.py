"""Saves frames of fresh cloth, for teaching and replay."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import numpy as np

from strikeoff_edge.encoding import encode
from strikeoff_edge.errors import InputError
from strikeoff_edge.unit.opening import no_frames_cause
from strikeoff_edge.unit.sampler import Sampler
from strikeoff_edge.unit.source import Frame, Lost, Source
from strikeoff_edge.unit.teaching import MOST_BYTES, PATIENCE_S
from strikeoff_edge.unit.worker import Worker
from strikeoff_edge.whole import written_whole


def _save(pixels: np.ndarray, path: Path) -> None:
    with written_whole(path) as draft:
        draft.write_bytes(encode(pixels, path.suffix))


class Recording:
    def __init__(self, folder: Path, suffix: str, mm_per_pixel: float | None) -> None:
        if folder.exists() and any(folder.iterdir()):
            raise InputError(f"{folder}: not empty, and frames of two recordings must not mix; name a new folder")
        self._folder, self._suffix = folder, suffix
        self.sampler = Sampler(mm_per_pixel)
        self.frames = 0
        self.late_frames = 0  # Each had to wait for the disk, so cloth may be missing after it.

    def take(self, source: Source, count: int) -> Generator[Path, None, None]:
        """Yields each file's path as its frame is taken. All are on disk when this ends or is closed."""
        taken_s = time.monotonic()
        with closing(Worker("record")) as saver, closing(source.items()) as items:
            for item in items:
                if isinstance(item, Lost):
                    raise InputError(f"camera: {no_frames_cause(source)}")
                if isinstance(item, Frame) and self.sampler.wants(item):
                    self._folder.mkdir(parents=True, exist_ok=True)
                    path = self._folder / f"frame_{self.frames + 1:05}{self._suffix}"
                    saver.submit(_save, item.pixels.copy(), path)
                    self.frames, taken_s, room = self.frames + 1, time.monotonic(), MOST_BYTES // item.pixels.size
                    self.late_frames += saver.waiting() > room
                    saver.wait_until(room)
                    yield path
                del item
                if self.frames == count:
                    return
                if time.monotonic() - taken_s > PATIENCE_S:
                    raise InputError(
                        f"{self._folder}: no fresh cloth for {PATIENCE_S:g} s, after {self.frames} of {count} frames;"
                        " record while the range is running"
                    )
