"""Opens the source that a config names."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from strikeoff_edge.sources.camera import Camera
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.gpio import Encoder
from strikeoff_edge.unit.replay import Replay
from strikeoff_edge.unit.source import Source


@contextmanager
def open_source(config: UnitConfig) -> Iterator[Source]:
    if config.source != "camera":
        yield Replay(Path(config.source))
    elif config.mm_per_pulse:
        with closing(Encoder(config.pins["encoder"], config.mm_per_pulse)) as encoder:
            yield Camera(config.camera, encoder)
    else:
        yield Camera(config.camera)


def no_frames_cause(source: Source) -> str:
    """Why a source that was watched for a while gave nothing."""
    problem = source.health()["camera"]["problem"]
    if problem:
        return f"{problem.rstrip('.')}; if strikeoff-edge is running it has the camera, so stop it first"
    return "no frame came; a triggered camera needs the range to be running"
