"""A folder of recorded frames as the unit's source."""

import logging
from collections.abc import Generator
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import list_frames
from strikeoff_edge.sources.folder import read_frames
from strikeoff_edge.unit.source import Frame, Lost

log = logging.getLogger(__name__)


class Replay:
    """A `Source` that ends."""

    live = False

    def __init__(self, folder: Path) -> None:
        self._paths = list_frames(folder)

    def items(self) -> Generator[Frame | Lost | None, None, None]:
        for pixels in read_frames(self._paths):
            if isinstance(pixels, InputError):
                log.warning("%s", pixels)
                yield Lost("unreadable")
            else:
                yield Frame(pixels)

    def health(self) -> dict[str, Any]:
        return {"camera": {"state": "ok", "fps": 0.0, "dropped": 0, "stalls": 0, "problem": None}}
