"""What the unit asks of a source of frames."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np


@dataclass(frozen=True)
class Frame:
    """RGB pixels that stay valid only until the source is asked for its next item."""

    pixels: np.ndarray
    time_s: float | None = None  # When it was exposed, on a clock that never jumps.
    travel_mm: float | None = None  # The encoder's reading at that time.


@dataclass(frozen=True)
class Lost:
    """A frame that should have come, and why it did not."""

    reason: str


class Source(Protocol):
    # A live source does not wait, so the unit passes over frames of cloth that it has seen. A recording loses none.
    live: bool

    def items(self) -> Generator[Frame | Lost | None, None, None]:
        """Yields None a few times a second while there is nothing, so that its reader can do other work."""

    def health(self) -> dict[str, Any]:
        """Keys for the unit's health. Among them is `camera`, whose `state` is ok, waiting or stalled."""
