"""The job that a range is running: its mode, tolerances, masks and stations, and the corrections made to it."""

from itertools import groupby

from flask import Blueprint, render_template, request, url_for
from werkzeug import Response

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import MAX_STATION
from strikeoff_edge.files.text import parse_number
from strikeoff_host.queries import library, plant, rolls, stations
from strikeoff_host.queries.filters import whole_number
from strikeoff_host.web import ranges
from strikeoff_host.web.context import done, form_number, form_whole, scope, write
from strikeoff_host.web.signin import needs_role
from strikeoff_host.web.units import Unit
from strikeoff_host.web.wording import words

MODES = ("setup", "run", "wash")
TOLERANCES = {
    "misfit_mm": ("Misfit", "mm"),
    "delta_e": ("Shade", "ΔE"),
    "recurring_spot_mm": ("Recurring spot", "mm"),
    "single_spot_mm": ("Single spot", "mm"),
}

blueprint = Blueprint("running", __name__, url_prefix="/range")


@blueprint.get("")
def desk() -> str:
    name, units = ranges.asked_range()
    running = [unit for unit in units if unit.health.get("job")]
    lead = running[0] if running else None
    design = lead and library.design_called(scope(), lead.health["job"])
    taught = lead and library.taught_job(scope(), lead.name, lead.health["run"] or "")
    return render_template(
        "jobs/desk.html",
        range=name,
        units=units,
        running=running,
        lead=lead,
        alike=_with_the_same_screens(running),
        colourways=library.colourways(scope(), design["job_id"]) if design else [],
        taught=taught,
        standard=taught and library.one_standard(scope(), taught["standard_id"]),
        roll=next(rolls.find_rolls(scope({"range": name}), "", 1), None),
        layout=stations.layout(scope(), name),
        modes=MODES,
        tolerances=TOLERANCES,
    )


def _with_the_same_screens(units: list[Unit]) -> list[list[Unit]]:
    """Without CAD, each unit finds its own colours."""

    def names(unit: Unit) -> list[str]:
        return [screen["name"] or "" for screen in unit.health["screens"] or []]

    return [list(alike) for _, alike in groupby(sorted(units, key=names), names)]


def _saved(message: str, name: str) -> Response:
    return done(message, None if "stay" in request.args else url_for(".desk", range=name))


def _set(units: list[Unit], **settings: object) -> str:
    told = ranges.with_job(units)
    ranges.tell(told, {"command": "settings", "settings": settings})
    return ranges.left_out(units, told)


@blueprint.post("/mode")
def set_mode() -> Response:
    (name, units), mode = ranges.asked_range(), request.values.get("mode")
    if mode not in MODES:
        raise InputError("Choose Set-up, Run or Wash")
    for unit in ranges.with_job(units) if mode == "run" else []:
        taught = library.taught_job(scope(), unit.name, unit.health["run"] or "")
        if taught and not taught["standard_id"]:
            raise InputError("This job was learned from set-up cloth. Approve good print as the standard to run")
    return _saved(f"Switched to {words(mode)}{_set(units, mode=mode)}", name)


@blueprint.post("/tolerances")
@needs_role("engineer")
def set_tolerances() -> Response:
    name, units = ranges.asked_range()
    typed = {key: form_number(key, unit) for key, (_, unit) in TOLERANCES.items()}
    for key, number in typed.items():
        if number is None or not 0.01 <= number <= 100:
            raise InputError(f"{TOLERANCES[key][0]}: give a tolerance from 0.01 to 100")
    return _saved(f"Tolerances saved{_set(units, **typed)}", name)


@blueprint.post("/masks")
@needs_role("engineer")
def set_masks() -> Response:
    name, units = ranges.asked_range()
    typed = zip(request.form.getlist("from_mm"), request.form.getlist("to_mm"), strict=False)
    masks = [_mask(*ends) for ends in typed if "".join(ends).strip()]
    _set(_named(units), masks_mm=masks)
    return _saved("Masks saved", name)


def _mask(*ends: str) -> list[float]:
    try:
        from_mm, to_mm = (parse_number(text, unit="mm") for text in ends)
    except ValueError as error:
        raise InputError(f"A mask needs both of its ends: {error}") from error
    if not 0 <= from_mm < to_mm <= 10_000:
        raise InputError(f"A mask cannot go from {from_mm:g} to {to_mm:g} mm")
    return [from_mm, to_mm]


def _named(units: list[Unit]) -> list[Unit]:
    return [unit for unit in units if unit.name in request.form.getlist("unit")]


@blueprint.post("/stations")
def set_stations() -> Response:
    name, units = ranges.asked_range()
    chosen = ranges.with_job(_named(units))
    _set(chosen, stations=form_stations(len(chosen[0].health["screens"] or [])))
    return _saved("Stations saved", name)


def form_stations(screens: int) -> tuple[int, ...]:
    typed = [text for text in request.form.getlist("station") if text.strip()]
    if len(typed) != screens:
        raise InputError(f"Give a station for each of the {screens} screens")
    chosen = tuple(whole_number(text, "station", MAX_STATION) for text in typed)
    if twice := [station for station in chosen if chosen.count(station) > 1]:
        raise InputError(f"Station {twice[0]} cannot hold two screens")
    return chosen


@blueprint.post("/layout")
@needs_role("engineer")
def set_layout() -> Response:
    name, _ = ranges.asked_range()
    typed = {"stations": form_whole("stations", MAX_STATION)}
    lengths = {key: form_number(key, "mm") for key in ("pitch_mm", "camera_mm")}
    if None in (*typed.values(), *lengths.values()):
        raise InputError("Give the number of stations and both distances")
    write("set_layout", range=name, **typed, **lengths)
    return _saved("Distances saved", name)


@blueprint.post("/corrected")
def corrected() -> Response:
    name, units = ranges.asked_range()
    unit, number = ranges.with_job(units)[0], request.args.get("screen", type=int)
    screen = next((each for each in unit.health["screens"] or [] if each["screen"] == number), None)
    if screen is None:
        raise InputError("This job has no such screen")
    run = plant.latest_run(scope(), unit.id or 0) or {}
    # Once the new print is in view, it takes a revolution to measure all of it.
    way_mm = stations.layout(scope(), name).to_camera_mm(screen["station"])
    until_mm = (unit.health["length_mm"] or 0) + way_mm + (run.get("circumference_mm") or 0)
    write("note_correction", unit=unit.name, run=unit.health["run"], screen=number, until_mm=until_mm)
    return done("")
