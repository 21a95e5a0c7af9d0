"""What every page uses: the database, the form that was posted, and the way to answer it."""

import math
from collections.abc import Mapping
from pathlib import Path
from sqlite3 import Connection
from typing import Any, TypeVar

from flask import Flask, abort, current_app, flash, g, jsonify, redirect, request, url_for
from werkzeug import Response

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.text import parse_number
from strikeoff_host import client
from strikeoff_host.queries.filters import Scope, read_scope, whole_number
from strikeoff_host.store.database import open_for_reading

Found = TypeVar("Found")


def install(app: Flask) -> None:
    app.teardown_appcontext(_close_connection)


def database() -> Path:
    return Path(current_app.config["DATABASE"])


def connection() -> Connection:
    if "connection" not in g:
        g.connection = open_for_reading(database())
    found: Connection = g.connection
    return found


def _close_connection(error: BaseException | None) -> None:
    if "connection" in g:
        g.pop("connection").close()


def scope(filters: Mapping[str, str | None] | None = None) -> Scope:
    """The whole database, or what these typed filters leave of it."""
    if filters:
        return read_scope(connection(), filters)
    if "scope" not in g:
        g.scope = read_scope(connection(), {})
    whole: Scope = g.scope
    return whole


def or_404(found: Found | None) -> Found:
    if found is None:
        abort(404)
    return found


def write(write_name: str, /, **arguments: Any) -> Any:
    """Make a named change in the name of whoever is signed in. It is committed when this returns."""
    return client.submit(database(), write_name, by=g.person.name, **arguments)


def wants_json() -> bool:
    return request.blueprint == "api" or request.accept_mimetypes.best == "application/json"


def done(message: str, url: str | None = None) -> Response:
    """The answer to a form that worked: go to this address and say so there. With none, the live page stays put."""
    if url or not wants_json():
        flash(message)
    return jsonify(message=message, url=url) if wants_json() else redirect(url or url_for("live.board"), 303)


def form_text(name: str) -> str | None:
    return request.form.get(name, "").strip() or None


def form_whole(name: str, highest: int = 255) -> int | None:
    text = form_text(name)
    return whole_number(text, name, highest) if text else None


def form_number(name: str, unit: str) -> float | None:
    """A number as people type it, with a decimal point or comma, and perhaps its unit."""
    text = form_text(name)
    try:
        number = parse_number(text, unit=unit) if text else None
    except ValueError as error:
        raise InputError(f"{name.removesuffix(f'_{unit}').capitalize()}: {error}") from error
    if number is not None and not math.isfinite(number):
        raise InputError(f"{text!r} is not a number")
    return number


def form_time_s(name: str) -> float | None:
    text = form_text(name)
    return scope().site.parse(text) if text else None
