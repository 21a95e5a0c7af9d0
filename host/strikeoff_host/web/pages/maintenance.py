"""Maintenance: what cost the most, what recurs or worsens, and the log of work done."""

import re
import time

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from strikeoff_host.queries import costs, production, trends
from strikeoff_host.queries.filters import Scope
from strikeoff_host.queries.site import DAY_S
from strikeoff_host.web.context import done, form_text, form_time_s, form_whole, scope, write
from strikeoff_host.web.links import given_filters

DEFAULT_SINCE = "4w"
_MOST_DAYS = 70
_MOST_GROUPS = 26
_WORK_ENTRIES = 10

blueprint = Blueprint("maintenance", __name__, url_prefix="/maintenance")
blueprint.context_processor(lambda: {"DEFAULT_SINCE": DEFAULT_SINCE})


def _asked() -> Scope:
    return scope({"since": DEFAULT_SINCE, **request.args})


def _choice(name: str, choices: tuple[str, ...]) -> str | None:
    return request.args.get(name) if request.args.get(name) in choices else None


@blueprint.get("")
def cost() -> str:
    asked = _asked()
    of, by = _choice("of", tuple(costs.CULPRITS)) or "station", _choice("by", costs.BREAKDOWNS)
    step = "day" if min(asked.until_s, time.time()) - asked.since_s <= _MOST_DAYS * DAY_S else "week"
    ranked = costs.cost(asked, of, by, limit=3 if by else 10)
    groups: dict[str | None, list] = {}
    for row in ranked:
        groups.setdefault(row[by] if by else None, []).append(row)
    shown = list(groups.items())[:: -1 if by in ("week", "day") else 1]
    lengths = production.metres_by_range(asked).values()
    return render_template(
        "maintenance/cost.html",
        asked=asked,
        of=of,
        by=by,
        groups=shown[:_MOST_GROUPS],
        hidden=len(shown[_MOST_GROUPS:]),
        step=step,
        timeline=costs.timeline(asked, step),
        printed_m=sum(printed_m for printed_m, _ in lengths),
        inspected_m=sum(inspected_m for _, inspected_m in lengths),
    )


@blueprint.get("/trends")
def show_trends() -> str:
    asked = _asked()
    of = _choice("of", ("station", "screen")) or "station"
    found = {"recurring": costs.recurring(asked, of), "worsening": trends.worsening(asked)}
    return render_template("maintenance/trends.html", asked=asked, of=of, **found)


@blueprint.get("/work")
def work() -> str:
    asked = scope(given_filters("work"))
    entries = trends.work(asked, _WORK_ENTRIES)[::-1]
    more = len(entries) == _WORK_ENTRIES
    return render_template("maintenance/work.html", asked=asked, entries=entries, more=more, days=trends.WORK_DAYS)


@blueprint.post("/work")
def log_work() -> Response:
    note = form_text("note") or ""
    station = form_whole("station") or _station_named(note)
    write("log_work", range=form_text("range"), note=note, station=station, at_s=form_time_s("at"))
    return done("Work logged", url_for(".work"))


def _station_named(note: str) -> int | None:
    """The station, if the note names one and holds no other number that might be a second."""
    named = re.search(r"\bstation\s*#?(\d{1,3})\b", note, re.IGNORECASE)
    return int(named[1]) if named and len(re.findall(r"\d+", note)) == 1 else None


@blueprint.post("/work/<int:work_id>/remove")
def remove_work(work_id: int) -> Response:
    write("remove_work", work_id=work_id)
    return done("Entry removed", url_for(".work"))
