"""A real host with 20 open dashboards and running exports: does ingest keep up, and how soon does a fault show?

One dashboard is Chromium. The others make the same requests at the same pace, without drawing.
"""

import argparse
import http.client
import itertools
import shutil
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from million import fill
from playwright.sync_api import sync_playwright

from store.recording import defect_event
from web.stage import RunningHost, ScriptedUnit

EVENTS_A_SECOND = 200
POLL_S = 0.3
SLOW_BYTES_A_SECOND = 100_000


def spread(times_s):
    return f"median {1000 * statistics.median(times_s):.0f} ms, worst {1000 * max(times_s):.0f} ms of {len(times_s)}"


def connect(host):
    return closing(http.client.HTTPConnection(host.url.removeprefix("http://"), timeout=30))


def watch(host, stop):
    times_s = []
    with connect(host) as connection:
        while not stop.wait(POLL_S):
            start_s = time.perf_counter()
            for address in ["/live?range=watched", "/live/view.jpg?unit=watched"][: 1 + (len(times_s) % 3 == 0)]:
                connection.request("GET", address)
                answer = connection.getresponse()
                assert answer.read() and answer.status == 200
            times_s.append(time.perf_counter() - start_s)
    return times_s


def download(host, stop, pause_s):
    received = 0
    while not stop.is_set():
        with connect(host) as connection:
            connection.request("GET", "/api/defects.csv")
            answer = connection.getresponse()
            assert answer.status == 200
            while not stop.wait(pause_s) and (piece := answer.read(SLOW_BYTES_A_SECOND // 10)):
                received += len(piece)
    return received


def send_events(unit, numbers, stop):
    """The time from each tenth of a second's events to the host's word that they are committed."""
    times_s = []
    while not stop.is_set():
        start_s = time.perf_counter()
        for _ in range(EVENTS_A_SECOND // 10):
            unit.link.send_event(defect_event(next(numbers), state="cleared"))
        assert unit.link.wait_acknowledged(30)
        times_s.append(time.perf_counter() - start_s)
        stop.wait(0.1 - times_s[-1])
    return times_s


def raise_faults(unit, numbers, page, seconds):
    """The time from a unit's event to its words being in the page, with each fault's end timed as well."""
    times_s, end_s = [], time.monotonic() + seconds
    while time.monotonic() < end_s:
        number = next(numbers)
        for state, words in (("raised", f"Fault {number}"), ("cleared", "Printing well")):
            time.sleep(0.07 * (len(times_s) % 5))
            start_s = time.perf_counter()
            unit.link.send_event(defect_event(number, state=state, remedy=words))
            page.wait_for_function("words => document.getElementById('now').textContent.includes(words)", arg=words)
            times_s.append(time.perf_counter() - start_s)
    return times_s


def peak_mb(host):
    """Of the dashboard, which is the host's only child."""
    (child,) = Path(f"/proc/{host.process.pid}/task/{host.process.pid}/children").read_text().split()
    return int(Path(f"/proc/{child}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def measure(host, watched, busy, page, seconds):
    numbers = itertools.count(1)
    for title, others, pauses_s in (
        ("1 dashboard", 0, []),
        ("20 dashboards and a slow export", 19, [0.1]),
        ("20 dashboards, a slow export and one at full speed", 19, [0.1, 0]),
    ):
        stop = threading.Event()
        with ThreadPoolExecutor(32) as pool:
            watchers = [pool.submit(watch, host, stop) for _ in range(others)]
            downloads = [pool.submit(download, host, stop, pause_s) for pause_s in pauses_s]
            sender = pool.submit(send_events, busy, numbers, stop)
            try:
                shown_s = raise_faults(watched, numbers, page, seconds)
            finally:
                stop.set()
        print(f"{title}, with {EVENTS_A_SECOND} events a second coming in:")
        print(f"  event to commit: {spread(sender.result())}\n  event to screen: {spread(shown_s)}")
        if others:
            print(f"  a dashboard's poll: {spread([each for watcher in watchers for each in watcher.result()])}")
            print(f"  exported: {', '.join(f'{each.result() / 1e6:.1f} MB' for each in downloads)}")
        print(f"  the dashboard's peak memory: {peak_mb(host):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defects", type=int, default=1_000_000)
    parser.add_argument("--seconds", type=float, default=8, help="for each of the three loads")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("chromium is not on the PATH")
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder, "mill.db"), options.defects)
        with (
            closing(RunningHost(Path(folder, "mill.db"))) as host,
            closing(ScriptedUnit(host.link, Path(folder, "watched"), "watched")) as watched,
            closing(ScriptedUnit(host.link, Path(folder, "busy"), "busy")) as busy,
            sync_playwright() as playwright,
        ):
            page = playwright.chromium.launch(executable_path=chromium).new_page(bypass_csp=True)
            page.goto(f"{host.url}/?range=watched")
            page.get_by_text("Printing well").wait_for()
            measure(host, watched, busy, page, options.seconds)


if __name__ == "__main__":
    main()
