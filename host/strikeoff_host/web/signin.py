"""Who is asking, and what they may do."""

import hashlib
import re
import secrets
import time
import unicodedata
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from flask import Blueprint, Flask, abort, current_app, g, redirect, render_template, request, session, url_for
from werkzeug import Response

from strikeoff_edge.errors import InputError
from strikeoff_edge.whole import written_whole
from strikeoff_host.queries import plant
from strikeoff_host.queries.filters import Row
from strikeoff_host.state import StateFolder
from strikeoff_host.web.context import done, scope, wants_json
from strikeoff_host.web.guards import View
from strikeoff_host.web.passwords import Doorkeeper

ROLES = ("viewer", "operator", "engineer")
SIGNED_IN_S = 13 * 3600  # the longest shift, and its handover
_OPEN_TO_ALL = {"static", "signin.form", "signin.enter", "signin.leave", "health.check"}

blueprint = Blueprint("signin", __name__)


class Person(NamedTuple):
    name: str
    role: str

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)


def needs_role(role: str) -> Callable[[View], View]:
    """Without this mark, a viewer may GET a view and an operator may POST to it."""

    def mark(view: View) -> View:
        view.__dict__["role"] = role
        return view

    return mark


def install(app: Flask, required: bool) -> None:
    secret = _secret(app.config["DATABASE"])
    app.config.update(
        SIGN_IN=required,
        SECRET_KEY=secret,
        # Cookies ignore the port, so two hosts on one computer would otherwise sign each other's users out.
        SESSION_COOKIE_NAME=f"strikeoff-{_digest(secret)[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=365),
    )
    app.extensions["doorkeeper"] = Doorkeeper()
    app.before_request(_admit)
    app.register_blueprint(blueprint)


def _secret(db: Path) -> str:
    """Kept beside the database and not in it, so that a copy of the data cannot forge a session."""
    path = StateFolder(db).subfolder("dashboard") / "session.key"
    if not path.exists():
        with written_whole(path) as draft:
            draft.write_text(secrets.token_hex(32), encoding="ascii")
    return path.read_text(encoding="ascii")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _admit() -> Response | None:
    if request.endpoint in _OPEN_TO_ALL:
        return None
    person = (_from_session() or _from_header()) if current_app.config["SIGN_IN"] else Person("local", "engineer")
    if person is None:
        if wants_json() or request.method != "GET":
            abort(401, "Sign in first.")
        return redirect(url_for("signin.form", next=request.full_path.rstrip("?")))
    g.person = person
    view = current_app.view_functions.get(request.endpoint or "")
    role = getattr(view, "role", "operator" if request.method == "POST" else "viewer")
    if not person.may(role):
        abort(403, f"This needs the {role} role, and you are signed in as {person.role}.")
    return None


def _user(name: str) -> Row | None:
    folded = " ".join(unicodedata.normalize("NFC", name).split()).casefold()
    return next(iter(scope().rows("SELECT * FROM users WHERE name = ?", folded)), None)


def _from_session() -> Person | None:
    user = _user(session["user"]) if "user" in session else None
    if user is None or session["password"] != _digest(user["password_hash"]):
        return None
    age_s = time.time() - session["since_s"]
    if not session.permanent:
        return Person(user["name"], user["role"]) if age_s < SIGNED_IN_S else None
    if age_s > SIGNED_IN_S:
        session["since_s"] = time.time()
    # Anyone can walk up to a wall display, so it only looks, whoever signed it in.
    return Person(user["name"], "viewer")


def _from_header() -> Person | None:
    """Scripts may send a name and password with each call of the API."""
    sent = request.authorization
    if request.blueprint != "api" or sent is None or sent.type != "basic":
        return None
    user = _checked_user(sent.username or "", sent.password or "")
    return Person(user["name"], "viewer") if user else None


def _checked_user(name: str, password: str) -> Row | None:
    user = _user(name)
    stored = user["password_hash"] if user else None
    doorkeeper: Doorkeeper = current_app.extensions["doorkeeper"]
    return user if doorkeeper.admits(request.remote_addr or "", password, stored) else None


@blueprint.get("/login")
def form() -> Response | str:
    if not current_app.config["SIGN_IN"]:
        return redirect(url_for("live.board"))
    return render_template("signin.html", any_users=bool(plant.users(scope())))


@blueprint.post("/login")
def enter() -> Response:
    user = _checked_user(request.form.get("name", ""), request.form.get("password", ""))
    if user is None:
        raise InputError("That name and password do not match")
    session.clear()
    session.update(user=user["name"], password=_digest(user["password_hash"]), since_s=time.time())
    session.permanent = "wall" in request.form
    target = request.form.get("next", "")
    on_this_site = re.fullmatch(r"/(?![/\\])[^\x00-\x20\x7f]*", target)
    return done(f"Signed in as {user['name']}", target if on_this_site else url_for("live.board"))


@blueprint.post("/logout")
def leave() -> Response:
    session.clear()
    return done("Signed out", url_for("signin.form"))
