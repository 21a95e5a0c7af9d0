"""The log of defects, one defect, and what operators say about it."""

from flask import Blueprint, Response, g, render_template, request, url_for
from werkzeug import Response as Answer

from strikeoff_edge.errors import InputError
from strikeoff_edge.settings import Settings
from strikeoff_host import client
from strikeoff_host.queries import defects, sightings
from strikeoff_host.queries.filters import Row
from strikeoff_host.web.context import database, done, form_text, form_whole, or_404, scope, write
from strikeoff_host.web.wording import CLOTH_KINDS, SCREEN_KINDS

_PAGE = 50

blueprint = Blueprint("defects", __name__, url_prefix="/defects")


@blueprint.get("")
def log() -> str:
    asked = scope(request.args)
    found = defects.newest(asked, _PAGE + 1, request.args.get("before", type=int))
    return render_template("defects/log.html", asked=asked, defects=found[:_PAGE], more=len(found) > _PAGE)


@blueprint.get("/<int:defect_id>")
def show(defect_id: int) -> str:
    defect = or_404(defects.one_defect(scope(), defect_id))
    picture_s, tolerance_mm = defects.picture_time_s(scope(), defect_id), defect["tolerance_mm"] or Settings.misfit_mm
    seen = sightings.sightings(scope(), defect_id)
    defect |= (defect["kind"] == "misfit" and sightings.joint_misfit(seen)) or {}
    return render_template("defects/one.html", defect=defect, picture_s=picture_s, tolerance_mm=tolerance_mm, seen=seen)


@blueprint.get("/<int:defect_id>/picture.jpg")
def picture(defect_id: int) -> Response:
    return Response(or_404(defects.picture(scope(), defect_id)), mimetype="image/jpeg")


@blueprint.post("/<int:defect_id>/acknowledge")
def acknowledge(defect_id: int) -> Answer:
    defect = or_404(defects.one_defect(scope(), defect_id))
    write("acknowledge", defect_id=defect_id)
    return done(f"Acknowledged{_tell_unit(defect)}", None if "stay" in request.args else _address(defect))


@blueprint.post("/<int:defect_id>/verdict")
def verdict(defect_id: int) -> Answer:
    defect = or_404(defects.one_defect(scope(), defect_id))
    said, kind, screen = form_text("verdict"), form_text("kind"), form_whole("screen")
    if said == "corrected":
        if kind not in (*SCREEN_KINDS, *CLOTH_KINDS, "other", defect["kind"]):
            raise InputError("Choose the kind of defect from the list")
        if kind in SCREEN_KINDS and screen is None and defect["screens"]:
            raise InputError("That kind of defect comes from a screen. Choose which")
        screen = None if kind in CLOTH_KINDS else screen
    write("give_verdict", defect_id=defect_id, verdict=said, kind=kind, screen=screen, note=form_text("note"))
    return done(f"Verdict saved{_tell_unit(defect)}", _address(defect))


def _address(defect: Row) -> str:
    return url_for(".show", defect_id=defect["id"])


def _tell_unit(defect: Row) -> str:
    """Stop the horn. The record stands even if the unit cannot be told, and the operator hears which it was."""
    problems = []
    for seen in sightings.sightings(scope(), defect["id"]):
        command = {"command": "acknowledge", "run": seen["run"], "id": seen["number"], "by": g.person.name}
        try:
            if seen["state"] == "open":
                client.send_command(database(), seen["unit"], command, timeout_s=3)
        except InputError as error:
            problems.append(str(error))
    return f", but the unit was not told: {'; '.join(problems)}" if problems else ""
