"""Rows as CSV, JSON or a table for people. Each comes in pieces, so that a long export takes no more memory."""

import csv
import io
import json
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from strikeoff_host.queries.filters import Row

_ROWS_AT_ONCE = 200
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
# A spreadsheet wants one number in a cell.
_PAIRS = {"offset_mm": ("offset_across_mm", "offset_along_mm"), "size_mm": ("size_across_mm", "size_along_mm")}
_ONLY_IN_JSON = ("hypotheses", "reasons", "place")


def as_json_lines(rows: Iterable[Row]) -> Iterator[str]:
    for batch in _batches(rows):
        yield "".join(f"{json.dumps(row)}\n" for row in batch)


def as_json_list(rows: Iterable[Row]) -> Iterator[str]:
    yield "["
    for index, batch in enumerate(_batches(rows)):
        yield ("," if index else "") + json.dumps(batch)[1:-1]
    yield "]\n"


def as_csv(rows: Iterable[Row]) -> Iterator[str]:
    """Starts with a byte-order mark, without which Excel misreads UTF-8."""
    for index, batch in enumerate(_batches(map(_flattened, rows))):
        text = io.StringIO()
        writer = csv.writer(text)
        if index == 0:
            text.write("\ufeff")
            writer.writerow(batch[0])
        writer.writerows([_cell(value) for value in row.values()] for row in batch)
        yield text.getvalue()


def as_table(rows: Iterable[Row], columns: Iterable[str]) -> Iterator[str]:
    """Aligned columns. Their widths come from the first rows, so that the table starts at once."""
    batches = _batches(rows)
    first = next(batches, None)
    if first is None:
        return
    keys = [key for key in columns if key in first[0]]
    heading = {key: key.replace("_", " ").upper() for key in keys}
    widths = {key: max(_width(_shown(key, row[key])) for row in (heading, *first)) for key in keys}
    numeric = {key for key in keys if any(type(row[key]) in (int, float) for row in first)}

    def line(row: Row) -> str:
        cells = []
        for key in keys:
            text = _shown(key, row[key])
            padding = " " * (widths[key] - _width(text))
            cells.append(padding + text if key in numeric else text + padding)
        return "  ".join(cells).rstrip() + "\n"

    for batch in chain([[heading, *first]], batches):
        yield "".join(map(line, batch))


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    remaining = iter(rows)
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        yield batch


def _flattened(row: Row) -> Row:
    flat = dict(row)
    for key in _ONLY_IN_JSON:
        flat.pop(key, None)
    for key, halves in _PAIRS.items():
        if key in flat:
            flat[halves[0]], flat[halves[1]] = flat.pop(key) or (None, None)
    return flat


def _cell(value: Any) -> Any:
    if type(value) is str:
        # The apostrophe makes a spreadsheet show the text instead of running it.
        return f"'{value}" if value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS) else value
    return json.dumps(value, ensure_ascii=False) if type(value) is dict else value


def _shown(key: str, value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.1%}" if key == "share" else f"{value:,.{1 if key.endswith(('metres', '_m')) else 2}f}"
    if isinstance(value, dict):
        value = ", ".join(f"{name}={part}" for name, part in value.items())
    text = str(value)
    if key == "time" and text[:1].isdigit():
        return text[:19].replace("T", " ")
    # A name must not be able to send commands to the terminal.
    return text if text.isprintable() else "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
