"""Real hosts, units and serial lines for tests."""

import contextlib
import os
import random
import select
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import tty
from pathlib import Path

import strikeoff_firmware
from strikeoff_host import client
from strikeoff_host.daemon.config import HostConfig
from strikeoff_host.daemon.running import Host
from tools import needs

STRIKEOFF = [sys.executable, "-c", "from strikeoff_host.cli import main; main()"]


def eventually(find, timeout_s=60, every_s=0.02):
    deadline_s = time.monotonic() + timeout_s
    while not (found := find()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(every_s)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def rows(db, query):
    with contextlib.closing(sqlite3.connect(f"{db.as_uri()}?mode=ro", uri=True, timeout=30)) as connection:
        return connection.execute(query).fetchall()


def column(db, query):
    return [row[0] for row in rows(db, query)]


def live(db, unit="unit"):
    return client.snapshot(db)["units"].get(unit, {})


@contextlib.contextmanager
def running(command, **options):
    with subprocess.Popen([str(part) for part in command], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def host_process(db, link, *more, **options):
    options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL} | options
    return running([*STRIKEOFF, "host", "--db", db, "--link", link, "--port", 0, *more], **options)


def micropython(script, device, spool, argument):
    """One of the units in tests/firmware."""
    spool.mkdir()
    command = [needs("micropython"), Path(__file__).parents[1] / "firmware" / script, device, spool, argument]
    return running(command, env={"MICROPYPATH": f"{Path(strikeoff_firmware.__file__).parents[1]}:.frozen"})


@contextlib.contextmanager
def host_thread(db, links=("tcp://127.0.0.1:0",), **settings):
    """The daemon without its dashboard."""
    stop = threading.Event()
    with Host(HostConfig(db=db, links=links, **settings), dashboard=False) as host:
        thread = threading.Thread(target=host.run, args=(stop,))
        thread.start()
        try:
            yield host
        finally:
            stop.set()
            thread.join()


@contextlib.contextmanager
def null_modem(baud=None):
    """The names of two ptys joined back to back. Ptys ignore the baud rate, so this keeps to it."""
    (near, near_end), (far, far_end) = os.openpty(), os.openpty()
    stop = threading.Event()

    def carry(source, sink):
        free_s = 0.0
        while not stop.is_set():
            if select.select([source], [], [], 0.05)[0]:
                data = os.read(source, baud // 1000 if baud else 4096)
                if baud:
                    free_s = max(free_s, time.monotonic() - 0.005) + len(data) * 10 / baud
                    time.sleep(max(free_s - time.monotonic(), 0))
                # As on a real line, what nobody reads is lost.
                if select.select([], [sink], [], 0.05)[1]:
                    with contextlib.suppress(BlockingIOError):
                        os.write(sink, data)

    for master, end in ((near, near_end), (far, far_end)):
        tty.setraw(end)
        os.set_blocking(master, False)
    threads = [threading.Thread(target=carry, args=pair) for pair in ((near, far), (far, near))]
    for thread in threads:
        thread.start()
    try:
        yield os.ttyname(near_end), os.ttyname(far_end)
    finally:
        stop.set()
        for thread in threads:
            thread.join()
        for descriptor in (near, near_end, far, far_end):
            os.close(descriptor)


@contextlib.contextmanager
def line(kind):
    """The link URLs for the host and for the unit."""
    if kind == "pty":
        with null_modem() as ends:
            yield ends
    else:
        yield (f"tcp://127.0.0.1:{free_port()}",) * 2


def kill_both_sides(folder, kind, kills, seed):
    """SIGKILLs unit and host in turn, mid-stream, and checks the database. Returns how many events it holds."""
    chance, db, runs = random.Random(seed), folder / "mill.db", 0

    def stored():
        try:
            return column(db, "SELECT count(*) FROM uninspected")[0]
        except sqlite3.OperationalError:
            return 0

    def start_unit(count=10**9):
        nonlocal runs
        runs += 1
        with (folder / f"{runs}.sent").open("w") as sent:
            command = [sys.executable, Path(__file__).with_name("sender.py"), unit_url, folder / "spool", runs, count]
            return alive.enter_context(running(command, stdout=sent, stderr=subprocess.DEVNULL))

    with line(kind) as (host_url, unit_url), contextlib.ExitStack() as alive:
        host, unit = alive.enter_context(host_process(db, host_url)), start_unit()
        for turn in range(kills):
            enough = stored() + chance.randrange(20, 300)
            eventually(lambda enough=enough: stored() > enough)
            victim = unit if turn % 2 else host
            victim.kill()
            victim.wait()
            if victim is host:
                host = alive.enter_context(host_process(db, host_url))
            else:
                unit = start_unit(10**9 if turn < kills - 1 else 100)
        assert unit.wait(timeout=120) == 0

    found = rows(db, "SELECT CAST(key AS INT), start_mm FROM uninspected u JOIN runs r ON r.id = run_id ORDER BY u.id")
    expected = []
    for run in range(1, runs + 1):
        sent, count = (folder / f"{run}.sent").stat().st_size, sum(each == run for each, _ in found)
        # The kill may fall between an event's write and the mark that counts it.
        assert sent <= count <= sent + 1
        expected += [(run, n) for n in range(count)]
    assert found == expected
    assert set(column(db, "SELECT kind FROM link_incidents")) <= {"torn"}
    return len(found)
