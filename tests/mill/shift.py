"""The simulated range with real units, and a person at its stations."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from link.processes import STRIKEOFF, eventually, live, running
from strikeoff_host import client

UNITS = ("range-1-left", "range-1-right")


class Press:
    def __init__(self, db, url):
        self.db, self.url = db, url.rstrip("/")
        eventually(lambda: all(self.health(unit) for unit in UNITS))
        self.separations = sorted(Path(self.health()["demo"]["job_file"]).parent.glob("*.tif"))

    def health(self, unit=UNITS[0]):
        return live(self.db, unit).get("health")

    def do(self, action, **fields):
        client.send_command(self.db, UNITS[0], {"command": "demo", "action": action, **fields}, timeout_s=60)

    def run_on(self, metres):
        until_mm = self.health()["length_mm"] + 1000 * metres
        eventually(lambda: self.health()["length_mm"] >= until_mm)

    def follow(self, screen, arrows):
        """Makes the moves that a station's tile spells out. The operator stands at the left of the view."""
        moves = {
            way: float(size) for size, way in re.findall(r"([\d.]+)\s*(advance|retard|to operator|to far)", arrows)
        }
        across_mm, along_mm = (
            moves.get(a, 0) - moves.get(b, 0) for a, b in (("to far", "to operator"), ("retard", "advance"))
        )
        self.do("adjust", screen=screen, across_mm=across_mm, along_mm=along_mm)


@contextmanager
def untaught_range(folder):
    db = folder / "mill.db"
    command = [*STRIKEOFF, "demo", "--port", 0, "--db", db, "--json", "--units", 2, "--no-job", "--no-history"]
    with running(command, stdout=subprocess.PIPE, env=os.environ | {"TMPDIR": str(folder)}) as process:
        try:
            yield Press(db, json.loads(process.stdout.readline())["dashboard"])
        finally:
            process.terminate()
            process.wait(60)
