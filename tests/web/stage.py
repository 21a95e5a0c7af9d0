"""A real host in its own process, units whose reports a test scripts, joined by the real link, and their props."""

import io
import json
import re
import subprocess
import threading

import numpy as np
from PIL import Image

from link.processes import STRIKEOFF
from store.recording import SCREENS, run_event
from strikeoff_edge.link.uplink import Uplink
from strikeoff_host.web import create_app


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


class Visitor:
    """A browser without the browser, for the app in this process."""

    def __init__(self, db, **options):
        self.client = create_app(db, TESTING=True, **options).test_client()

    def get(self, url, **options):
        return self.client.get(url, buffered=True, **options)

    def post(self, url, headers=None, **fields):
        """Send a form as the page's script does, with the token of a page that was loaded first."""
        token = re.search(r'name="csrf" value="([^"]+)"', self.get("/", follow_redirects=True).text)[1]
        headers = {"Accept": "application/json", **(headers or {})}
        answer = self.client.post(url, data={"csrf": token, **fields}, headers=headers, buffered=True)
        answer.request.input_stream.close()
        return answer


class RunningHost:
    def __init__(self, db, *options):
        self.db = db
        arguments = ["host", "--db", str(db), "--link", "tcp://127.0.0.1:0", "--port", "0", "--json", *options]
        self.process = subprocess.Popen([*STRIKEOFF, *arguments], stdout=subprocess.PIPE)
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
