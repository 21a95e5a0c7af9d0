"""What sessions hand to the writer."""

import json
from dataclasses import dataclass
from typing import Any

_MAX_DEPTH = 100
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
    # What only just fits the stack here would overflow it wherever it is written out again.
    if text.count(b"[") + text.count(b"{") > _MAX_DEPTH and _depth(value) > _MAX_DEPTH:
        raise ValueError("nested too deeply")
    return value


def _depth(value: object) -> int:
    level: list[Any] = [value]
    depth = 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [part for each in level for part in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth
