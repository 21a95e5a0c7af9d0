"""Refuses requests that name another host, come from another site or are too large, and sets the browser's limits."""

import hmac
import ipaddress
import secrets
import socket
from collections.abc import Callable, Sequence
from typing import TypeVar
from urllib.parse import urlsplit

from flask import Flask, Response, abort, current_app, request, session

from strikeoff_edge.link.address import is_loopback

View = TypeVar("View", bound=Callable)

LARGEST_FORM = 64 * 1024
LARGEST_UPLOAD = 2000 << 20  # sixteen uncompressed 1-bit films of 640 x 1,800 mm at 508 dpi are 910 MB
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _host_name(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").removesuffix(".")
    except ValueError:
        return ""


def check_host(app: Flask, bind: str, allowed_hosts: Sequence[str]) -> None:
    """A stranger's domain can be pointed at this computer to read its pages, so only known names are answered."""
    shared = not is_loopback(bind)
    own = socket.gethostname().lower()
    listed = {name.lower() for name in allowed_hosts}
    names = listed | ({bind.lower(), own, f"{own}.local"} if shared else set())

    @app.before_request
    def refuse_other_hosts() -> None:
        name = _host_name(request.host_url)
        if not (is_loopback(name) or name in names or (shared and _is_address(name))):
            abort(400, "The dashboard does not answer to this name. Add it to allowed_hosts in the host's config file.")
        origin = request.headers.get("Origin")
        # A proxy in front may have rewritten the Host header, but then its name is listed.
        same_site = origin is None or origin.partition("://")[2] == request.host or _host_name(origin) in listed
        if request.method == "POST" and not same_site:
            abort(403, "This form was sent from another site.")


def takes_upload(view: View) -> View:
    """Marks a view that may be sent a file."""
    view.__dict__["takes_upload"] = True
    return view


def check_posts(app: Flask) -> None:
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_FORM
    app.jinja_env.globals.update(csrf_token=csrf_token, LARGEST_UPLOAD=LARGEST_UPLOAD)
    app.before_request(_check_post)
    app.after_request(_add_headers)


def csrf_token() -> str:
    if "csrf" not in session:
        session["csrf"] = secrets.token_urlsafe(24)
    return str(session["csrf"])


def _check_post() -> None:
    if request.method != "POST" or request.endpoint is None:
        return
    if getattr(current_app.view_functions[request.endpoint], "takes_upload", False):
        request.max_content_length = LARGEST_UPLOAD
    sent = request.form.get("csrf", "")
    if "csrf" not in session or not hmac.compare_digest(sent.encode(), session["csrf"].encode()):
        abort(403, "This form has expired. Reload the page and try again.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
