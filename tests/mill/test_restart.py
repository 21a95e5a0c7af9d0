"""A real host is killed while a real unit changes job."""

import re
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, build_opener

from link.processes import column, eventually, free_port, host_process
from strikeoff_edge.sources.simulator import write_job
from strikeoff_host import client
from strikeoff_host.jobs.designs import add_design
from unit.conftest import pins as pins
from unit.mounted import Mounted


@contextmanager
def ready_host(db, link):
    with host_process(db, link, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield eventually(lambda: client.snapshot(db)["dashboard"])


def post(dashboard, address, **fields):
    browser = build_opener(HTTPCookieProcessor())
    with browser.open(dashboard) as page:
        token = re.search(r'name="csrf" value="([^"]+)"', page.read().decode())[1]
    browser.open(dashboard + address, urlencode({"csrf": token, **fields}).encode()).close()


def test_a_changeover_goes_on_by_itself_after_the_host_is_killed(tmp_path, pins):
    db, link = tmp_path / "mill.db", f"tcp://127.0.0.1:{free_port()}"
    unit = Mounted(db, link, pins)
    separations = write_job(unit.line, tmp_path / "design").parent.glob("*.tif")
    with ExitStack() as opened:
        opened.callback(unit.stop)
        with ready_host(db, link) as dashboard:
            unit.start().send("mount", mm_per_pixel=0.4)
            files = [(path.name, opened.enter_context(path.open("rb"))) for path in separations]
            add_design(db, files, {"name": "Fern", "circumference_mm": 160}, "asha")
            speed_m_min, unit.line.speed_m_min = unit.line.speed_m_min, 0
            unit.until(unit.told)
            post(dashboard, "range/start/1?range=unit", mode="setup", colourway="Sea")
            unit.until(lambda: unit.told().get("teaching"))
        unit.line.speed_m_min = speed_m_min
        with ready_host(db, link):
            eventually(lambda: unit.told().get("state") == "setup")
            assert (unit.told()["job"], unit.told()["colourway"]) == ("Fern", "Sea")
            assert column(db, "SELECT unit FROM taught_jobs") == ["unit"]
