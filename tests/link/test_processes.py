"""`strikeoff host` as a process."""

import json
import os
import resource
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest

from link.processes import column, eventually, host_process, kill_both_sides
from link.simulation import numbered
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host import client


@pytest.mark.parametrize("kind", ["pty", "tcp"])
def test_exactly_once_with_both_sides_killed(tmp_path, kind):
    assert kill_both_sides(tmp_path, kind, kills=4, seed=0) > 200


def dashboard_pid(host):
    children = Path(f"/proc/{host.pid}/task/{host.pid}/children")
    if not children.exists():
        pytest.skip("this kernel does not list a process's children")
    return int(children.read_text())


def test_it_reports_to_systemd_restarts_its_dashboard_and_stops_cleanly(db):
    name = f"strikeoff-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + name)
        systemd.settimeout(60)
        env = os.environ | {"NOTIFY_SOCKET": "@" + name, "WATCHDOG_USEC": "2000000"}
        with host_process(db, "tcp://127.0.0.1:0", "--json", env=env, stdout=subprocess.PIPE) as host:
            for state in (b"READY=1", b"WATCHDOG=1"):
                eventually(lambda state=state: systemd.recv(100) == state)
            url = json.loads(host.stdout.readline())["dashboard"]
            os.kill(dashboard_pid(host), 9)
            with urllib.request.urlopen(url + "healthz", timeout=60) as answer:
                assert answer.status == 200
            dashboard = dashboard_pid(host)
            host.terminate()
            eventually(lambda: systemd.recv(100) == b"STOPPING=1")
            assert host.wait(timeout=30) == 0
    assert not Path(f"/proc/{dashboard}").exists()


def test_a_full_disk_stops_acknowledgements_and_loses_nothing(db, tmp_path):
    with host_process(db, "tcp://127.0.0.1:0", stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        with Uplink(client.snapshot(db)["links"][0], "unit", tmp_path / "spool") as link:
            link.send_event(numbered(0))
            assert link.wait_acknowledged(60)
            limits = resource.prlimit(host.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(host.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
            for n in range(1, 2000):
                link.send_event(numbered(n))
            assert "Nothing can be stored" in eventually(lambda: client.snapshot(db)["problem"])
            link.send_health({"state": "inspecting"})
            eventually(lambda: client.snapshot(db)["units"]["unit"]["health"])
            assert not link.acknowledged and column(db, "SELECT start_mm FROM uninspected") == [0]
            resource.prlimit(host.pid, resource.RLIMIT_FSIZE, limits)
            assert link.wait_acknowledged(60)
    assert column(db, "SELECT start_mm FROM uninspected ORDER BY id") == list(range(2000))
    assert column(db, "SELECT kind FROM link_incidents") == []
