"""The dashboard. It reads the database itself, and hands every change to the one writer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from flask import Flask

from strikeoff_edge.link.address import is_loopback
from strikeoff_host.web import context, drawing, errors, guards, links, ranges, signin, wording
from strikeoff_host.web.pages import BLUEPRINTS


def create_app(db: Path, *, bind: str = "127.0.0.1", allowed_hosts: Sequence[str] = (), **settings: Any) -> Flask:
    """The dashboard for a database. People must sign in unless it can be reached from this computer alone."""
    app = Flask(__name__)
    app.config.update(DATABASE=Path(db), **settings)
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    guards.check_host(app, bind, allowed_hosts)
    signin.install(app, required=not all(map(is_loopback, [bind, *allowed_hosts])))
    guards.check_posts(app)
    for part in (context, errors, links, ranges, wording, drawing):
        part.install(app)
    for blueprint in BLUEPRINTS:
        app.register_blueprint(blueprint)
    return app
