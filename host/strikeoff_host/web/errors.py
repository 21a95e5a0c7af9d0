"""Every refusal becomes one sentence: in JSON for scripts and forms, and on a page for a browser."""

import sqlite3

from flask import Flask, Response, jsonify, make_response, render_template, request
from werkzeug.exceptions import BadRequest, HTTPException, NotFound, ServiceUnavailable

from strikeoff_edge.errors import InputError
from strikeoff_host.web.context import wants_json


def install(app: Flask) -> None:
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(InputError, lambda error: _refuse(BadRequest(str(error))))
    app.register_error_handler(sqlite3.DatabaseError, lambda error: _refuse(ServiceUnavailable(f"Database: {error}")))
    # An id too large for SQLite names no row.
    app.register_error_handler(OverflowError, lambda error: _refuse(NotFound()))


def _refuse(error: HTTPException) -> Response:
    message = error.description
    if error.code == 404:
        message = "There is nothing at this address. Retention may have removed an old record."
    elif error.code == 413:
        limit = request.max_content_length or 0
        message = f"That is too large: the limit is {f'{limit >> 20} MB' if limit >> 20 else f'{limit >> 10} kB'}."
    body = jsonify(error=message) if wants_json() else render_template("error.html", name=error.name, message=message)
    response = make_response(body, error.code or 500)
    response.headers.extend((name, value) for name, value in error.get_headers() if name != "Content-Type")
    if error.code == 401 and request.blueprint == "api":
        response.headers["WWW-Authenticate"] = 'Basic realm="Strikeoff", charset="UTF-8"'
    return response
