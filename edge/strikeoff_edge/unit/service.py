"""The unit as a process: start-up, systemd's watchdog and a clean stop."""

import threading
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.link.uplink import Uplink
from strikeoff_edge.service import Watchdog, notify, stop_event
from strikeoff_edge.unit.config import UnitConfig
from strikeoff_edge.unit.opening import open_source
from strikeoff_edge.unit.runner import Unit

FAREWELL_S = 2.0


def serve(config: UnitConfig, job: Path | None, threads: int) -> dict[str, Any]:
    """Runs until a signal, or until a recording has been delivered. The config must name a link, unit and spool."""
    assert config.link and config.unit and config.spool
    stop, watchdog = stop_event(), Watchdog()
    with open_source(config) as source, Uplink(config.link, config.unit, config.spool, config.key_file) as link:
        with Unit(config, source, link, config.spool, threads) as unit:
            if job:
                unit.jobs.load(job)
            else:
                unit.jobs.resume()
            if not source.live and not unit.jobs.run:
                raise InputError(f"{config.source}: replay needs a taught job; give --job")
            notify("READY=1")
            unit.run(stop, watchdog.progress)
            last_run = unit.jobs.run
        status = last_run.status if last_run else {"frames": 0, "length_mm": 0.0}
        if last_run and not (source.live or stop.is_set() or status["inspected_mm"]):
            rows, columns = last_run.job.frame_shape
            raise InputError(
                f"{config.source}: no frame shows {last_run.job.name} at {columns} x {rows}, as it was taught"
            )
        _deliver(link, stop, watchdog)
        return {"frames": status["frames"], "length_mm": status["length_mm"], "delivered": link.acknowledged}


def _deliver(link: Uplink, stop: threading.Event, watchdog: Watchdog) -> None:
    """Waits for the host as long as it takes. After a signal it waits only briefly: the outbox keeps the rest."""
    while not stop.is_set() and not link.wait_acknowledged(0.2):
        watchdog.progress()
    notify("STOPPING=1")
    if link.connected:
        link.wait_acknowledged(FAREWELL_S)
