"""Starting a job or a colourway on a range, and approving its print as the standard."""

from typing import Literal

from flask import Blueprint, Response, abort, g, redirect, render_template, request, send_from_directory, url_for
from werkzeug import Response as Answer

from strikeoff_edge.errors import InputError
from strikeoff_host.jobs.changeover import Changeover
from strikeoff_host.jobs.designs import design_folder
from strikeoff_host.jobs.progress import Request
from strikeoff_host.queries import library
from strikeoff_host.queries.filters import Row, folded
from strikeoff_host.store.shapes import typed_name
from strikeoff_host.web import ranges
from strikeoff_host.web.context import database, done, form_text, or_404, scope
from strikeoff_host.web.pages.running import form_stations
from strikeoff_host.web.units import Unit

FIRST_COLOURWAY = "First"

blueprint = Blueprint("changeovers", __name__, url_prefix="/range")


@blueprint.post("/start/<int:job_id>")
def start(job_id: int) -> Answer:
    name, units = ranges.asked_range()
    design = or_404(library.design_of(scope(), job_id))
    screens = len(design["plan"]["screens"])
    mode: Literal["setup", "run"] = "run" if form_text("mode") == "run" else "setup"
    if mode == "setup" and not screens:
        raise InputError("Set-up needs separations. Get the print right by eye, and then approve it")
    stations = form_stations(screens) if "station" in request.form else None
    return _begin(name, units, design, form_text("colourway"), mode, stations)


@blueprint.post("/approve")
def approve() -> Answer:
    """The print under the cameras becomes the standard of the colourway that is named, or else of the present one."""
    name, units = ranges.asked_range()
    health = ranges.with_job(units)[0].health
    if len({unit.health["job"] for unit in ranges.with_job(units)}) > 1:
        raise InputError("The units have different jobs. Start the right one from its design's page")
    design = library.design_called(scope(), health["job"])
    if design is None:
        raise InputError(f"The host does not have the separations of {health['job']}. Upload them under Jobs")
    colourway = form_text("colourway") if "colourway" in request.form else health["colourway"] or FIRST_COLOURWAY
    return _begin(name, units, design, colourway, "run", None, at_once="colourway" in request.form)


def _begin(
    name: str,
    units: list[Unit],
    design: Row,
    typed: str | None,
    mode: Literal["setup", "run"],
    stations: tuple[int, ...] | None,
    at_once: bool = False,
) -> Answer:
    if silent := ", ".join(unit.name for unit in units if unit.silent):
        raise InputError(f"The units of a range change job together, and {silent} cannot be reached. See Settings")
    if not design_folder(database(), design["folder"]).is_dir():
        raise InputError(f"The separations of {design['name']} are no longer on this host. Upload them again")
    colourway = typed_name(typed, "the colourway a name")
    known = (each["colourway"] for each in library.colourways(scope(), design["job_id"]))
    colourway = next((each for each in known if folded(each) == folded(colourway)), colourway)
    names = tuple(unit.name for unit in units)
    afresh = "afresh" in request.form
    asked = Request(name, names, design, colourway, mode, g.person.name, stations, afresh, at_once and not afresh)
    # The old job would take the new cloth for one long fault.
    outgoing = [
        unit
        for unit in units
        if unit.health["job"]
        and (mode == "setup" or (unit.health["job"], unit.health["colourway"]) != (design["name"], colourway))
    ]
    ranges.begin_changeover(
        asked, lambda: ranges.tell(outgoing, {"command": "settings", "settings": {"mode": "setup"}})
    )
    return _to_board(name)


def _to_board(name: str, message: str = "") -> Answer:
    return done(message, None if "stay" in request.args else url_for("live.board", range=name))


def _asked_changeover() -> Changeover:
    """The one that the page showed, and never a later one in its place."""
    found = ranges.changeover_of(request.args.get("range", ""))
    if found is None or found.key != request.args.get("key"):
        raise InputError("That changeover is over")
    return found


@blueprint.get("/review")
def review() -> str | Answer:
    name, _ = ranges.asked_range()
    changeover = ranges.changeover_of(name)
    if changeover is None or changeover.stage != "review":
        return redirect(url_for("live.board", range=name))
    return render_template("jobs/review.html", changeover=changeover, asked=changeover.request)


@blueprint.get("/review/fit.jpg")
def fit() -> Response:
    changeover, unit = _asked_changeover(), request.args.get("unit", "")
    or_404(changeover.taught.get(unit))
    return send_from_directory(changeover.unit_folder(unit), "fit.jpg")


@blueprint.post("/review")
def decide() -> Answer:
    changeover, keep = _asked_changeover(), "keep" in request.form
    if changeover.off_shade and not keep and not g.person.may("engineer"):
        abort(403, "Only an engineer may replace an approved shade.")
    changeover.decide(keep, g.person.name)
    return _to_board(changeover.request.range)


@blueprint.post("/retry")
def retry() -> Answer:
    changeover = _asked_changeover()
    changeover.retry(g.person.name)
    return _to_board(changeover.request.range)


@blueprint.post("/cancel")
def cancel() -> Answer:
    name = _asked_changeover().request.range
    ranges.drop_changeover(name)
    return _to_board(name, "The units keep the job that they have")
