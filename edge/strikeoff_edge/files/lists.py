"""Lists and CSV tables as people type them and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.text import fold_name, parse_number, read_text

_DELIMITERS = "\t;,"
_MOST_TITLE_ROWS = 50
_UNITS = {"mm", "cm", "m", "um", "μm", "in", "inch", "inches", "px", "pixel", "pixels", "pt"}
_POSITION = re.compile(r"(band_)?(position|pos|distance)s?(_in)?(_[^\W_]+)?")
_DATE = re.compile(r"\d{1,4}([-./])\d{1,2}\1\d{2,4}\b")
# What starts like a number and holds no word is a slip of the finger, not a title.
_MISTYPED = re.compile(r"[-+.,]?\d(?!.*[^\W\d_]{3})|(?i:[oil][\d.,]+|\w+ \d+[.,]\d+|nan|-?inf|n/a)$")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")


class Row(dict[str, str]):
    """The cells of one line by folded heading, stripped."""

    def __init__(self, cells: Iterator[tuple[str, str]], path: str | Path, line: int) -> None:
        super().__init__(cells)
        self.path, self.line, self.decimal_comma = path, line, False

    def error(self, cause: str) -> InputError:
        """An error that names the file and this line."""
        return InputError(f"{self.path}: line {self.line}: {cause}")

    def number(self, column: str, unit: str = "") -> float:
        cell = self.get(column, "")
        if self.decimal_comma and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
            raise self.error(f"{cell!r} is ambiguous among decimal commas; write it without the point")
        try:
            return parse_number(cell, unit, self.decimal_comma)
        except ValueError as error:
            raise self.error(f"{column}: {error}" if column else str(error)) from error


def _records(path: str | Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each line's number and cells, without empty lines, remarks, or empty cells at the end."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        for record in reader:
            cells = [" ".join(cell.split()) for cell in record]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (cells[0].startswith("#") and len(cells) == 1):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: {error}") from error


def _headings(path: str | Path, text: str) -> Iterator[tuple[str, int, list[str]]]:
    """The delimiter, line and folded cells of each line that could be the heading, those with most cells first."""
    found = [
        (delimiter, line, [fold_name(cell) for cell in cells])
        for delimiter in _DELIMITERS
        for line, cells in islice(_records(path, text, delimiter), _MOST_TITLE_ROWS)
    ]
    return iter(sorted(found, key=lambda heading: -len(heading[2])))


def _settle_decimals(rows: list[Row]) -> list[Row]:
    """One cell such as 38,5 shows that 1,250 in the same file is no thousand."""
    plain = re.compile(r"[+-]?(\d+,(\d{1,2}|\d{4,})|(0|\d{4,}),\d+)( ?mm)?")
    decimal_comma = any(plain.fullmatch(cell) for row in rows for cell in row.values())
    for row in rows:
        row.decimal_comma = decimal_comma
    return rows


def _is_furniture(cells: list[str], names: list[str]) -> bool:
    """The heading again, a row of units, or a total."""
    return cells == names or ("mm" in cells and set(cells) <= {"mm", ""}) or cells[0] == "total"


def _rows_under(path: str | Path, text: str, delimiter: str, heading_line: int, names: list[str]) -> list[Row]:
    if twice := {name for name in names if name and names.count(name) > 1}:
        raise InputError(f"{path}: line {heading_line}: two columns are called {min(twice)}")
    rows = []
    for line, cells in _records(path, text, delimiter):
        if line > heading_line and not _is_furniture([fold_name(cell) for cell in cells], names):
            rows.append(Row(zip(names, cells + [""] * len(names), strict=False), path, line))
            if len(cells) > len(names):
                hint = '; put a decimal comma in "quotes", or use points' if delimiter == "," else ""
                raise rows[-1].error(f"{len(cells)} cells under {len(names)} headings{hint}")
    return _settle_decimals(rows)


def read_rows(path: str | Path, columns: Sequence[str]) -> list[Row]:
    """The rows under the heading that names these columns, and any others. Commas, semicolons or tabs divide cells."""
    text = read_text(path)
    for delimiter, line, names in _headings(path, text):
        if set(columns) <= set(names):
            return _rows_under(path, text, delimiter, line, names)
    raise InputError(f"{path}: no heading row with the columns {', '.join(columns)}")


def read_numbers(path: str | Path, unit: str = "mm") -> list[float]:
    """One number a line under any title, or the position column of a table."""
    text = read_text(path)
    for delimiter, line, names in _headings(path, text):
        columns = [name for name in names if _POSITION.fullmatch(name)]
        if len(columns) == 1 and len(set(names) - _UNITS - {""}) > 1:
            _check_unit(path, line, columns[0], unit)
            rows = _rows_under(path, text, delimiter, line, names)
            if not rows or any(sum(map(bool, row.values())) > 1 for row in rows):
                _check_not_decimal_commas(rows, delimiter, names, columns[0])
                return [row.number(columns[0], unit) for row in rows]
    return [row.number("", unit) for row in _single_column(path, text, unit)]


def _check_not_decimal_commas(rows: list[Row], delimiter: str, names: list[str], column: str) -> None:
    """Under the title "Positions, page 1", 38,5 would read as two cells."""
    if rows and delimiter == "," and names[0] == column and len(names) == 2:
        cells = [cell for row in rows for cell in row.values() if cell]
        if all(cell.isdigit() for cell in cells):
            raise rows[0].error("the commas could be decimal or divide two columns; use points, or semicolons")


def _check_unit(path: str | Path, line: int, heading: str, unit: str) -> None:
    given = fold_name(heading).rpartition("_")[2]
    if given in _UNITS and given != unit:
        raise InputError(f"{path}: line {line}: the heading says {given}; give the numbers in {unit}")


def _single_column(path: str | Path, text: str, unit: str) -> list[Row]:
    rows: list[Row] = []
    titles: list[tuple[int, str]] = []
    for line, typed in enumerate(text.split("\n"), 1):
        if _SPREADSHEET_ERROR.match(typed):
            raise InputError(f"{path}: line {line}: {typed.strip()[:40]!r} is not a number")
        cell = typed.partition("#")[0].strip().strip(";\t ").rstrip(",").strip("\"' ")
        is_headed = titles and _POSITION.fullmatch(fold_name(titles[-1][1]))
        is_title = _POSITION.fullmatch(fold_name(cell)) or fold_name(cell) in _UNITS or _DATE.match(cell)
        if rows or (not is_title and (_MISTYPED.match(cell) or (is_headed and re.search(r"\d[.,]\d", cell)))):
            rows += [Row(iter([("", cell)]), path, line)] if cell else []
        elif cell:
            titles.append((line, cell))
    if titles:
        _check_unit(path, *titles[-1], unit)
        if not rows and not any(_POSITION.fullmatch(fold_name(title)) for _, title in titles):
            raise InputError(f"{path}: no numbers; give one a line, or a table with a position column")
    return _settle_decimals(rows)
