"""What the unit keeps across restarts: its mount, its recent jobs, and the settings of each."""

import hashlib
import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.whole import written_whole

VERSION = 1
MOST_JOBS = 20


@dataclass(frozen=True)
class Shelved:
    name: str
    colourway: str | None
    file: str
    settings: dict[str, Any]  # As they last stood.


def name_for(source: Path) -> str:
    """Made from the content, so that a job taught again never overwrites the file that the index still names."""
    with source.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24] + ".job"


class Shelf:
    """One index names everything, and is replaced in one step, so a power cut leaves the old state or the new."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._index = folder, folder / "index.json"
        self.mount: dict[str, Any] = {}
        self.jobs: list[Shelved] = []  # The one in use is last.
        folder.mkdir(parents=True, exist_ok=True)
        if self._index.exists():
            self._read()

    def _read(self) -> None:
        try:
            index = json.loads(self._index.read_bytes())
            if index["version"] != VERSION:
                raise ValueError(f"it is version {index['version']}, and this Strikeoff reads {VERSION}")
            self.mount, self.jobs = dict(index["mount"]), [Shelved(**job) for job in index["jobs"]]
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{self._index}: cannot be read ({error}); remove it to start with no job") from error

    def path(self, job: Shelved) -> Path:
        return self._folder / job.file

    def find(self, name: str, colourway: str | None) -> Shelved:
        """The job of that name, in that colourway or else in the one used last."""
        for job in reversed(self.jobs):
            if job.name == name and colourway in (None, job.colourway):
                return job
        wanted = f"{name!r} in colourway {colourway!r}" if colourway else repr(name)
        raise InputError(f"this unit has no job {wanted}; send the job's file")

    def use(self, job: Shelved, source: Path | None = None) -> None:
        """Makes this the job in use, copying its file in from `source` if it is new."""
        if source:
            with written_whole(self.path(job)) as copy:
                shutil.copyfile(source, copy)
        others = [other for other in self.jobs if (other.name, other.colourway) != (job.name, job.colourway)]
        self._write(self.mount, [*others, job][-MOST_JOBS:])

    def keep_mount(self, mount: dict[str, Any]) -> None:
        self._write(mount, self.jobs)

    def _write(self, mount: dict[str, Any], jobs: list[Shelved]) -> None:
        with written_whole(self._index) as index:
            index.write_text(json.dumps({"version": VERSION, "mount": mount, "jobs": [asdict(job) for job in jobs]}))
        self.mount, self.jobs = mount, jobs
        for unused in set(self._folder.glob("*.job")) - {self.path(job) for job in jobs}:
            unused.unlink()
