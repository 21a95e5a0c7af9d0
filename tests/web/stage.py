"""A real host in its own process, and units whose reports a test writes by hand, joined by the real link."""

import io
import json
import subprocess
import sys
import threading
import time

import numpy as np
from PIL import Image

from strikeoff_edge.link.uplink import Uplink

COMMAND = [sys.executable, "-c", "from strikeoff_host.cli import main; main()"]
INKS = {
    "sky": "#8fbfe0",
    "leaf": "#5b9a57",
    "poppy": "#d6452f",
    "straw": "#e8bf55",
    "plum": "#7b3f76",
    "ink": "#23283a",
}
SCREENS = [{"screen": n, "station": n, "name": name, "swatch": ink} for n, (name, ink) in enumerate(INKS.items(), 1)]
MISFIT = {
    **{"kind": "misfit", "category": "I", "screen": 3, "station": 3, "screen_name": "poppy", "confidence": 0.99},
    **{"start_mm": 1018.0, "end_mm": 4560.2, "x_mm": None, "offset_mm": [0.45, 1.16]},
    "remedy": "Station 3 (poppy): advance 1.2 mm and move 0.45 mm toward the operator side",
    "hypotheses": {"I": [0.0, 0.01, 0.97, 0.01, 0.0, 0.01], "II": [0.1, 0.3, 0.4, 0.1, 0.05, 0.05]},
    "reasons": ["Poppy lies outside its own shapes, all on one side."],
}


def eventually(condition, timeout_s=20):
    deadline_s = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.02)
    return result


def run_event(run="r1", job="Meadow", **changes):
    event = {"type": "run", "run": run, "job": job, "circumference_mm": 640, "width_mm": 580, "screens": SCREENS}
    return event | {"settings": {"misfit_mm": 0.3}} | changes


def defect_event(number=1, run="r1", **changes):
    return {"type": "defect", "run": run, "id": number, "state": "raised", **MISFIT, **changes}


def jpeg(size=(256, 128)):
    file = io.BytesIO()
    Image.new("RGB", size, "#8fbfe0").save(file, "JPEG")
    return file.getvalue()


def banded_page(interval_mm=None, dpi=150):
    """A flat grey tone on A5 paper, with a dark band at each interval."""
    rows, columns = round(210 * dpi / 25.4), round(148 * dpi / 25.4)
    down_mm = np.arange(rows) * 25.4 / dpi
    tone = np.full(rows, 150.0)
    for place_mm in np.arange(22, 195, interval_mm) if interval_mm else []:
        tone -= 14 * np.exp(-0.5 * ((down_mm - place_mm) / 0.7) ** 2)
    page = np.full((rows, columns), 245.0)
    margin = dpi // 3
    page[margin:-margin, margin:-margin] = tone[margin:-margin, None]
    return Image.fromarray((page + np.random.default_rng(0).normal(0, 1.5, page.shape)).astype(np.uint8))


class RunningHost:
    def __init__(self, db, *options):
        self.db = db
        arguments = ["host", "--db", str(db), "--link", "tcp://127.0.0.1:0", "--port", "0", "--json", *options]
        self.process = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE)
        started = json.loads(self.process.stdout.readline())
        self.url, self.link = started["dashboard"].rstrip("/"), started["links"][0]

    def close(self):
        self.process.terminate()
        self.process.wait(20)
        self.process.stdout.close()


class ScriptedUnit:
    """Sends `health` several times a second unless `mute`, and accepts every command into `commands`."""

    def __init__(self, link_url, spool, name="range-1", **run):
        self.commands, self.mute = [], False
        readings = {"state": "ok", "offset_mm": [0.02, -0.03], "delta_e": 0.4, "shade": None, "advice": None}
        self.health = {
            **{"state": "inspecting", "run": "r1", "job": "Meadow", "speed_m_min": 42.0},
            **{"length_mm": 128400.0, "inspected_mm": 128400.0, "settings": {"misfit_mm": 0.3, "priors": []}},
            "screens": [screen | readings for screen in run.get("screens", SCREENS)],
        }
        self.link = Uplink(link_url, name, spool).__enter__()
        self.link.send_event(run_event(**run))
        self.link.send_view(jpeg((480, 360)))
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._report)
        self._thread.start()

    def _report(self):
        while not self._stop.wait(0.1):
            if not self.mute:
                self.link.send_health(self.health)
            for command in self.link.commands():
                self.commands.append(command.body)
                self.health["settings"] |= command.body.get("settings", {})
                self.link.reply(command, {})

    def close(self):
        if not self._stop.is_set():
            self._stop.set()
            self._thread.join()
            self.link.__exit__(None, None, None)
