"""Editing a machine's rollers."""

from typing import Any

from flask import Blueprint, url_for
from werkzeug import Response

from strikeoff_host.queries import plant
from strikeoff_host.web.context import done, form_number, form_text, form_time_s, or_404, scope, write

blueprint = Blueprint("rollers", __name__, url_prefix="/bands/machines/<int:machine_id>/rollers")


@blueprint.post("")
def add(machine_id: int) -> Response:
    machine = or_404(plant.one_machine(scope(), machine_id))
    write("add_roller", machine=machine["name"], kind=machine["kind"], **_typed_roller())
    return _back("Roller added", machine_id)


@blueprint.post("/<int:roller_id>")
def change(machine_id: int, roller_id: int) -> Response:
    write("change_roller", roller_id=roller_id, **_typed_roller())
    return _back("Roller saved", machine_id)


@blueprint.post("/<int:roller_id>/delete")
def delete(machine_id: int, roller_id: int) -> Response:
    write("delete_roller", roller_id=roller_id)
    return _back("Roller deleted", machine_id)


def _typed_roller() -> dict[str, Any]:
    return {
        "name": form_text("name"),
        "diameter_mm": form_number("diameter_mm", "mm"),
        "interval_mm": form_number("interval_mm", "mm"),
        "fitted_s": form_time_s("fitted"),
        "removed_s": form_time_s("removed"),
    }


def _back(message: str, machine_id: int) -> Response:
    return done(message, url_for("bands.machine", machine_id=machine_id))
