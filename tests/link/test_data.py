"""Backup, restore and retention."""

import contextlib
import json
import os
import sqlite3
import subprocess
import time

import pytest
from click.testing import CliRunner

from link.processes import STRIKEOFF, column, host_thread
from link.simulation import alarm, numbered
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host.cli import main
from strikeoff_host.daemon.config import RetentionConfig
from strikeoff_host.daemon.retention import DAY_S, Retention
from strikeoff_host.store.events import apply_event, store_picture


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments])


def deliver(host, spool, numbers):
    with Uplink(host.link_urls[0], "unit", spool) as link:
        for n in numbers:
            link.send_event(numbered(n))
        assert link.wait_acknowledged(60)


def test_a_restored_backup_blocks_nothing_and_its_gap_is_recorded(db, tmp_path):
    backup, spool = tmp_path / "friday.db", tmp_path / "spool"
    with host_thread(db) as host:
        deliver(host, spool, range(5))
        assert run("backup", backup, "--db", db).exit_code == 0
        deliver(host, spool, range(5, 8))
        assert "stop it first" in run("restore", backup, "--db", db).output
    kept = json.loads(run("restore", backup, "--db", db, "--json").output)["kept"]
    with host_thread(db) as host:
        deliver(host, spool, [8])
    assert column(db, "SELECT start_mm FROM uninspected") == [0, 1, 2, 3, 4, 8]
    assert column(db, "SELECT kind FROM link_incidents") == ["restore", "gap"]
    assert column(db, "SELECT message FROM link_incidents")[1].startswith("3 events")
    assert column(tmp_path / kept, "SELECT count(*) FROM uninspected") == [8]
    assert backup.stat().st_mode & 0o077 == 0


def test_a_backup_overwrites_nothing_unasked(db, host, tmp_path):
    (other := tmp_path / "other").write_text("precious")
    assert "exists already" in run("backup", other, "--db", db).output
    assert "the database itself" in run("backup", db, "--db", db, "--replace").output
    assert "no such database" in run("backup", other, "--db", tmp_path / "typo.db", "--replace").output
    assert other.read_text() == "precious"


@pytest.mark.parametrize("fault", ["text", "empty", "cut short", "newer"])
def test_a_bad_backup_is_refused_and_the_database_untouched(db, host, tmp_path, fault):
    backup = tmp_path / "bad.db"
    run("backup", backup, "--db", db)
    host.close()
    before = db.read_bytes()
    if fault == "newer":
        with contextlib.closing(sqlite3.connect(backup)) as connection:
            connection.execute("PRAGMA user_version = 99")
    else:
        backup.write_bytes({"text": b"hello" * 100, "empty": b"", "cut short": backup.read_bytes()[:-9000]}[fault])
    done = run("restore", backup, "--db", db)
    assert done.exit_code == 1 and "bad.db" in done.output and done.output.count("\n") == 1
    assert db.read_bytes() == before and not list(tmp_path.glob("*before*"))


def store_aged(host, ages_days, picture_bytes=10):
    with host.writer.transaction():
        for n, age_days in enumerate(ages_days):
            time_s = time.time() - age_days * DAY_S
            apply_event(host.writer.db, "unit", alarm(n) | {"state": "cleared"}, time_s)
            store_picture(host.writer.db, "unit", "run", n, bytes(picture_bytes), time_s)


def tidy(host, free_bytes=None, **settings):
    retention = Retention(host.state, host.writer, RetentionConfig(**settings))
    if free_bytes:
        retention.free_bytes = free_bytes
    while retention.turn():
        pass
    return host.column("SELECT count(*) FROM pictures")[0], host.column("SELECT count(*) FROM defects")[0]


def test_pictures_go_before_history_and_the_marks_never(host):
    store_aged(host, [4000] * 300 + [800, 1])
    host.writer.db.execute("INSERT INTO link_marks VALUES ('unit', 'epoch', 302)")
    old, new = (host.state.subfolder("frames", "unit", batch) for batch in ("old", "new"))
    upload = host.state.subfolder("uploads", "cut short")
    for folder in (old, upload):
        os.utime(folder, (0, 0))
    assert tidy(host, picture_days=0, history_days=0, free_mb=0) == (302, 302)
    assert tidy(host, free_mb=0) == (1, 2)
    assert host.column("SELECT sequence FROM link_marks") == [302]
    assert new.exists() and not old.exists() and not upload.exists()


def test_a_filling_disk_takes_the_oldest_pictures_until_there_is_room(db, host):
    store_aged(host, range(700, 100, -1), picture_bytes=10_000)
    host.writer.db.execute("PRAGMA wal_checkpoint")
    size = db.stat().st_size
    assert tidy(host, lambda: size - db.stat().st_size, free_mb=1) == (400, 600)
    assert host.column("SELECT min(number) FROM defects JOIN pictures ON defect_id = id") == [200]
    assert host.incidents() == ["retention"]


def test_a_disk_filled_by_something_else_does_not_eat_recent_records(host):
    store_aged(host, [400, 100, 1])
    assert tidy(host, lambda: 0, free_mb=1) == (1, 2)


def test_an_impossible_free_space_deletes_nothing(host):
    store_aged(host, [400])
    assert tidy(host, free_mb=10**12) == (1, 1)


def test_a_clock_set_years_ahead_deletes_nothing(host, monkeypatch):
    store_aged(host, [1])
    tidy(host)
    later_s = time.time() + 8000 * DAY_S
    monkeypatch.setattr(time, "time", lambda: later_s)
    assert tidy(host) == (1, 1)


def test_a_start_with_the_clock_unset_does_not_stall_retention(host, monkeypatch):
    store_aged(host, [4000])
    with monkeypatch.context() as unset:
        unset.setattr(time, "time", lambda: 100.0)
        assert tidy(host) == (1, 1)
    assert tidy(host) == (0, 0)


@pytest.mark.parametrize(
    "words",
    [
        ("backup", "copy.db"),
        ("restore", "copy.db"),
        ("user", "list"),
        ("host", "--link", "tcp://127.0.0.1:0", "--port", "0"),
    ],
)
def test_a_loop_of_links_as_the_database_gets_one_line(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    os.symlink("loop.db", "loop.db")
    done = subprocess.run(
        [*STRIKEOFF, *words, "--db", "loop.db"],
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1), done.stderr
