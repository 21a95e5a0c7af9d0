"""Serves the dashboard with waitress."""

import socket
from copy import copy
from typing import Any

from flask import Flask, Request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from strikeoff_host.web.guards import LARGEST_FORM, LARGEST_UPLOAD


def make_server(app: Flask, listener: socket.socket) -> Any:
    class Parser(HTTPRequestParser):
        """Waitress stores a whole body before the app is asked, so a stranger could fill the database's disk."""

        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None and app.config["SIGN_IN"] and not _has_signed_in(app, self.headers):
                self.adj = copy(self.adj)
                self.adj.max_request_body_size = LARGEST_FORM

    class Channel(HTTPChannel):
        parser_class = Parser

    server: Any = create_server(
        app,
        sockets=[listener],
        threads=16,
        connection_limit=400,
        max_request_body_size=LARGEST_UPLOAD,
        outbuf_high_watermark=1 << 20,  # a slow download waits, instead of piling up in memory
        ident="strikeoff",
    )
    server.channel_class = Channel
    return server


def _has_signed_in(app: Flask, headers: Any) -> bool:
    """By the cookie's signature alone. Whether that person may still upload is for the app to say."""
    session = app.session_interface.open_session(app, Request({"HTTP_COOKIE": headers.get("COOKIE", "")}))
    return session is not None and "user" in session
