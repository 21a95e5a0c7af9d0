"""Teaches and inspects the simulated range, for tests and benchmarks."""

import tempfile
from pathlib import Path

from strikeoff_edge import Inspector
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.sources.simulator import write_job
from strikeoff_edge.teach.teaching import teach


def teach_on(line, turns=4, frames=None):
    """A job taught from the next few revolutions of the range, or from these frames of it."""
    if frames is None:
        frames = line.frames(round(turns * line.design.circumference_mm / line.advance_mm))
    with tempfile.TemporaryDirectory() as folder:
        return teach(read_job_file(write_job(line, Path(folder))), frames)


class Watcher:
    """An inspector on a range. Each event is kept with `seen_mm`, how far the camera had seen when it came."""

    def __init__(self, job, line, **options):
        self.line, self.inspector, self.events = line, Inspector(job, **options), []
        self.zero_mm = line.position_mm

    def feed(self, frame, **timing):
        events = self.inspector.feed(frame, **timing)
        seen_mm = self.inspector.status()["length_mm"] if events else None
        self.events += [event | {"seen_mm": seen_mm} for event in events]

    def run(self, turns):
        end_mm = self.line.position_mm + turns * self.line.design.circumference_mm
        while self.line.position_mm < end_mm:
            self.feed(self.line.frame())
        return self

    def finish(self):
        return self.inspector.finish()
