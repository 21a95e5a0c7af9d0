"""Teaches from files, and writes the job with its picture."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import list_frames
from strikeoff_edge.files.jobfile import JobFile
from strikeoff_edge.job import Job, save_job
from strikeoff_edge.mount import check_frame
from strikeoff_edge.sources.folder import read_frames
from strikeoff_edge.teach.picture import draw_fit
from strikeoff_edge.teach.teaching import teach
from strikeoff_edge.whole import written_whole

# Teaching takes the first frames, up to either limit: more would add time and nothing else.
MOST_FRAMES, MOST_BYTES = 60, 500_000_000

# A zip's first header, and the name of its first member.
_JOB_START_BYTES = 30 + len("job.json")

Progress = Callable[[Iterable, int], Iterable]


def read_good_frames(
    folder: Path, progress: Progress = lambda items, _: items, warn: Callable[[str], None] | None = None
) -> list[np.ndarray]:
    """Consecutive frames. Given `warn`, a broken one is no error: the longest stretch without one is taken."""
    paths, stretches, broken = list_frames(folder)[:MOST_FRAMES], [list[np.ndarray]()], list[InputError]()
    first: tuple[Path, tuple[int, ...]] | None = None
    for path, frame in zip(paths, progress(read_frames(paths), len(paths)), strict=True):
        if isinstance(frame, InputError):
            broken.append(frame)
            stretches = [max(stretches, key=len), []]
            continue
        first = first or (path, frame.shape)
        try:
            check_frame(frame, first[1], f"{first[0].name} is")
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        stretches[-1].append(frame)
        if (sum(map(len, stretches)) + 1) * frame.nbytes > MOST_BYTES:
            break
    frames = max(stretches, key=len)
    if broken:
        if warn is None or len(frames) <= len(broken):
            raise broken[0]
        warn(f"{broken[0]}. Teaching took the longest unbroken stretch, of {len(frames)} frames")
    return frames


def is_replaceable(path: Path) -> bool:
    """Whether this file is an earlier taught job, sound or not, or is empty. A slip must not cost a separation."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_JOB_START_BYTES)
    return not start or (start.startswith(b"PK") and start.endswith(b"job.json"))


def picture_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.png")


def teach_to_file(job_file: JobFile, folder: Path, output: Path, progress: Progress) -> Job:
    warnings: list[str] = []
    frames = read_good_frames(folder, progress, warnings.append)
    job = teach(job_file, frames)
    job = replace(job, warnings=(*warnings, *job.warnings))
    picture = draw_fit(job, frames)
    save_job(job, output)
    with written_whole(picture_path(output)) as draft:
        picture.save(draft, "PNG", compress_level=1)
    return job
