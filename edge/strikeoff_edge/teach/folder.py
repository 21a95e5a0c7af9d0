"""Teaches from files, and writes the job with its picture."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import list_frames
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.job import Job, save_job
from strikeoff_edge.mount import check_frame
from strikeoff_edge.sources.folder import read_frames
from strikeoff_edge.teach.picture import draw_fit
from strikeoff_edge.teach.teaching import teach
from strikeoff_edge.whole import written_whole

# Teaching takes the first frames, up to either limit: more would add time and nothing else.
MOST_FRAMES, MOST_BYTES = 60, 500_000_000


def read_good_frames(
    folder: Path, progress: Callable[[Iterable, int], Iterable] = lambda items, _: items
) -> list[np.ndarray]:
    paths, frames = list_frames(folder)[:MOST_FRAMES], list[np.ndarray]()
    for path, frame in zip(paths, progress(read_frames(paths), len(paths)), strict=True):
        if isinstance(frame, InputError):
            raise frame
        frames.append(frame)
        try:
            check_frame(frame, frames[0].shape, f"{paths[0].name} is")
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if (len(frames) + 1) * frame.nbytes > MOST_BYTES:
            break
    return frames


def picture_path(output: Path) -> Path:
    return output.with_name(f"{output.name}.png")


def teach_to_file(job_path: Path, frames: list[np.ndarray], output: Path) -> Job:
    job = teach(read_job_file(job_path), frames)
    picture = draw_fit(job, frames)
    save_job(job, output)
    with written_whole(picture_path(output)) as draft:
        picture.save(draft, "PNG", compress_level=1)
    return job
