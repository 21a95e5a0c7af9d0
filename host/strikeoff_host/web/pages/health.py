"""`/healthz`, for the plant's monitoring. It needs no login, so it gives counts and no names."""

import sqlite3

from flask import Blueprint, Response, jsonify

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.web.context import database, scope
from strikeoff_host.web.units import units_by_range

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def check() -> tuple[Response, int]:
    snapshot = client.snapshot(database())
    try:
        units = [unit for on_range in units_by_range(scope(), snapshot).values() for unit in on_range]
    except (InputError, sqlite3.Error):
        return jsonify(status="down", reason="the database cannot be read"), 503
    if not snapshot["running"] or snapshot["problem"]:
        reason = "records are not being stored" if snapshot["running"] else "the daemon is not running"
        return jsonify(status="down", reason=reason), 503
    blind = sum(unit.blindness(scope()) is not None for unit in units)
    degraded = blind or snapshot.get("mqtt") == "disconnected"
    counts = {"units": len(units), "silent_units": sum(unit.silent for unit in units), "blind_units": blind}
    facts = {name: snapshot.get(name) for name in ("mqtt", "free_mb")}
    return jsonify(status="degraded" if degraded else "ok", **counts, **facts), 200
