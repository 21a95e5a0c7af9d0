"""A machine's rollers, and which of them an interval points to."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.lists import Row, read_rows
from strikeoff_edge.files.typed import read_toml

MAX_ROLLERS = 1000
_LONGEST_MM = 200_000
_SIZES = ("diameter_mm", "interval_mm")
# How likely a part is to mark every turn, every second or third turn, or twice a turn.
_TURNS = {1: 1.0, 2: 0.15, 3: 0.02, 0.5: 0.05}
# One standard deviation of a listed size against the print: slip, coating, stretch and the scanner's scale.
_LISTED_SPREAD = 0.012
_MOST_DEVIATIONS = 3.5
_TELLING_ODDS = 10


class Roller(NamedTuple):
    name: str
    interval_mm: float


def make_roller(name: str, diameter_mm: float | None = None, interval_mm: float | None = None) -> Roller:
    """A checked roller. A printed interval wins over the diameter, since a roller may slip."""
    if not name.strip():
        raise InputError("a roller has no name")
    for key, size in zip(_SIZES, (diameter_mm, interval_mm), strict=True):
        if size is not None and not 0 < size <= _LONGEST_MM:
            raise InputError(f"{name}: {key} must be above 0 and at most {_LONGEST_MM}, not {size:g}")
    if interval_mm is not None:
        return Roller(name.strip(), interval_mm)
    if diameter_mm is None:
        raise InputError(f"{name}: give diameter_mm or interval_mm")
    return Roller(name.strip(), math.pi * diameter_mm)


def read_machine(path: str | Path) -> list[Roller]:
    """The rollers of a TOML file's `[[roller]]` tables, or of a CSV file's rows."""
    entries = _toml_entries(path) if Path(path).suffix.lower() == ".toml" else _csv_entries(path)
    if not 0 < len(entries) <= MAX_ROLLERS:
        raise InputError(f"{path}: lists {len(entries)} rollers; a machine has 1 to {MAX_ROLLERS}")
    try:
        return list(dict.fromkeys(make_roller(*entry) for entry in entries))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _toml_entries(path: str | Path) -> list[tuple[str, float | None, float | None]]:
    tables = read_toml(path, ("name", "roller")).tables("roller", ("name", *_SIZES))
    return [(table.text("name"), table.number(_SIZES[0], None), table.number(_SIZES[1], None)) for table in tables]


def _csv_entries(path: str | Path) -> list[tuple[str, float | None, float | None]]:
    return [_csv_entry(row) for row in read_rows(path, ("name",))]


def _csv_entry(row: Row) -> tuple[str, float | None, float | None]:
    if not any(key in row for key in _SIZES):
        raise InputError(f"{row.path}: no column diameter_mm or interval_mm; the heading must name the unit")
    diameter_mm, interval_mm = (row.number(key, "mm") if row.get(key) else None for key in _SIZES)
    return row["name"], diameter_mm, interval_mm


def rank_rollers(
    rollers: Iterable[tuple[str, float]], interval_mm: float, uncertainty_mm: float = 0.0
) -> list[dict[str, Any]]:
    """The rollers that could print this interval, likeliest first. `uncertainty_mm` is half its 95 % range."""
    spread = math.hypot(_LISTED_SPREAD, uncertainty_mm / 2 / interval_mm)
    matches = []
    for name, listed_mm in rollers:
        errors = {turns: math.log(interval_mm / (turns * listed_mm)) for turns in _TURNS}
        turns = min(errors, key=lambda turns: abs(errors[turns]))
        deviations = errors[turns] / spread
        if abs(deviations) <= _MOST_DEVIATIONS:
            likelihood = _TURNS[turns] * math.exp(-(deviations**2) / 2)
            matches.append((likelihood, name, listed_mm, turns, math.expm1(errors[turns])))
    matches.sort(key=lambda match: -match[0])
    total = sum(match[0] for match in matches)
    return [
        {
            "name": name,
            "interval_mm": round(listed_mm, 2),
            "turns": turns,
            "error_percent": round(100 * error, 2),
            "probability": round(likelihood / total, 3),
            "confusable_with": [
                other[1]
                for place, other in enumerate(matches)
                if place != rank and 1 / _TELLING_ODDS < other[0] / likelihood < _TELLING_ODDS
            ],
        }
        for rank, (likelihood, name, listed_mm, turns, error) in enumerate(matches)
    ]


def describe_match(components: Sequence[dict[str, Any]]) -> str:
    """A ranking as a sentence."""
    if not components:
        return "No listed roller matches."
    habits = {1: "", 2: ", every second turn", 3: ", every third turn", 0.5: ", twice a turn"}
    names = [
        f"{part['name']} ({part['interval_mm']:g} mm{habits[part['turns']]})"
        for part in components[: 1 + len(components[0]["confusable_with"])]
    ]
    if len(names) == 1:
        return f"It matches {names[0]}."
    return f"It matches {' or '.join(names)}: they cannot be told apart by interval."
