"""What sessions hand to the writer."""

import json
from dataclasses import dataclass
from typing import Any

_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


@dataclass(frozen=True, slots=True)
class Event:
    unit: str
    epoch: bytes
    sequence: int
    time_s: float
    time_is_guess: bool
    text: bytes


@dataclass(frozen=True, slots=True)
class Picture:
    unit: str
    run: str
    defect_id: int
    time_s: float
    jpeg: bytes


def read_object(text: bytes) -> dict[str, Any]:
    """A unit's JSON, with NaN as null. Raises ValueError."""
    try:
        value = _DECODER.decode(text.decode())
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    return value
