"""Checks the shape of JSON from units and people before it is stored, so that no page can trip on it later."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from sqlite3 import IntegrityError
from typing import Any

from strikeoff_edge.errors import InputError

LONGEST_TEXT = 2000
_LARGEST_NUMBER = 1e15
_WORDS = {float: "a number", int: "a whole number", str: "text", bool: "true or false", dict: "a table", list: "a list"}


def checked(record: dict[str, Any], shape: dict[str, Any], required: tuple[str, ...] = ()) -> dict[str, Any]:
    """The record's value for each key of the shape, or None where it has none.

    A shape is a type, a dict of shapes, [shape] for a list of any length, or a tuple of shapes for a fixed list.
    """
    for key in required:
        if record.get(key) is None:
            raise InputError(f"{key} is missing")
    return {key: None if record.get(key) is None else _value(record[key], part, key) for key, part in shape.items()}


def _value(value: Any, shape: Any, key: str) -> Any:
    if isinstance(shape, dict):
        return checked(_value(value, dict, key), shape)
    if isinstance(shape, list | tuple):
        items = list(value) if isinstance(value, tuple) else _value(value, list, key)
        shapes = shape * len(items) if isinstance(shape, list) else shape
        if len(shapes) != len(items):
            raise InputError(f"{key} must have {len(shapes)} items")
        return [_value(item, part, key) for item, part in zip(items, shapes, strict=True)]
    if not isinstance(value, (int, float) if shape is float else shape):
        raise InputError(f"{key} must be {_WORDS[shape]}, not {value!r:.40}")
    if shape in (int, float) and not abs(value) < _LARGEST_NUMBER:
        raise InputError(f"{key} is out of range: {value!r:.40}")
    if isinstance(value, str) and len(value) > LONGEST_TEXT:
        raise InputError(f"{key} is longer than {LONGEST_TEXT} characters")
    return value


@contextmanager
def refusals() -> Iterator[None]:
    """Turns a broken constraint, a huge number or text that is not Unicode into the error that callers handle."""
    try:
        yield
    except (IntegrityError, OverflowError, UnicodeEncodeError) as error:
        raise InputError(f"Cannot be stored: {error}") from error


def typed_name(text: str | None, what: str, longest: int = 80) -> str:
    """A name or note as a person typed it, with its spaces and accents made regular."""
    name = " ".join(unicodedata.normalize("NFC", text or "").split())
    if not name:
        raise InputError(f"Give {what}")
    if len(name) > longest or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise InputError(f"Give {what} of at most {longest} printable characters")
    return name
