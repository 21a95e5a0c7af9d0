"""TOML as people type it, in which every key must be known."""

import difflib
import math
import re
import tomllib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, overload

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.text import fold_name, parse_number, read_text

Default = TypeVar("Default")
_REQUIRED: Any = object()
_ASSIGNMENT = re.compile(
    r"""^(?P<key>[ \t]*[\w-]+[ \t]*=[ \t]*)(?P<value>"[^"\n]*"|[^"'#\[\n]+)(?=[ \t]*(#|$))""", re.MULTILINE
)
_WINDOWS_PATH = re.compile(r'"([A-Za-z]:\\.*|.*\.\w{1,6})"')
_ESCAPE = re.compile(r"\\(\\|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")
_LOOSE_VALUE = re.compile(r"(?!true$|false$)(?i:true|false|yes|no)|[+-]?(\d+,\d+|\.\d+|\d+\.|[\d.,]+ ?mm)")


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
