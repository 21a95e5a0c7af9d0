"""The library of designs: uploading one, its screens, and its colourways with their approved standards."""

from flask import Blueprint, Response, g, render_template, request, send_from_directory, url_for
from werkzeug import Response as Answer

from strikeoff_edge.errors import InputError
from strikeoff_host.jobs.designs import add_design, design_folder
from strikeoff_host.queries import library
from strikeoff_host.store.shapes import typed_name
from strikeoff_host.web import ranges
from strikeoff_host.web.context import database, done, form_number, form_text, or_404, scope, write
from strikeoff_host.web.guards import takes_upload

_LISTED = 40
_LIMITS = {"circumference_mm": ("mm", 20, 5000), "dpi": ("dpi", 10, 20_000)}

blueprint = Blueprint("jobs", __name__, url_prefix="/jobs")


@blueprint.get("")
def index() -> str:
    found = library.designs(scope(), request.args.get("find", ""), _LISTED + 1)
    designs = [(design, library.colourways(scope(), design["job_id"])) for design in found[:_LISTED]]
    return render_template("jobs/index.html", ranges=ranges.all_ranges(), designs=designs, more=len(found) > _LISTED)


@blueprint.post("")
@takes_upload
def upload() -> Answer:
    name = typed_name(form_text("name"), "the design a name")
    if known := library.design_called(scope(), name):
        if "replace" not in request.form:
            raise InputError(f"There is a design called {known['name']}. Choose another name, or tick Replace")
        name = known["name"]
    options: dict[str, object] = {"name": name, "negative": "negative" in request.form}
    for key, (unit, low, high) in _LIMITS.items():
        if (number := form_number(key, unit)) is not None:
            if not low <= number <= high:
                raise InputError(f"{number:g} {unit} is not between {low} and {high:,}")
            options[key] = number
    options["half_drop"] = {"half_drop": True, "straight": False}.get(form_text("repeat") or "")
    files = [(file.filename, file.stream) for file in request.files.getlist("separations") if file.filename]
    add_design(database(), files, options, g.person.name)
    job_id = or_404(library.design_called(scope(), name))["job_id"]
    return done(f"Added {name}", url_for(".design", job_id=job_id))


@blueprint.get("/<int:job_id>")
def design(job_id: int) -> str:
    found, known = or_404(library.design_of(scope(), job_id)), list(ranges.all_ranges())
    chosen = request.args.get("range") or next(iter(known), None)
    return render_template(
        "jobs/design.html",
        design=found,
        ranges=known,
        range_options=[(name, name) for name in known],
        chosen=chosen,
        stations=library.last_settings(scope(), job_id, chosen).get("stations") or [],
        colourways=library.colourways(scope(), job_id),
        has_films=design_folder(database(), found["folder"]).is_dir(),
    )


@blueprint.get("/<int:job_id>/films/<int:screen>.png")
def film(job_id: int, screen: int) -> Response:
    folder = design_folder(database(), or_404(library.design_of(scope(), job_id))["folder"])
    return send_from_directory(folder / "films", f"{screen}.png")


@blueprint.post("/<int:job_id>/screens")
def edit_screens(job_id: int) -> Answer:
    names, negatives = request.form.getlist("name"), request.form.getlist("negative", int)
    write("edit_screens", design_id=or_404(library.design_of(scope(), job_id))["id"], names=names, negatives=negatives)
    return done("Screens saved. They apply from the next teaching", url_for(".design", job_id=job_id))


@blueprint.get("/standards/<int:standard_id>")
def standard(standard_id: int) -> str:
    found = or_404(library.one_standard(scope(), standard_id))
    others = [each for each in library.standards(scope(), found["job_id"]) if each["colourway"] == found["colourway"]]
    return render_template("jobs/standard.html", standard=found, approvals=others)


@blueprint.get("/standards/<int:standard_id>/fit.jpg")
def fit(standard_id: int) -> Response:
    picture = library.fit_picture(scope(), standard_id, request.args.get("unit", ""))
    return Response(or_404(picture), mimetype="image/jpeg")
