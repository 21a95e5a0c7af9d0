"""Rolls: beginning one, finding one, its report, and its hold."""

import secrets

from flask import Blueprint, abort, g, render_template, request, url_for
from werkzeug import Response

from strikeoff_host.queries import library, rolls
from strikeoff_host.queries.roll_map import read_map
from strikeoff_host.store.rolls import typed_labels
from strikeoff_host.web import ranges
from strikeoff_host.web.context import done, form_number, form_text, or_404, scope, write
from strikeoff_host.web.signin import needs_role

_PAGE = 30
_MOST_LISTED = 400
_LABELS = ("number", "order", "customer", "lot")

blueprint = Blueprint("rolls", __name__, url_prefix="/rolls")


@blueprint.get("")
def index() -> str:
    asked, before = scope(request.args), request.args.get("before", type=int)
    find, held = request.args.get("find", ""), bool(request.args.get("held"))
    found = list(rolls.find_rolls(asked, find, _PAGE + 1, before, held))[::-1]
    graded = [rolls.graded(roll, read_map(asked, roll["id"])) for roll in found[:_PAGE]]
    return render_template(
        "rolls/index.html", asked=asked, rolls=graded, more=len(found) > _PAGE, ranges=ranges.all_ranges()
    )


@blueprint.get("/<int:roll_id>")
def report(roll_id: int) -> str:
    roll, laid = or_404(rolls.one_roll(scope(), roll_id)), read_map(scope(), roll_id)
    terms = rolls.in_force(scope(), laid)
    used = {line["terms"]["standard_id"] for line in terms}
    return render_template(
        "rolls/report.html",
        typed=roll,
        roll=rolls.graded(roll, laid),
        laid=laid,
        faults=rolls.one_of_each(laid),
        most=_MOST_LISTED,
        bands=rolls.bands_on(scope(), laid),
        in_force=terms,
        standards={each: library.one_standard(scope(), each) for each in used if each},
        changes=rolls.roll_changes(scope(), roll_id),
    )


def _form_labels() -> dict[str, str | None]:
    return typed_labels({key: form_text(key) for key in _LABELS})


@blueprint.post("")
def begin() -> Response:
    name, units = ranges.asked_range()
    told = ranges.with_job(units)
    ranges.tell(told, {"command": "new_roll", "roll": secrets.token_hex(8), **_form_labels()})
    return done(f"New roll begun{ranges.left_out(units, told)}", url_for("live.board", range=name))


@blueprint.post("/<int:roll_id>/labels")
def label(roll_id: int) -> Response:
    roll = or_404(rolls.one_roll(scope(), roll_id))
    width_mm, limit = form_number("width_mm", "mm"), form_number("limit", "points")
    if (width_mm, limit) != (roll["width_mm"], roll["limit_points"]) and not g.person.may("engineer"):
        abort(403, "Only an engineer may change the width or the limit that a roll is graded by.")
    write("label_roll", roll_id=roll_id, width_mm=width_mm, limit=limit, **_form_labels())
    return done("Roll saved", url_for(".report", roll_id=roll_id))


@blueprint.post("/<int:roll_id>/hold")
def hold(roll_id: int) -> Response:
    write("hold_roll", roll_id=roll_id, held=True, reason=form_text("reason"))
    return done("Held: its records and pictures are kept", url_for(".report", roll_id=roll_id))


@blueprint.post("/<int:roll_id>/release")
@needs_role("engineer")
def release(roll_id: int) -> Response:
    write("hold_roll", roll_id=roll_id, held=False)
    return done("Released", url_for(".report", roll_id=roll_id))
