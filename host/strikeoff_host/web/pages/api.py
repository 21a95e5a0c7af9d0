"""Every report as JSON or CSV, streamed."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice

from flask import Blueprint, Response, abort, current_app, jsonify, request
from werkzeug.exceptions import ServiceUnavailable

from strikeoff_host.queries import export
from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.store.database import open_for_reading
from strikeoff_host.web.context import database

# A download holds one of the server's threads for as long as it lasts, and the pages need the rest.
MOST_EXPORTS = 4
_SHORT_EXPORT_ROWS = 500
_PAUSE_S = 0.003

blueprint = Blueprint("api", __name__, url_prefix="/api")
blueprint.record_once(lambda state: state.app.extensions.update(exports=threading.BoundedSemaphore(MOST_EXPORTS)))


@blueprint.get("")
def index() -> Response:
    return jsonify({name: {"about": each.about, "parameters": each.parameters()} for name, each in REPORTS.items()})


@blueprint.get("/<name>")
@blueprint.get("/<name>.<any(json, csv):form>")
def report(name: str, form: str = "json") -> Response:
    if name not in REPORTS:
        abort(404)
    with ExitStack() as held:
        # The answer outlives the request, so it has a connection of its own.
        rows = iter(REPORTS[name].run(held.enter_context(closing(open_for_reading(database()))), request.args))
        first = list(islice(rows, _SHORT_EXPORT_ROWS + 1))
        pieces = (export.as_csv if form == "csv" else export.as_json_list)(chain(first, rows))
        if len(first) > _SHORT_EXPORT_ROWS:
            exports = current_app.extensions["exports"]
            if not exports.acquire(timeout=1):
                raise ServiceUnavailable(f"{MOST_EXPORTS} exports are running. Try again shortly.", retry_after=30)
            held.callback(exports.release)
            pieces = _giving_way(pieces)
        response = Response(pieces, mimetype="text/csv" if form == "csv" else "application/json")
        if form == "csv":
            response.headers["Content-Disposition"] = f'attachment; filename="strikeoff-{name}.csv"'
        response.call_on_close(held.pop_all().close)
    return response


def _giving_way(pieces: Iterator[str]) -> Iterator[str]:
    """Without a pause, a quick download keeps the interpreter from the threads that draw the live pages."""
    for piece in pieces:
        yield piece
        time.sleep(_PAUSE_S)
