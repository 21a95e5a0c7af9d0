"""Every page and report on a million defects, and the memory of an export."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import product
from pathlib import Path

from million import fill

from strikeoff_host.queries import export
from strikeoff_host.queries.costs import CULPRITS
from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.store.database import open_for_reading
from strikeoff_host.web import create_app

FILTERS = [{}, {"since": "4w"}, {"unit": "unit-2-left", "kind": "misfit"}, {"job": "Job 7", "screen": "3"}]
PAGES = [
    *("/", "/?range=Range+1", "/healthz", "/handover", "/handover?at=300d", "/defects", "/defects/500"),
    *("/defects?before=500", "/defects?job=Job+7&kind=smear&screen=2", "/defects?screen=99", "/bands", "/bands/1"),
    *("/bands/machines/1", "/bands/compare?before=1&after=2", "/maintenance", "/maintenance/trends"),
    *("/maintenance/work", "/maintenance/trends?since=", "/maintenance/trends?since=100w&of=screen"),
    *(f"/maintenance?since=&of={of}&by={by}" for of, by in product(CULPRITS, ("", "shift", "week", "job"))),
    *("/settings", "/settings/ranges/1", "/settings/site", "/settings/records"),
    *("/jobs", "/jobs/1", "/jobs/standards/1", "/range?range=Range+1", "/mount?unit=unit-1-left", "/rolls"),
    *("/rolls?find=SO-12", "/rolls?find=nothing", "/rolls?held=1", "/rolls?job=Job+7", "/rolls/1", "/rolls/80000"),
    *("/api/cost?since=7d", "/api/defects?limit=100", "/api/defects.csv?limit=10000", "/api/changes?until=2w"),
]
MEASURED_COMMAND = """
import re, sys, time
from strikeoff_host.cli import main
main(standalone_mode=False)
print(time.process_time(), re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], file=sys.stderr)
"""


def median_ms(work, *arguments):
    """Processor time, which on an idle computer with the database in its cache is also the time waited."""
    times_ms = []
    for _ in range(3):
        start_s = time.process_time()
        work(*arguments)
        times_ms.append(1000 * (time.process_time() - start_s))
    return statistics.median(times_ms)


def questions():
    for (name, report), filters in product(REPORTS.items(), FILTERS):
        if filters.keys() <= set(report.filters):
            for chosen in product(
                *(("", *choices) if key == "by" else choices for key, choices in report.choices.items())
            ):
                yield name, filters | dict(zip(report.choices, chosen, strict=True))


def ask(db, name, typed):
    with closing(open_for_reading(db)) as connection:
        # The whole log is an export, and is measured as one.
        rows = REPORTS[name].run(connection, typed | ({"limit": "1000"} if name == "defects" else {}))
        list(export.as_table(rows, REPORTS[name].columns.split()))


def show(title, times_ms):
    print(f"{len(times_ms)} {title}: median {statistics.median(times_ms.values()):.0f} ms, and the slowest:")
    for what, ms in sorted(times_ms.items(), key=lambda each: -each[1])[:6]:
        print(f"  {ms:5.0f} ms  {what}")


def measure_export(db, limit):
    command = [sys.executable, "-c", MEASURED_COMMAND, "history", "defects", "--csv", "--db", db, "--limit", limit]
    ran = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    cpu_s, peak_kb = map(float, ran.stderr.split())
    print(f"CSV of {limit:,} defects: {cpu_s:.2f} s of processor time, peak {peak_kb / 1024:.1f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--defects", type=int, default=1_000_000)
    parser.add_argument("--export", type=int, default=100_000, help="how many rows the long export has")
    parser.add_argument("--db", type=Path, help="keep the database here, and reuse it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        db = options.db or Path(folder, "million.db")
        if not db.exists():
            fill(db, options.defects)
        print(f"Database: {db.stat().st_size / 1e6:.0f} MB")
        show("queries", {f"{name} {typed}": median_ms(ask, db, name, typed) for name, typed in questions()})
        browser = create_app(db).test_client()

        def visit(page):
            browser.application.extensions["boards"][0].clear()
            assert browser.get(page, buffered=True).status_code == (503 if page == "/healthz" else 200), page

        show("pages", {page: median_ms(visit, page) for page in PAGES})
        for limit in (1, 10_000, options.export):
            measure_export(db, limit)


if __name__ == "__main__":
    main()
