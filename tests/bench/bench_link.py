"""The link and host: `python tests/bench/bench_link.py [alarm] [load] [flood] [bulk] [backlog] [faults] [kills]`.

With no argument it runs the first five. Hosts are real processes; the serial line is a throttled pair of ptys.
"""

import contextlib
import logging
import os
import random
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from link.processes import column, eventually, free_port, host_process, kill_both_sides, null_modem
from link.simulation import alarm, health, numbered, ordeal
from strikeoff_edge.link.address import parse_link
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host import client

LOOPBACK = "tcp://127.0.0.1:0"


@contextlib.contextmanager
def ready_host(folder, link):
    with host_process(folder / "mill.db", link, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process, folder / "mill.db", client.snapshot(folder / "mill.db")


def spread(seconds):
    return f"median {statistics.median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms of {len(seconds)}"


def usage(process):
    """CPU seconds, and peak MB."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    peak_kb = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK"), int(peak_kb) / 1000


def time_alarm(link, db, n):
    began_s = time.monotonic()
    link.send_event(alarm(n))
    eventually(lambda: column(db, f"SELECT 1 FROM defects WHERE number = {n}"))
    return time.monotonic() - began_s


def time_alarms(folder):
    chance = random.Random(0)
    for baud, count in ((115200, 15), (9600, 4)):
        (here := folder / str(baud)).mkdir()
        with (
            null_modem(baud) as (near, far),
            ready_host(here, near) as (_, db, _),
            Uplink(far, "unit", here / "spool") as link,
        ):
            link.send_event(alarm(0))
            link.wait_acknowledged()
            for _ in range(100):
                link.send_picture("run", 0, chance.randbytes(8000))
            delays_s = []
            for n in range(1, count + 1):
                link.send_health(health())
                time.sleep(chance.uniform(0.3, 0.7))
                delays_s.append(time_alarm(link, db, n))
            assert link.backlog_bytes > 100_000
        print(f"alarm behind 100 pictures at {baud} baud: {spread(delays_s)}")


def time_load(folder, units=50, rate=2000, seconds=10):
    """Every event is a new defect of full size, the dearest kind to store."""
    with ready_host(folder, LOOPBACK) as (process, db, host), contextlib.ExitStack() as opened:
        links = [opened.enter_context(Uplink(host["links"][0], f"unit {n}", folder / str(n))) for n in range(units)]
        eventually(lambda: all(link.connected for link in links))
        done, answers_s = threading.Event(), []

        def browse():
            while not done.wait(0.2):
                began_s = time.monotonic()
                with urllib.request.urlopen(host["dashboard"]) as page:
                    page.read()
                answers_s.append(time.monotonic() - began_s)

        with ThreadPoolExecutor(1) as pool:
            browsing, cpu_s, began_s = pool.submit(browse), usage(process)[0], time.monotonic()
            for n in range(rate * seconds):
                if n % units == 0:
                    time.sleep(max(began_s + n / rate - time.monotonic(), 0))
                links[n % units].send_event(alarm(n) | {"state": "cleared"})
                if n % rate < units:
                    links[n % units].send_health(health())
            sent_s = time.monotonic()
            for link in links:
                link.wait_acknowledged()
            ended_s = time.monotonic()
            done.set()
            browsing.result()
        (stored,) = column(db, "SELECT count(*) FROM defects")
        assert stored == rate * seconds
        print(
            f"{units} units, {stored} events: {stored / (ended_s - began_s):.0f} a second, the last stored"
            f" {ended_s - sent_s:.2f} s after it was sent; the writer took"
            f" {(usage(process)[0] - cpu_s) / stored * 1e6:.0f} us of CPU an event and {usage(process)[1]:.0f} MB"
        )
        print(f"the dashboard's front page meanwhile: {spread(answers_s)}")


def time_flood(folder, seconds=5):
    """Beside one sound unit: 200 silent connections, one that sends garbage, and a unit that never pauses."""
    with ready_host(folder, LOOPBACK) as (process, db, host), contextlib.ExitStack() as opened:
        link, hasty = (opened.enter_context(Uplink(host["links"][0], name, folder / name)) for name in ("a", "b"))
        address, end_s = ("127.0.0.1", parse_link(host["links"][0]).port), time.monotonic() + seconds
        for _ in range(200):
            opened.enter_context(socket.create_connection(address))

        def send_garbage():
            while time.monotonic() < end_s:
                with contextlib.suppress(OSError), socket.create_connection(address, 1) as connection:
                    connection.sendall(b"x\xc0" * 5_000_000)

        def send_events():
            while time.monotonic() < end_s:
                hasty.send_event(numbered(0))

        with ThreadPoolExecutor() as pool:
            floods, delays_s = [pool.submit(send_garbage), pool.submit(send_events)], []
            while not all(flood.done() for flood in floods):
                delays_s.append(time_alarm(link, db, len(delays_s)))
        print(f"alarm beside floods: {spread(delays_s)}; the writer took {usage(process)[1]:.0f} MB")


def time_bulk(folder, size=30_000_000):
    data = random.Random(0).randbytes(size)
    with ready_host(folder, LOOPBACK) as (_, db, host), Uplink(host["links"][0], "unit", folder / "spool") as link:
        eventually(lambda: link.connected)
        began_s = time.monotonic()
        link.send_frame("batch", "frame", data)
        link.wait_acknowledged()
        up_s = time.monotonic() - began_s
        client.start_command(db, "unit", {}, client.frames_folder(db, "unit", "batch") / "frame")
        eventually(link.commands)
        down_s = time.monotonic() - began_s - up_s
    print(f"{size // 10**6} MB on loopback: {size / up_s / 1e6:.0f} MB/s up, {size / down_s / 1e6:.0f} MB/s down")


def time_backlog(folder, events=10_000):
    """A unit that was cut off catches up. Every fifth defect has a picture."""
    url, chance = f"tcp://127.0.0.1:{free_port()}", random.Random(0)
    with Uplink(url, "unit", folder / "spool") as link:
        for n in range(events):
            link.send_event(alarm(n) | {"state": "cleared"})
            if n % 5 == 0:
                link.send_picture("run", n, chance.randbytes(8000))
    with ready_host(folder, url) as (_, db, _), Uplink(url, "unit", folder / "spool") as link:
        began_s = time.monotonic()
        eventually(lambda: column(db, "SELECT max(id) FROM defects") == [events])
        events_s = time.monotonic() - began_s
        link.wait_acknowledged()
        pictures_s = time.monotonic() - began_s - events_s
        assert column(db, "SELECT count(*) FROM pictures") == [events // 5]
    print(f"a backlog: {events} events in {events_s:.1f} s, then {events // 5} pictures in {pictures_s:.1f} s")


def run_faults(folder, events=100_000):
    numbers, _, dealt = ordeal(folder / "mill.db", events, seed=1)
    assert numbers == list(range(events))
    print(f"{events} events exactly once and in order, through", ", ".join(f"{n} {name}" for name, n in dealt.items()))


def run_kills(folder, kills=40):
    for kind in ("pty", "tcp"):
        (folder / kind).mkdir()
        events = kill_both_sides(folder / kind, kind, kills, seed=1)
        print(f"{kind}: {events} events exactly once and in order, through {kills} kills")


def main():
    logging.disable()
    parts = {"alarm": time_alarms, "load": time_load, "flood": time_flood, "bulk": time_bulk, "backlog": time_backlog}
    long_parts = {"faults": run_faults, "kills": run_kills}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            (parts | long_parts)[name](Path(folder))


if __name__ == "__main__":
    main()
