"""How long a change of job takes over TCP on the simulated range with two units, and how quick the roll pages are."""

import argparse
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from link.processes import eventually
from mill.plant import roll_event, stain, start_range
from mill.shift import UNITS, untaught_range
from store.recording import MONDAY_S, Recorder, progress_event
from strikeoff_host.store.events import apply_event
from web.stage import Visitor

RANGE = "range=Range+1"
ROLLS_A_RUN, ROLL_MM, DEFECTS_A_ROLL = 20, 1_000_000, 5


def time_changeovers(folder):
    with untaught_range(folder) as press:
        visitor = Visitor(press.db)
        for unit in UNITS:
            visitor.post(f"/mount?unit={unit}", range="Range 1")

        def timed(label, address, colourway, state, fields=None):
            start_s = time.monotonic()
            answer = visitor.post(address, **fields or {})
            assert answer.status_code == 200, answer.json
            changeover = visitor.client.application.extensions["changeovers"][0]["Range 1"]
            if (
                eventually(lambda: changeover.stage in ("done", "review", "failed") and changeover.stage, 300)
                == "review"
            ):
                visitor.post(f"/range/review?{RANGE}&key={changeover.key}")
            assert not changeover.error, changeover.error
            eventually(
                lambda: all((h["colourway"], h["state"]) == (colourway, state) for h in map(press.health, UNITS))
            )
            print(f"{label}: {time.monotonic() - start_s:.1f} s")
            return time.monotonic() - start_s

        press.do("scatter")
        start_s = time.monotonic()
        with ExitStack() as opened:
            files = [(opened.enter_context(path.open("rb")), path.name) for path in press.separations]
            job_id = visitor.post("/jobs", name="Meadow", separations=files).json["url"].rpartition("/")[2]
        total_s = time.monotonic() - start_s
        print(f"upload: {total_s:.1f} s")
        total_s += timed("set-up to arrows", f"/range/start/{job_id}?{RANGE}", "Sky", "setup", {"colourway": "Sky"})
        press.do("cure_all")
        press.run_on(1)
        total_s += timed("approve to running", f"/range/approve?{RANGE}", "Sky", "inspecting")
        print(f"upload to running, without the operator's corrections: {total_s:.1f} s")
        for label, name in (("new colourway", "Colourway 2"), ("approved colourway", "Sky")):
            press.do("colourway", name=name)
            press.run_on(0.5)
            timed(label, f"/range/approve?{RANGE}", name, "inspecting", fields={"colourway": name})


def time_rolls(folder, count):
    rng = random.Random(0)
    with closing(Recorder(folder / "rolls.db")) as records:
        for run in range(count // ROLLS_A_RUN):
            key, time_s = f"r{run}", MONDAY_S + 30_000 * run
            start_range(records, ["left"], time_s, key)
            with records.db.atomic():
                for roll in range(ROLLS_A_RUN):
                    labels = {"number": f"{run}-{roll}", "order": f"SO-{run:05}", "customer": f"Customer {run % 50}"}
                    events = [roll_event(roll * ROLL_MM, f"{key}-{roll}", **labels)]
                    for number in range(roll * DEFECTS_A_ROLL, (roll + 1) * DEFECTS_A_ROLL):
                        events.append(stain(number, (roll + rng.random()) * ROLL_MM))
                    for event in (*events, progress_event((roll + 1) * ROLL_MM / 1000)):
                        apply_event(records.db, "left", event | {"run": key}, time_s + 1200 * roll)
    visitor = Visitor(folder / "rolls.db")
    for label, address in (("list", "/rolls"), ("search", "/rolls?find=SO-00001"), ("report", "/rolls/25")):
        times_s = []
        for _ in range(7):
            start_s = time.perf_counter()
            assert visitor.get(address).status_code == 200
            times_s.append(time.perf_counter() - start_s)
        print(f"{label}, among {count:,} rolls: {1000 * statistics.median(times_s):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rolls", type=int, default=2000)
    parser.add_argument("--only", choices=("changeovers", "rolls"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.only != "changeovers":
            time_rolls(Path(folder), options.rolls)
        if options.only != "rolls":
            time_changeovers(Path(folder))


if __name__ == "__main__":
    main()
