"""Keeps the dashboard running in a process of its own, so that no page can slow the writer."""

import contextlib
import json
import logging
import os
import select
import subprocess
import sys
import time

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import TcpAddress
from strikeoff_host.daemon.config import HostConfig
from strikeoff_host.ingest.hub import listen
from strikeoff_host.state import real_path

log = logging.getLogger("strikeoff.host")

_RESTART_S = 2.0


class Dashboard:
    """The port stays ours while the process restarts, so browsers wait a moment and see no error."""

    def __init__(self, config: HostConfig) -> None:
        self._listener = listen(config.bind, config.port)
        host, port = self._listener.getsockname()[:2]
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        self.url = str(TcpAddress(reachable, port)).replace("tcp", "http", 1) + "/"
        self._settings = {
            "db": str(real_path(config.db)),
            "bind": host,
            "allowed_hosts": config.allowed_hosts,
            "listener": self._listener.fileno(),
            "probe": (reachable, port),
        }
        self.ready = False
        self._restart_s: float | None = None
        self._process = self._start()

    def tend(self) -> None:
        if not self.ready and self._process.stdout and select.select([self._process.stdout], [], [], 0)[0]:
            if (said := self._process.stdout.readline().decode().strip()) != "ready":
                raise InputError(said or "the dashboard could not start")
            self.ready = True
        if self._restart_s is None and self.ready and self._process.poll() is not None:
            self._restart_s = time.monotonic() + _RESTART_S
        elif self._restart_s is not None and time.monotonic() > self._restart_s:
            log.error("The dashboard stopped with status %s; starting it again", self._process.returncode)
            self._stop()
            self._process, self._restart_s = self._start(), None

    def close(self) -> None:
        self._stop()
        self._listener.close()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "strikeoff_host.daemon.dashboard_process", json.dumps(self._settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[self._listener.fileno()],
            env={name: value for name, value in os.environ.items() if name != "NOTIFY_SOCKET"},
            # Ctrl-C is for us: we stop the dashboard in its turn.
            process_group=0,
        )

    def _stop(self) -> None:
        with self._process:
            if self._process.stdin:
                self._process.stdin.close()
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout=5)
            self._process.kill()
