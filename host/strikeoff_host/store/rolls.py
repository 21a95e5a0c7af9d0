"""A roll's labels, the terms of its grading, and its hold."""

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.queries.filters import folded
from strikeoff_host.store import rows
from strikeoff_host.store.shapes import typed_name

Labels = dict[str, str | None]


def label_columns(labels: Labels) -> Labels:
    """The columns for a number, order, customer and lot, with the text that a search looks through."""
    columns = {key: labels.get(key) for key in ("number", "customer", "lot")} | {"order_number": labels.get("order")}
    return columns | {"words": "\n".join(folded(text) for text in columns.values() if text)}


def typed_labels(labels: Labels) -> Labels:
    return {key: typed_name(text, f"a roll's {key}") if text and text.strip() else None for key, text in labels.items()}


def label_roll(
    db: Database,
    time_s: float,
    by: str,
    roll_id: int,
    width_mm: float | None,
    limit: float | None,
    **labels: str | None,
) -> None:
    if width_mm is not None and not 100 <= width_mm <= 10_000:
        raise InputError("Give the cloth's width in mm, from 100 to 10,000")
    if limit is not None and not 0 < limit <= 1000:
        raise InputError("The limit is in points per 100 square yards, above 0 and up to 1,000")
    _change(db, roll_id, width_mm=width_mm, limit_points=limit, **label_columns(typed_labels(labels)))


def hold_roll(db: Database, time_s: float, by: str, roll_id: int, held: bool, reason: str | None = None) -> None:
    if reason:
        typed_name(reason, "a reason", 200)
    _change(db, roll_id, held=held)


def _change(db: Database, roll_id: int, **values: object) -> None:
    if not rows.update(db, "rolls", roll_id, **values):
        raise InputError(f"There is no roll {roll_id}")
