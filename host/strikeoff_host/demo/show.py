"""Runs the demo: the real host, link and units, with a simulated range in place of cameras."""

import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.job import save_job
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.sources.simulator import write_job
from strikeoff_edge.teach.teaching import teach
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.runner import Unit
from strikeoff_edge.unit.sampler import frames_to_teach
from strikeoff_host.daemon.config import HostConfig
from strikeoff_host.daemon.running import Host
from strikeoff_host.demo.controls import COLOURWAYS, Controls
from strikeoff_host.demo.database import prepare
from strikeoff_host.demo.history import RANGE
from strikeoff_host.demo.mill import Mill
from strikeoff_host.jobs.designs import add_design

UNIT_NAMES = {1: ("range-1",), 2: ("range-1-left", "range-1-right")}
FAREWELL_S = 5.0


@dataclass(frozen=True)
class Options:
    db: Path | None = None
    port: int = 0
    seconds: float | None = None
    units: int = 1
    auto: bool = True
    taught: bool = True
    history: bool = True


def show(options: Options, stop: threading.Event, on_ready: Callable[[str, Path], None]) -> None:
    """Until `stop` is set or the time is up. `on_ready` gets the dashboard's URL and the database."""
    mill, host_stop = Mill(options.units), threading.Event()
    with tempfile.TemporaryDirectory(prefix="strikeoff-demo-") as scratch:
        db = options.db or Path(scratch, "demo.db")
        prepare(db, UNIT_NAMES[options.units], mill, options.history)
        config = HostConfig(db=db, links=("tcp://127.0.0.1:0",), port=options.port)
        with Host(config) as host, ThreadPoolExecutor(1, "range") as pool:
            announce = partial(on_ready, str(host.dashboard_url), db)
            running = pool.submit(_run_range, options, mill, db, Path(scratch), host.link_urls[0], stop, announce)
            # The host outlives the units, so that it gets the end of their runs.
            running.add_done_callback(lambda _: host_stop.set())
            try:
                host.run(host_stop)
            finally:
                stop.set()
            running.result()


def _teach(mill: Mill, job_file: Path) -> list[Path]:
    """A job for each camera, from the separations and the range's first frames."""
    count = frames_to_teach(mill.line.design.circumference_mm, mill.line.mount.view_mm[1])
    paths = []
    for number, frames in enumerate(zip(*(mill.shoot() for _ in range(count)), strict=True), 1):
        paths.append(job_file.with_name(f"camera-{number}.job"))
        save_job(teach(read_job_file(job_file), [frame.pixels for frame in frames]), paths[-1])
    return paths


def _upload(db: Path, name: str, folder: Path) -> None:
    """With the design in the host's library, set-up and colourways can be tried in the browser."""
    with ExitStack() as opened:
        files = [(path.name, opened.enter_context(path.open("rb"))) for path in folder.glob("*.tif")]
        add_design(db, files, {"name": name}, "demo")


def _run_range(
    options: Options, mill: Mill, db: Path, scratch: Path, url: str, stop: threading.Event, announce: Callable[[], None]
) -> None:
    job_file = write_job(mill.line, scratch / "design")
    jobs = []
    if options.taught:
        with ThreadPoolExecutor(1, "upload") as pool:
            uploaded = pool.submit(_upload, db, mill.line.design.name, job_file.parent)
            jobs = _teach(mill, job_file)
        uploaded.result()
    controls = Controls(mill, job_file, options.auto and options.taught)
    with ExitStack() as opened:
        units = []
        for number, (name, camera) in enumerate(zip(UNIT_NAMES[options.units], mill.cameras, strict=True)):
            camera.controls = controls.state
            link = opened.enter_context(Uplink(url, name, scratch / name))
            opened.callback(link.wait_acknowledged, FAREWELL_S)
            unit = opened.enter_context(Unit(UnitConfig(), camera, link, scratch / name, simulated=True, range=RANGE))
            unit.commands.extra["demo"] = controls.press
            mount = {"web_offset_mm": camera.mount.across_mm, "mm_per_pixel": camera.mount.mm_per_pixel}
            unit.jobs.change_mount(mount, None)
            if jobs:
                unit.jobs.load(jobs[number], COLOURWAYS[0])
            units.append(unit)
        with ThreadPoolExecutor(len(units) + 1, "unit") as pool:
            parts = [pool.submit(mill.run, stop, controls.step), *(pool.submit(unit.run, stop) for unit in units)]
            for part in parts:
                part.add_done_callback(lambda _: stop.set())
            try:
                # Only now, so that the first page that anyone sees shows a running range.
                announce()
                stop.wait(options.seconds)
            finally:
                stop.set()
        for part in parts:
            part.result()
