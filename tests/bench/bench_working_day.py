"""How long a change of job takes over TCP on the simulated range with two units."""

import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from link.processes import eventually
from mill.shift import UNITS, untaught_range
from web.stage import Visitor

RANGE = "range=Range+1"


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


def main():
    with tempfile.TemporaryDirectory() as folder:
        time_changeovers(Path(folder))


if __name__ == "__main__":
    main()
