"""Lists and CSV tables as people type them and spreadsheets save them."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.typed import fold_name, parse_number, read_text


def read_numbers(path: str | Path, unit: str = "mm") -> list[float]:
    """One number a line, under any title or heading."""
    numbers: list[float] = []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        try:
            numbers += [parse_number(text, unit)] if text.strip() else []
        except ValueError as error:
            if numbers:
                raise InputError(f"{path}: line {line}: {error}") from error
    return numbers


def read_rows(path: str | Path, columns: Sequence[str]) -> list[dict[str, str]]:
    """The rows under the heading that names these columns, by folded column name."""
    rows = list(csv.reader(io.StringIO(read_text(path))))
    return [dict(zip(map(fold_name, rows[0]), row, strict=False)) for row in rows[1:]]
