"""Measures how fast this machine inspects, on simulated frames."""

import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.inspection.inspector import Inspector
from strikeoff_edge.job import Job
from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_job
from strikeoff_edge.teach.teaching import teach

# Frames overlap by a fifth, so that nothing at a frame's end is missed.
NEW_SHARE = 0.8
MOST_BYTES = 400_000_000


@dataclass(frozen=True)
class Trial:
    line: Range
    job: Job
    teach_s: float

    def frames(self, count: int) -> list[np.ndarray]:
        rows, columns = self.job.frame_shape
        return self.line.frames(min(count, max(MOST_BYTES // (3 * rows * columns), 4)))


def prepare(columns: int, rows: int, mm_per_pixel: float, screens: int, seed: int = 1) -> Trial:
    """A simulated range with this camera, and a job taught on two revolutions of it."""
    line = Range(make_design("scatter", seed, screens), Mount(columns, rows, mm_per_pixel), seed=seed)
    good = line.frames(max(round(2 * line.design.circumference_mm / line.advance_mm), 4))
    with tempfile.TemporaryDirectory() as folder:
        job_file, start_s = read_job_file(write_job(line, Path(folder))), time.perf_counter()
        return Trial(line, teach(job_file, good), time.perf_counter() - start_s)


def time_each(
    start: Callable[[], Callable[[np.ndarray], object]], frames: Sequence[np.ndarray], runs: int = 3
) -> np.ndarray:
    """Seconds for each frame, the least of several runs. `start()` gives a fresh function to feed them to."""
    seconds = np.empty((runs, len(frames)))
    for run in seconds:
        feed = start()
        for number, frame in enumerate(frames):
            before = time.perf_counter()
            feed(frame)
            run[number] = time.perf_counter() - before
    return seconds.min(0)


def time_inspection(job: Job, frames: Sequence[np.ndarray], threads: int = 1) -> np.ndarray:
    return time_each(lambda: Inspector(job, threads=threads).feed, frames)


def time_copy(frames: Sequence[np.ndarray]) -> np.ndarray:
    spare = np.empty_like(frames[0])
    return time_each(lambda: lambda frame: np.copyto(spare, frame), frames)


def fastest_m_min(job: Job, frame_s: float) -> float:
    """The web speed at which inspection alone would just keep up."""
    return NEW_SHARE * job.mount.shape[0] * job.mm_per_pixel / frame_s * 0.06
