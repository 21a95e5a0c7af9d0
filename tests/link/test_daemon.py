"""The daemon on a thread, with real units, sockets and clients."""

import contextlib
import socket
import sqlite3
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from link.processes import column, eventually, free_port, host_thread, live, null_modem
from link.simulation import alarm, numbered
from strikeoff_edge.errors import InputError
from strikeoff_edge.link.address import parse_link
from strikeoff_edge.link.probe import probe
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host import client
from strikeoff_host.daemon import running
from strikeoff_host.ingest import hub, units
from strikeoff_host.keys import Keys, new_key_text
from strikeoff_host.state import StateFolder


@pytest.fixture
def url(db):
    with host_thread(db) as host:
        yield host.link_urls[0]


@pytest.fixture
def link(db, url, tmp_path):
    with Uplink(url, "unit", tmp_path / "spool") as link:
        eventually(lambda: live(db).get("connected"))
        yield link


def add_roller(db, name):
    return client.submit(db, "add_roller", machine="m", kind="range", name=name, interval_mm=30)


def test_everything_that_a_unit_sends_arrives(db, link):
    link.send_event(alarm(1))
    link.send_picture("run", 1, b"picture")
    link.send_frame("batch", "1.png", b"frame")
    link.send_health({"state": "inspecting"})
    link.send_view(b"view")
    assert link.wait_acknowledged(60)
    assert column(db, "SELECT jpeg FROM pictures") == [b"picture"]
    assert (client.frames_folder(db, "unit", "batch") / "1.png").read_bytes() == b"frame"
    assert eventually(lambda: client.latest_view(db, "unit")) == b"view"
    assert eventually(lambda: live(db)["health"]) == {"state": "inspecting"}
    link.close()
    eventually(lambda: not live(db)["connected"])


def test_a_job_goes_down_and_its_outcome_comes_back(db, link, tmp_path):
    (job := tmp_path / "meadow.job").write_bytes(bytes(range(256)) * 8000)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(client.send_command, db, "unit", {"command": "change_job"}, job, 60)
        (command,) = eventually(link.commands)
        assert command.path.read_bytes() == job.read_bytes()
        link.reply(command, {"job": "Meadow"})
        assert result.result() == {"job": "Meadow"}
    assert not command.path.exists()
    with pytest.raises(InputError, match="did not answer"):
        client.send_command(db, "unit", {"command": "silence"}, timeout_s=0.2)


def test_writes_work_with_and_without_a_daemon_however_deep_the_folder(tmp_path):
    db = tmp_path / ("deep " * 30) / "mill.db"
    db.parent.mkdir()
    assert not client.snapshot(db)["running"]
    add_roller(db, "alone")
    with host_thread(db) as host, ThreadPoolExecutor(8) as pool:
        list(pool.map(add_roller, [db] * 20, map(str, range(20))))
        with pytest.raises(InputError, match="Unknown write"):
            client.submit(db, "drop_everything")
        assert host._writer.db.execute("PRAGMA synchronous").fetchone() == (2,)
        assert stat.S_IMODE(StateFolder(db).path.stat().st_mode) == 0o700
    add_roller(db, "after")
    assert column(db, "SELECT count(*) FROM rollers") == [22]


def test_a_second_daemon_and_a_second_user_of_a_spool_are_refused(db, link, url, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "_LOCK_WAIT_S", 0.1)
    (alias := tmp_path / "alias.db").symlink_to(db)
    with pytest.raises(InputError, match="another `strikeoff host`"), host_thread(alias):
        pass
    with pytest.raises(InputError, match="another unit"):
        Uplink(url, "other", tmp_path / "spool")


def test_a_locked_database_delays_acknowledgement(db, link):
    with contextlib.closing(sqlite3.connect(db, timeout=60)) as other:
        other.execute("BEGIN IMMEDIATE")
        link.send_event(numbered(0))
        assert "locked" in eventually(lambda: client.snapshot(db)["problem"])
        assert not link.acknowledged
    assert link.wait_acknowledged(60)


def test_twins_are_both_stored_and_reported(db, link, url, tmp_path, monkeypatch):
    monkeypatch.setattr(units, "_TWIN_PROOF_S", 0.1)
    with Uplink(url, "unit", tmp_path / "clone") as clone:
        eventually(lambda: column(db, "SELECT kind FROM link_incidents") == ["twins"])
        for n, each in enumerate((link, clone)):
            each.send_event(numbered(n))
            assert each.wait_acknowledged(60)
        with pytest.raises(InputError, match="two units"):
            client.send_command(db, "unit", {})
    assert column(db, "SELECT start_mm FROM uninspected") == [0, 1]


def test_garbage_and_idle_connections_are_dropped_and_hold_up_nobody(db, link, url, monkeypatch):
    monkeypatch.setattr(hub, "MAX_STRANGERS", 10)
    monkeypatch.setattr(hub, "STRANGER_S", 0.5)
    with contextlib.ExitStack() as opened:
        address = ("127.0.0.1", parse_link(url).port)
        idle = [opened.enter_context(socket.create_connection(address, 60)) for _ in range(30)]
        with pytest.raises(ConnectionError):
            for _ in range(10000):
                idle[-1].sendall(b"garbage\xc0" * 10000)
        link.send_event(numbered(0))
        assert link.wait_acknowledged(60)
        assert [connection.recv(1) for connection in idle[:-1]] == [b""] * 29


def test_a_network_link_needs_a_key_and_a_removed_key_cuts_its_unit_off(db, tmp_path):
    keys, key_file = Keys(StateFolder(db)), tmp_path / "unit.key"
    key_file.write_text(new_key_text("unit"))
    with host_thread(db, ("tcp://0.0.0.0:0",)) as host:
        url = host.link_urls[0].replace("0.0.0.0", "127.0.0.1")
        assert "needs a key" in probe(url, "unit", timeout_s=60)
        keys.save("unit", key_file.read_text())
        assert probe(url, "unit", key_file, timeout_s=60) is None
        with Uplink(url, "unit", tmp_path / "spool", key_file) as link:
            link.send_event(numbered(0))
            assert link.wait_acknowledged(60)
            keys.remove("unit")
            eventually(lambda: "no key for this unit" in (link.problem or ""))


def test_a_unit_keeps_its_events_until_a_host_appears(db, tmp_path):
    url = f"tcp://127.0.0.1:{free_port()}"
    with Uplink(url, "unit", tmp_path / "spool") as link:
        link.send_event(numbered(0))
        assert not link.wait_acknowledged(0.1)
    with Uplink(url, "unit", tmp_path / "spool") as link, host_thread(db, (url,)):
        assert link.wait_acknowledged(60)
    assert column(db, "SELECT time_s FROM uninspected")[0] < time.time() - 0.1


def test_a_serial_port_may_be_plugged_in_late_and_again(db, tmp_path):
    near, far = tmp_path / "near", tmp_path / "far"
    with host_thread(db, (str(near),)), Uplink(f"{far}?baud=9600", "unit", tmp_path / "spool") as link:
        assert "no such device" in client.snapshot(db)["link_problems"][str(near)]
        for n in range(2):
            link.send_event(numbered(n))
            with null_modem(9600) as ends:
                for name, end in zip((near, far), ends, strict=True):
                    name.symlink_to(end)
                assert link.wait_acknowledged(60)
                near.unlink()
                far.unlink()
    assert column(db, "SELECT start_mm FROM uninspected") == [0, 1]
