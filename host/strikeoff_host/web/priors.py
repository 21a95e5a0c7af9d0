"""Brings the priors that an engineer chose for a range to each of its units."""

import logging
import time
from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.queries import plant
from strikeoff_host.queries.filters import Row, open_scope
from strikeoff_host.web.units import Unit, units_by_range

_PAUSE_S = 10

log = logging.getLogger("strikeoff.web")


def holds_priors(unit: Unit, machine: Row) -> bool:
    return bool(unit.health.get("settings")) and (unit.setting("priors") or []) == (machine["priors"] or [])


def deliver(db: Path, by: str = "host") -> list[str]:
    """Send them to every running unit that has others. Returns what went wrong, a line for each unit."""
    with open_scope(db) as scope:
        chosen = [machine for machine in plant.machines(scope, "range") if machine["priors_set_s"]]
        ranges = units_by_range(scope, client.snapshot(db))
    problems = []
    for machine in chosen:
        for unit in ranges.get(machine["name"], []):
            if unit.health.get("settings") and not holds_priors(unit, machine):
                command = {"command": "settings", "settings": {"priors": machine["priors"] or []}, "by": by}
                try:
                    client.send_command(db, unit.name, command, timeout_s=3)
                except InputError as error:
                    problems.append(f"{unit.name}: {error}")
    return problems


def keep_delivered(db: Path) -> None:
    """For ever: catch up with units that were away, are new, or have changed job."""
    said: list[str] = []
    while True:
        time.sleep(_PAUSE_S)
        try:
            problems = deliver(db)
        except (InputError, OSError) as error:
            problems = [str(error)]
        for problem in set(problems) - set(said):
            log.warning("Priors not delivered: %s", problem)
        said = problems
