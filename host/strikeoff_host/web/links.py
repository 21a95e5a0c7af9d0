"""Addresses that carry a page's filters on to another page or to an export."""

from typing import Any

from flask import Flask, request, url_for

from strikeoff_host.queries import plant
from strikeoff_host.queries.filters import FILTERS, Row
from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.web.context import scope


def install(app: Flask) -> None:
    app.jinja_env.globals.update({each.__name__: each for each in (here, given_filters, defects_url, range_names)})


def here(**changes: Any) -> str:
    """The address of this page with some of its query changed; None takes a key out."""
    kept = {key: request.args[key] for key in (*FILTERS, "of", "by", "at") if key in request.args}
    return url_for(request.endpoint or "live.board", **{**kept, **changes, **(request.view_args or {})})


def given_filters(report: str | None = None) -> dict[str, str]:
    """The filters in this page's address, or those of them that a report takes. An empty `since` means all time."""
    names = REPORTS[report].filters if report else FILTERS
    return {name: text for name, text in request.args.items() if name in names and (text or name == "since")}


def defects_url(filters: dict[str, str], row: Row) -> str:
    """The log of the defects behind a row of totals."""
    own: dict[str, Any] = {name: row[name] for name in FILTERS if row.get(name)}
    return url_for("defects.log", **{**filters, **own})


def range_names() -> list[str]:
    return [machine["name"] for machine in plant.machines(scope(), "range")]
