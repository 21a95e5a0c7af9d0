"""Totals over many defects, computed with numpy on the packed ledger. Import it late: numpy is slow to load."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.site import Period
from strikeoff_host.store import ledger

_RECORD = np.dtype([(name, "<" + code) for name, code in ledger.FIELDS.items()])
_BLOCKS_AT_ONCE = 16  # so that a batch is filtered and split into columns while it is still in the cache
_DENSE_GROUPS = 1 << 21


class Tally:
    """Equal columns, always with `time_s` and `metres`. A column in `labels` holds places in that list."""

    def __init__(self, columns: dict[str, np.ndarray], labels: dict[str, list[Any]]) -> None:
        self.columns = columns
        self.labels = labels

    @classmethod
    def of_defects(cls, scope: Scope, *names: str) -> "Tally":
        """The counted defects in the scope, with these further columns."""
        parts: dict[str, list[np.ndarray]] = {
            name: [] for name in ("time_s", "metres", *names) if name in ledger.FIELDS
        }
        kinds: dict[str, int] = {}
        batch: list[np.ndarray] = []
        for block in _blocks(scope):
            records = np.frombuffer(bytearray(block.records), _RECORD)
            codes = np.array([kinds.setdefault(kind, len(kinds)) for kind in json.loads(block.kinds)], np.uint16)
            if "kind" in parts or "kind" in scope.only:
                records["kind"] = codes.take(records["kind"])
            batch.append(records.view(np.uint8))
            if len(batch) == _BLOCKS_AT_ONCE:
                _take(batch, scope, kinds, parts)
        _take(batch, scope, kinds, parts)
        return cls({name: np.concatenate(pieces) for name, pieces in parts.items()}, {"kind": list(kinds)})

    @classmethod
    def of_rows(cls, rows: Sequence[Sequence[float]], *names: str) -> "Tally":
        """From rows of time, metres and a whole number for each name."""
        time_s, metres, *others = np.array(rows, float).reshape(-1, 2 + len(names)).T
        whole = {name: column.astype(np.int64) for name, column in zip(names, others, strict=True)}
        return cls({"time_s": time_s, "metres": metres, **whole}, {})

    def __len__(self) -> int:
        return len(self.columns["time_s"])

    def span_s(self) -> tuple[float, float]:
        return float(self.columns["time_s"].min()), float(self.columns["time_s"].max())

    def add_period(self, name: str, periods: Iterable[Period]) -> None:
        """A column for the period, of those that cover the tally, in which each row falls. Namesakes are one."""
        codes: dict[str, int] = {}
        starts_s, places = zip(
            *((each.start_s, codes.setdefault(each.name, len(codes))) for each in periods), strict=True
        )
        index = np.searchsorted(starts_s[1:], self.columns["time_s"], side="right")
        self.columns[name], self.labels[name] = np.array(places, np.int32).take(index), list(codes)

    def total(self, since_s: float, until_s: float, **equal: int | None) -> tuple[int, float]:
        """The count and the metres of the rows in this span that have each of these values that is not None."""
        chosen = (self.columns["time_s"] >= since_s) & (self.columns["time_s"] < until_s)
        for name, value in equal.items():
            if value is not None:
                chosen &= self.columns[name] == value
        return int(np.count_nonzero(chosen)), float(self.columns["metres"][chosen].sum(dtype=float))

    def groups(self, keys: Sequence[str], *, distinct: str | None = None) -> "Groups":
        """Totals for each combination of the keys; `distinct` also counts the values of that column in each."""
        code, shape = self._code(keys)
        if math.prod(shape) > _DENSE_GROUPS:
            present, code = np.unique(code, return_inverse=True)
            places = np.arange(len(present))
            counts = np.bincount(code)
        else:
            counts = np.bincount(code)
            present = places = np.flatnonzero(counts)
        columns = dict(zip(keys, np.unravel_index(present, shape), strict=True))
        columns["defects"] = counts[places]
        columns["metres"] = np.bincount(code, self.columns["metres"])[places]
        if distinct:
            values = int(self.columns[distinct].max(initial=0)) + 1
            pairs = np.sort(code * values + self.columns[distinct])
            firsts = pairs[np.diff(pairs, prepend=-1) > 0] // values
            columns[f"{distinct}s"] = np.bincount(firsts)[places]
            columns[f"last_{distinct}"] = pairs[np.cumsum(columns["defects"]) - 1] % values
            return Groups(columns, {**self.labels, f"last_{distinct}": self.labels[distinct]})
        return Groups(columns, self.labels)

    def _code(self, keys: Sequence[str]) -> tuple[np.ndarray, list[int]]:
        code = np.zeros(len(self), np.int64)
        shape = [int(self.columns[key].max(initial=0)) + 1 for key in keys]
        for key, size in zip(keys, shape, strict=True):
            code *= size
            code += self.columns[key]
        return code, shape


class Groups(NamedTuple):
    """One row for each group, with its keys and totals."""

    columns: dict[str, np.ndarray]
    labels: dict[str, list[Any]]

    def with_share(self, within: str | None) -> "Groups":
        """Also each group's `share` of `of_metres`: those of all groups, or of all with its value of `within`."""
        outer = self._outer(within)
        whole = np.bincount(outer, self.columns["metres"])[outer]
        share = self.columns["metres"] / np.maximum(whole, 1e-9)
        return Groups({**self.columns, "share": share.round(3), "of_metres": whole.round(1)}, self.labels)

    def having(self, name: str, least: int) -> "Groups":
        chosen = self.columns[name] >= least
        return Groups({key: column[chosen] for key, column in self.columns.items()}, self.labels)

    def rows(self, most: Sequence[str] = ("metres",), limit: int | None = None, within: str | None = None) -> list[Row]:
        """The groups with the most of these totals first: `limit` in all, or that many for each value of `within`."""
        outer = self._outer(within)
        order = np.lexsort([*(-self.columns[name] for name in reversed(most)), outer])
        if limit:
            order = order[np.arange(len(order)) - np.searchsorted(outer[order], outer[order]) < limit]
        columns = {name: column[order].tolist() for name, column in self.columns.items()}
        for name in columns.keys() & self.labels.keys():
            columns[name] = [self.labels[name][code] for code in columns[name]]
        return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def _outer(self, within: str | None) -> np.ndarray:
        return self.columns[within] if within else np.zeros(len(self.columns["metres"]), int)


