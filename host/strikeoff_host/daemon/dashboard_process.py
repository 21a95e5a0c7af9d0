"""The dashboard's process. It ends with its parent, and when it no longer answers."""

import http.client
import json
import logging
import os
import select
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_host.state import StateFolder
from strikeoff_host.web import create_app
from strikeoff_host.web.priors import keep_delivered
from strikeoff_host.web.ranges import resume_changeovers
from strikeoff_host.web.server import make_server

_PROBE_EVERY_S = 20
_MISSED_PROBES = 3


def main() -> None:
    settings = json.loads(sys.argv[1])
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    threading.Thread(target=_watch, args=settings["probe"], daemon=True).start()
    db = Path(settings["db"])
    try:
        app = create_app(db, bind=settings["bind"], allowed_hosts=settings["allowed_hosts"])
    except InputError as error:
        print(error)
        sys.exit(1)
    # Uploads wait in temporary files, and /tmp may be held in memory.
    tempfile.tempdir = str(StateFolder(db).subfolder("uploads"))
    listener = socket.socket(fileno=settings["listener"])
    listener.set_inheritable(False)
    server = make_server(app, listener)
    threading.Thread(target=keep_delivered, args=(db,), daemon=True).start()
    resume_changeovers(app)
    print("ready", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    server.run()


def _watch(host: str, port: int) -> None:
    missed = 0
    # The parent never writes to our input, so it becomes readable only when the parent closes it or dies.
    while missed < _MISSED_PROBES and not select.select([sys.stdin], [], [], _PROBE_EVERY_S)[0]:
        missed = 0 if _answers(host, port) else missed + 1
    # The whole group, so that no teaching is left running.
    os.killpg(os.getpid(), signal.SIGKILL)


def _answers(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=_PROBE_EVERY_S)
    try:
        connection.request("GET", "/healthz")
        connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
    return True


if __name__ == "__main__":
    main()
