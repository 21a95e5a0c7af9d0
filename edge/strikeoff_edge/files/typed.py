"""Text that people type: decoding, numbers, and TOML whose every key must be known."""

import difflib
import math
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from strikeoff_edge.errors import InputError

MAX_TYPED_BYTES = 4_000_000
Default = TypeVar("Default")
_REQUIRED: Any = object()
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Thousands that cannot be taken for decimals: 1 234,5 and 1.234,5 and 1,234.5 and 1'234.5.
_THOUSANDS = re.compile(
    r"[+-]?[1-9]\d{0,2}(?:([ '’])\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)
_ASSIGNMENT = re.compile(
    r"""^(?P<key>[ \t]*[\w-]+[ \t]*=[ \t]*)(?P<value>"[^"\n]*"|[^"'#\[\n]+)(?=[ \t]*(#|$))""", re.MULTILINE
)
_WINDOWS_PATH = re.compile(r'"([A-Za-z]:\\.*|.*\.\w{1,6})"')
_ESCAPE = re.compile(r"\\(\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")
_LOOSE_VALUE = re.compile(r"(?!true$|false$)(?i:true|false|yes|no)|[+-]?(\d+,\d+|\.\d+|\d+\.|[\d.,]+ ?mm)")


def read_text(path: str | Path) -> str:
    """The file as UTF-8, with or without a byte-order mark, every line ending made a line feed."""
    path = Path(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TYPED_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
    if len(text) > MAX_TYPED_BYTES:
        raise InputError(f"{path}: larger than {MAX_TYPED_BYTES // 10**6} MB, the limit for a typed file")
    return text


def parse_number(text: str, unit: str = "", decimal_comma: bool = False) -> float:
    """A number with a decimal point or comma, and perhaps its unit. Raises ValueError with the cause.

    `1,250` could be either, so it is refused unless the file is known to use a `decimal_comma`.
    """
    digits = unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower().removesuffix(unit).strip()
    if grouped := _THOUSANDS.fullmatch(digits):
        digits, decimal_comma = digits.replace(grouped[1] or grouped[2], ""), True
    if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
        raise ValueError(f"{text.strip()[:40]!r} is not a number" + (f" of {unit}" if unit else ""))
    if not decimal_comma and _GROUPED.fullmatch(digits):
        raise ValueError(f"{digits!r} is ambiguous; write {digits.replace(',', '')} or {digits.replace(',', '.')}")
    return value


def fold_name(name: str) -> str:
    """A key or heading without its case, spacing or hyphens: `Diameter (mm)` is `diameter_mm`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


class Table:
    """One TOML table with known keys. Each getter checks the value; without a default the key is required."""

    def __init__(self, values: dict[str, Any], keys: Sequence[str], file: Path, place: str = "") -> None:
        self.file, self.place = file, place
        self._values: dict[str, Any] = {}
        for typed, value in values.items():
            key = fold_name(typed)
            if key not in keys:
                near = difflib.get_close_matches(key, keys, 1)
                hint = f"did you mean {near[0]}?" if near else f"the keys here are {', '.join(keys)}"
                raise self.error(f"unknown key {typed[:40]!r}; {hint}")
            if key in self._values:
                raise self.error(f"{key} is given twice")
            self._values[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, cause: str) -> InputError:
        """An error that names the file and this table."""
        return InputError(": ".join(filter(None, (str(self.file), self.place, cause))))

    def value(self, key: str, default: Any = _REQUIRED) -> Any:
        """The value, unchecked."""
        if key not in self and default is _REQUIRED:
            raise self.error(f"{key} is missing")
        return self._values.get(key, default)

    @overload
    def text(self, key: str) -> str: ...
    @overload
    def text(self, key: str, default: Default) -> str | Default: ...
    def text(self, key: str, default: Any = _REQUIRED) -> Any:
        value = self.value(key, default)
        return self._text(key, value) if key in self else value

    def texts(self, key: str) -> list[str]:
        """A list of texts, or one text; empty when absent."""
        return [self._text(key, value) for value in self._list(key)]

    @overload
    def number(self, key: str, *, low: float = ..., high: float = ...) -> float: ...
    @overload
    def number(self, key: str, default: Default, *, low: float = ..., high: float = ...) -> float | Default: ...
    def number(self, key: str, default: Any = _REQUIRED, *, low: float = -math.inf, high: float = math.inf) -> Any:
        value = self.value(key, default)
        return self._number(key, value, low, high) if key in self else value

    def numbers(self, key: str, *, low: float = -math.inf, high: float = math.inf) -> list[float]:
        """A list of numbers, or one number; empty when absent."""
        return [self._number(key, value, low, high) for value in self._list(key)]

    @overload
    def integer(self, key: str, *, low: float = ..., high: float = ...) -> int: ...
    @overload
    def integer(self, key: str, default: Default, *, low: float = ..., high: float = ...) -> int | Default: ...
    def integer(self, key: str, default: Any = _REQUIRED, *, low: float = -math.inf, high: float = math.inf) -> Any:
        value = self.number(key, default, low=low, high=high)
        if key in self and not value.is_integer():
            raise self.error(f"{key} must be a whole number, not {value:g}")
        return int(value) if key in self else value

    def flag(self, key: str, default: bool = False) -> bool:
        return self.choice(key, ("true", "false", "yes", "no"), str(default).lower()) in ("true", "yes")

    def choice(self, key: str, choices: Sequence[str], default: str = _REQUIRED) -> str:
        value = self.value(key, default)
        for choice in choices:
            if fold_name(choice) == fold_name(str(value)):
                return choice
        raise self.error(f"{key} must be one of {', '.join(choices)}, not {value!r}")

    @overload
    def path(self, key: str) -> Path: ...
    @overload
    def path(self, key: str, default: Default) -> Path | Default: ...
    def path(self, key: str, default: Any = _REQUIRED) -> Any:
        """A path relative to this file. It need not exist."""
        if key not in self:
            return self.value(key, default)
        return self.file.parent / self.text(key).replace("\\", "/")

    def table(self, key: str, keys: Sequence[str]) -> "Table":
        """`[key]`, empty when absent."""
        values = self.value(key, {})
        if not isinstance(values, dict):
            raise self.error(f"{key} must be a table: write [{key}] on a line above its keys")
        return Table(values, keys, self.file, f"{self.place} [{key}]".strip())

    def tables(self, key: str, keys: Sequence[str]) -> list["Table"]:
        """Every `[[key]]`."""
        if not all(isinstance(values, dict) for values in self._list(key)):
            raise self.error(f"{key} must be tables: write [[{key}]] on a line above the keys of each")
        place = f"{self.place} {key}".strip()
        return [Table(values, keys, self.file, f"{place} {n}") for n, values in enumerate(self._list(key), 1)]

    def _list(self, key: str) -> list[Any]:
        value = self.value(key, [])
        return value if isinstance(value, list) else [value]

    def _text(self, key: str, value: Any) -> str:
        if type(value) not in (str, int) or not str(value).strip():
            raise self.error(f"{key} must be text in quotes, not {value!r}")
        return unicodedata.normalize("NFC", str(value).strip())

    def _number(self, key: str, value: Any, low: float, high: float) -> float:
        try:
            number = parse_number(str(value), "mm" if "mm" in key.split("_") else "")
        except ValueError as error:
            raise self.error(f"{key}: {error}") from error
        if not low <= number <= high:
            bounds = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
            raise self.error(f"{key} must be {bounds}, not {number:g}")
        return number


def _as_meant(line: re.Match[str]) -> str:
    """A `key = value` line, with a value that TOML would refuse or misread put into quotes that keep it whole."""
    key, value = line["key"], line["value"].rstrip()
    if _WINDOWS_PATH.fullmatch(value) and "\\" in _ESCAPE.sub("", value):
        return key + value.replace("\\", "\\\\")
    return f'{key}"{value}"' if _LOOSE_VALUE.fullmatch(value) else line[0]


def read_toml(path: str | Path, keys: Sequence[str]) -> Table:
    """The file's top table, which may hold only these keys."""
    text = read_text(path)
    try:
        return Table(tomllib.loads(_ASSIGNMENT.sub(_as_meant, text.replace("\xa0", " "))), keys, Path(path))
    except RecursionError as error:
        raise InputError(f"{path}: brackets are nested too deeply") from error
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        number = int(found[1]) if (found := re.match(r"line (\d+)", place)) else text.rstrip().count("\n") + 1
        line = text.split("\n")[number - 1].strip()
        if "\\" in line:
            hint = "write paths with / or inside 'single quotes'"
        elif "overwrite" in cause or "twice" in cause:
            hint = "it is given twice; a table that repeats needs [[double brackets]]"
        else:
            hint = 'write key = value, with text in straight "quotes" and remarks after #'
        raise InputError(f"{path}: line {number}, {line[:60]!r}: {cause}; {hint}") from error