def _blocks(scope: Scope) -> Iterable[ledger.Block]:
    """The blocks that may reach into the scope's span, as one snapshot of the database."""
    connection = scope.connection
    connection.execute("BEGIN")
    try:
        sealed = "SELECT first_s, last_s, kinds, records FROM ledger WHERE last_s >= ? AND first_s < ?"
        yield from (ledger.Block(*row) for row in connection.execute(sealed, (scope.since_s, scope.until_s)))
        yield from (ledger.pack(connection, block) for block in ledger.unsealed(connection))
    finally:
        connection.rollback()


def _take(batch: list[np.ndarray], scope: Scope, kinds: dict[str, int], parts: dict[str, list[np.ndarray]]) -> None:
    """Move the batch's records that are in the scope onto the end of each column."""
    records = np.concatenate([np.empty(0, np.uint8), *batch]).view(_RECORD)
    batch.clear()
    chosen = (records["time_s"] >= scope.since_s) & (records["time_s"] < scope.until_s)
    for name, values in scope.only.items():
        matching = np.zeros_like(chosen)
        for value in values:
            matching |= records[name] == (kinds.get(value, len(kinds)) if name == "kind" else value)
        chosen &= matching
    if not chosen.all():
        records = records.compress(chosen)
    for name, pieces in parts.items():
        pieces.append(records[name].copy())
