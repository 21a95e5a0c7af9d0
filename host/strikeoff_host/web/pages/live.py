"""The live page, which polls for a fresh copy of itself, and the commands that it sends to units."""

import threading
import time

from flask import Blueprint, Response, current_app, g, jsonify, render_template, request
from werkzeug import Response as Answer

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.queries import defects
from strikeoff_host.web.board import read_board
from strikeoff_host.web.context import database, done, or_404, scope
from strikeoff_host.web.ranges import changeover_of, tell
from strikeoff_host.web.units import port_problems, units_by_range

_FRESH_S = 0.15
_RECENT = 5
_DEMO_FIELDS = ("action", "key", "name")

blueprint = Blueprint("live", __name__)
blueprint.record_once(lambda state: state.app.extensions.update(boards=({}, threading.Lock())))


@blueprint.get("/")
def board() -> str:
    return render_template("live/page.html", board_html=_board_html())


@blueprint.get("/live")
def poll() -> Response:
    return jsonify(html=_board_html(), clock=f"{scope().site.local(time.time()):%H:%M}")


def _board_html() -> str:
    """However many displays watch a range, it is drawn only a few times a second."""
    drawn, lock = current_app.extensions["boards"]
    key = (request.args.get("range"), g.person.may("operator"))
    with lock:
        now_s = time.monotonic()
        for stale in [each for each, (drawn_s, _) in drawn.items() if drawn_s < now_s - _FRESH_S]:
            del drawn[stale]
        if key not in drawn:
            drawn[key] = (now_s, _draw(key[0]))
        return str(drawn[key][1])


def _draw(range_name: str | None) -> str:
    snapshot = client.snapshot(database())
    ranges = units_by_range(scope(), snapshot)
    if range_name in ranges or (len(ranges) == 1 and not range_name):
        name = range_name or next(iter(ranges))
        shown = read_board(scope(), snapshot, ranges[name], changeover_of(name))
        # A range with no defects today must not cost a search of all history several times a second.
        recent = defects.newest(shown.scope.between(time.time() - 86400, float("inf")), _RECENT)
        defect = shown.messages[0].defect
        picture_s = defects.picture_time_s(scope(), defect["id"]) if defect else None
        return render_template("live/range.html", board=shown, ranges=list(ranges), recent=recent, picture_s=picture_s)
    boards = [read_board(scope(), snapshot, units, changeover_of(name)) for name, units in ranges.items()]
    links = {"links": snapshot["links"], "problems": port_problems(snapshot).values()}
    return render_template("live/plant.html", boards=boards, missing=range_name, **links)


@blueprint.get("/live/view.jpg")
def view() -> Response:
    return Response(or_404(client.latest_view(database(), request.args.get("unit", ""))), mimetype="image/jpeg")


@blueprint.post("/live/silence")
def silence() -> Answer:
    units = units_by_range(scope(), client.snapshot(database())).get(request.args.get("range", ""), [])
    reachable = [unit for unit in units if not unit.silent]
    if not reachable:
        raise InputError("No unit of this range is connected. Use the button on the unit")
    ending = "end" in request.args
    # With no length given, each unit keeps to the `silence_s` of its config.
    tell(reachable, {"command": "silence", "seconds": 0} if ending else {"command": "silence"})
    return done("The horn is on again" if ending else "Horn silenced")


@blueprint.post("/live/demo")
def demo() -> Answer:
    """Only a simulated range accepts these."""
    command = {"command": "demo", "on": request.args.get("on") == "1"}
    command |= {name: request.args[name] for name in _DEMO_FIELDS if name in request.args}
    client.send_command(database(), request.args.get("unit", ""), command, timeout_s=5)
    return done("")
