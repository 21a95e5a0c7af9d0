"""Settings: the site's clock, which unit watches which range, each range's priors, and the records of change."""

from functools import cache
from zoneinfo import available_timezones

from flask import Blueprint, g, render_template, request, url_for
from werkzeug import Response

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.queries import plant
from strikeoff_host.web import priors
from strikeoff_host.web.context import database, done, form_text, or_404, scope, write
from strikeoff_host.web.signin import needs_role
from strikeoff_host.web.units import units_by_range

_RECORDS = 50

blueprint = Blueprint("settings", __name__, url_prefix="/settings")


@blueprint.get("")
def ranges() -> str:
    units = units_by_range(scope(), client.snapshot(database()))
    return render_template("settings/ranges.html", ranges=plant.machines(scope(), "range"), units=units)


@blueprint.get("/ranges/<int:range_id>")
def one_range(range_id: int) -> str:
    machine = or_404(plant.one_machine(scope(), range_id))
    units = units_by_range(scope(), client.snapshot(database())).get(machine["name"], [])
    return render_template(
        "settings/range.html",
        machine=machine,
        ranges=plant.machines(scope(), "range"),
        units=[(unit, priors.holds_priors(unit, machine)) for unit in units],
        offered=plant.confirmed_priors(scope(), range_id),
    )


@blueprint.post("/ranges/<int:range_id>/priors")
@needs_role("engineer")
def set_priors(range_id: int) -> Response:
    weights = None
    if form_text("source") == "history":
        offered = plant.confirmed_priors(scope(), range_id)
        if not any(station["confirmed"] for station in offered):
            raise InputError("Operators have not confirmed any defect on this range yet")
        weights = [max(round(station["prior"], 4), 1e-4) for station in offered]
    write("set_priors", range_id=range_id, priors=weights)
    problems = priors.deliver(database(), g.person.name)
    return done("; ".join(["Priors saved", *problems]), url_for(".one_range", range_id=range_id))


@blueprint.post("/ranges/<int:range_id>/name")
@needs_role("engineer")
def rename(range_id: int) -> Response:
    write("rename_machine", machine_id=range_id, name=form_text("name"))
    return done("Renamed", url_for(".one_range", range_id=range_id))


@blueprint.post("/units")
@needs_role("engineer")
def change_unit() -> Response:
    unit = request.form.get("unit", "")
    if unit not in {known["name"] for known in plant.units(scope())} | client.snapshot(database())["units"].keys():
        raise InputError(f"There is no unit called {unit!r}")
    if "retire" in request.form:
        write("retire_unit", unit=unit)
        return done(f"{unit} is no longer expected", url_for(".ranges"))
    write("assign_unit", unit=unit, range=form_text("range"))
    return done(f"Moved {unit}", url_for(".ranges"))


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


@blueprint.get("/site")
def show_site() -> str:
    return render_template("settings/site.html", zones=_zones(), users=plant.users(scope()))


@blueprint.post("/site")
@needs_role("engineer")
def set_site() -> Response:
    typed = zip(request.form.getlist("shift"), request.form.getlist("start"), strict=False)
    shifts = [[name, start] for name, start in typed if name.strip() or start]
    write("set_site", name=request.form.get("name", ""), zone=request.form.get("zone", ""), shifts=shifts)
    return done("Site saved", url_for(".show_site"))


@blueprint.get("/records")
def records() -> str:
    found = {query.__name__: list(query(scope(), _RECORDS))[::-1] for query in (plant.incidents, plant.changes)}
    return render_template("settings/records.html", snapshot=client.snapshot(database()), **found)
