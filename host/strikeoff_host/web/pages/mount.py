"""Mounting a unit: live aim and focus, its scale and place across the web, and the nudge."""

import time

from flask import Blueprint, Response, current_app, g, jsonify, render_template, request, url_for
from werkzeug import Response as Answer

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.queries.filters import Row
from strikeoff_host.web import ranges
from strikeoff_host.web.context import database, done, form_number, form_text, form_whole, or_404, scope, write
from strikeoff_host.web.signin import needs_role
from strikeoff_host.web.units import Unit

# A little longer than a unit watches for the move.
_NUDGE_S = 130

blueprint = Blueprint("mount", __name__, url_prefix="/mount")
blueprint.record_once(lambda state: state.app.extensions.update(nudges={}))


def _asked_unit() -> tuple[Unit, list[Unit]]:
    """The unit, and all those of its range."""
    name = request.args.get("unit")
    return or_404(next(((u, units) for units in ranges.all_ranges().values() for u in units if u.name == name), None))


@blueprint.get("")
def show() -> str:
    unit, units = _asked_unit()
    return render_template("mount/page.html", unit=unit, units=units, ranges=ranges.all_ranges(), aim=_aim(unit))


@blueprint.get("/aim")
def poll() -> Response:
    return jsonify(html=_aim(_asked_unit()[0]), clock=f"{scope().site.local(time.time()):%H:%M}")


def _aim(unit: Unit) -> str:
    return render_template("mount/aim.html", unit=unit, blind=unit.blindness(scope()), nudge=_nudge_of(unit))


def _nudge_of(unit: Unit) -> Row | None:
    """How the latest nudge went, or is going."""
    asked = current_app.extensions["nudges"].get(unit.name)
    try:
        return asked and asked | client.outcome(database(), asked["ticket"])
    except InputError:
        return None


@blueprint.post("")
@needs_role("engineer")
def save() -> Answer:
    unit, _ = _asked_unit()
    mount = {"web_offset_mm": form_number("web_offset_mm", "mm"), "roll_at_seam": "roll_at_seam" in request.form}
    if (view_mm := form_number("view_mm", "mm")) is not None:
        columns = (unit.health.get("aim") or {}).get("columns")
        if not columns:
            raise InputError("The unit has sent no picture yet, so its scale cannot be worked out")
        if not 0.01 <= view_mm / columns <= 5:
            raise InputError(f"Give the view's width in mm, from {columns * 0.01:.0f} to {columns * 5:,}")
        mount["mm_per_pixel"] = round(view_mm / columns, 5)
    ranges.tell([unit], {"command": "mount", **mount})
    if (name := form_text("range")) and (name != unit.range or unit.id is None):
        write("assign_unit", unit=unit.name, range=name)
    return done("Mount saved", url_for(".show", unit=unit.name))


@blueprint.post("/nudge")
def nudge() -> Answer:
    """Every unit of the range sees the same move, so one nudge teaches them all."""
    _, units = _asked_unit()
    asked = {"screen": form_whole("screen"), "toward": form_text("toward")}
    for unit in ranges.with_job(units):
        command = {"command": "nudge", "by": g.person.name, **asked}
        ticket = client.start_command(database(), unit.name, command, timeout_s=_NUDGE_S)
        current_app.extensions["nudges"][unit.name] = asked | {"ticket": ticket}
    return done("Now move the screen")
