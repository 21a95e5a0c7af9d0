"""What a question is about: a span of time, and optionally one range, unit, job, screen, station or kind."""

import json
import math
import re
import sqlite3
import unicodedata
from array import array
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from strikeoff_edge.errors import InputError
from strikeoff_host.queries.site import Site, read_site
from strikeoff_host.store.database import open_for_reading

Row = dict[str, Any]

FILTERS = {
    "since": "From this time: 8h, 7d, 2w, today, 2027-03-01 or 2027-03-01T06:00, in the site's zone.",
    "until": "Up to this time. A bare date includes that day.",
    "range": "Only this range or printer.",
    "unit": "Only this unit.",
    "job": "Only this job.",
    "screen": "Only this screen, by its number in print order.",
    "station": "Only this station.",
    "kind": "Only this kind of defect, such as misfit or stick_in.",
}
NAME_TABLES = {"range": "machines", "unit": "units", "job": "jobs"}
_BATCH = 500


class Scope(NamedTuple):
    """A database, its site, and the filters of one question. `only` holds the ids or values that each may have."""

    connection: sqlite3.Connection
    site: Site
    since_s: float = -math.inf
    until_s: float = math.inf
    only: Mapping[str, tuple[Any, ...]] = {}

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        return [dict(row) for row in self.connection.execute(sql, parameters)]

    def oldest_first(self, select: str, table: str, latest_ids: str, *parameters: Any) -> Iterator[Row]:
        """The rows of `select` for the ids of `table` that `latest_ids` finds, in reverse.

        It reads in short batches, so that a slow consumer holds no transaction and little memory.
        """
        ids = array("q", (found for (found,) in self.connection.execute(latest_ids, parameters)))
        ids.reverse()
        for start in range(0, len(ids), _BATCH):
            batch = json.dumps(ids[start : start + _BATCH].tolist())
            yield from self.rows(
                f"{select} JOIN json_each(?) AS batch ON {table}.id = batch.value ORDER BY batch.key", batch
            )

    def where(self, time: str | None = None, **columns: str) -> tuple[str, list[Any]]:
        """A condition and its parameters, given the column that answers to the time and to each filter."""
        terms, parameters = ["1"], []
        if time:
            terms.append(f"{time} >= ? AND {time} < ?")
            parameters += [self.since_s, self.until_s]
        for name, column in columns.items():
            if name in self.only:
                terms.append(f"{column} IN ({', '.join('?' * len(self.only[name]))})")
                parameters += self.only[name]
        return " AND ".join(terms), parameters

    def between(self, since_s: float, until_s: float) -> "Scope":
        return self._replace(since_s=since_s, until_s=until_s)

    def narrowed(self, **only: Any) -> "Scope":
        """Also filtered to each of these ids or values that is not None."""
        return self._replace(only={**self.only, **{name: (one,) for name, one in only.items() if one is not None}})

    def names(self, what: str) -> dict[int, str]:
        """The name for each id of a range, unit or job."""
        return dict(self.connection.execute(f"SELECT id, name FROM {NAME_TABLES[what]}").fetchall())


def read_scope(connection: sqlite3.Connection, typed: Mapping[str, str | None]) -> Scope:
    """The scope for filters as a person typed them. A name that nothing has matches nothing."""
    scope = Scope(connection, read_site(connection))
    given = {name: text.strip() for name in FILTERS if (text := typed.get(name)) and text.strip()}
    since_s = scope.site.parse(given.pop("since")) if "since" in given else -math.inf
    until_s = scope.site.parse(given.pop("until"), whole_day=True) if "until" in given else math.inf
    if since_s >= until_s:
        raise InputError("The period ends before it starts: `since` must come before `until`")
    only = {name: _matches(scope, name, text) for name, text in given.items()}
    return scope._replace(since_s=since_s, until_s=until_s, only=only)


@contextmanager
def open_scope(db: Path) -> Iterator[Scope]:
    """The whole database, on a connection of its own. Damage that a query meets is an InputError."""
    with closing(open_for_reading(db)) as connection:
        try:
            yield read_scope(connection, {})
        except sqlite3.DatabaseError as error:
            raise InputError(f"{db}: {error}") from error


def whole_number(text: str, what: str, highest: int) -> int:
    if not (text.strip().isdecimal() and len(text) < 19 and 1 <= int(text) <= highest):
        raise InputError(f"The {what} must be a whole number from 1 to {highest}, not {text!r:.40}")
    return int(text)


def _matches(scope: Scope, name: str, text: str) -> tuple[Any, ...]:
    if name == "kind":
        return (re.sub("[ -]", "_", text.lower()),)
    if name not in NAME_TABLES:
        return (whole_number(text, name, 255),)
    names = scope.names(name).items()
    exact = tuple(found for found, known in names if known == text)
    return exact or tuple(found for found, known in names if folded(known) == folded(text))


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()
