"""A range as one machine: commands go to all of its units, and it has one changeover at a time."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from flask import Flask, current_app, g, request

from strikeoff_edge.errors import InputError
from strikeoff_host import client
from strikeoff_host.jobs.changeover import Changeover
from strikeoff_host.jobs.progress import BUSY, Request
from strikeoff_host.queries.filters import Row
from strikeoff_host.web.context import database, scope
from strikeoff_host.web.units import Unit, units_by_range

_ANSWER_S = 10


def install(app: Flask) -> None:
    app.extensions.update(changeovers=({}, threading.Lock()))


def resume_changeovers(app: Flask) -> None:
    """Takes up those that were under way, or waited for a person, when the dashboard last stopped."""
    for changeover in Changeover.unfinished(app.config["DATABASE"]):
        app.extensions["changeovers"][0][changeover.request.range] = changeover
        changeover.resume()


def all_ranges() -> dict[str, list[Unit]]:
    return units_by_range(scope(), client.snapshot(database()))


def asked_range() -> tuple[str, list[Unit]]:
    """The range that the request names, and its units."""
    name = request.values.get("range", "")
    if not (units := all_ranges().get(name)):
        raise InputError(f"No unit is watching a range called {name!r:.80}")
    return name, units


def with_job(units: list[Unit]) -> list[Unit]:
    """Those that can take a command about their run; there must be one."""
    if running := [unit for unit in units if unit.health.get("job")]:
        return running
    silent = all(unit.silent for unit in units)
    raise InputError("No unit of this range is connected" if silent else "This range has no job yet. Start one first")


def tell(units: list[Unit], command: Row) -> None:
    """Sends to all at once, so that it takes effect at the same place on the cloth. A refusal names who obeyed."""
    db, by = database(), g.person.name

    def send(unit: Unit) -> str | None:
        try:
            client.send_command(db, unit.name, command | {"by": by}, timeout_s=_ANSWER_S)
        except InputError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(max(len(units), 1)) as pool:
        refusals = list(pool.map(send, units))
    if any(refusals):
        obeyed = ", ".join(unit.name for unit, refusal in zip(units, refusals, strict=True) if not refusal)
        raise InputError("; ".join(filter(None, refusals)) + (f". Only {obeyed} made the change" if obeyed else ""))


def left_out(units: list[Unit], told: list[Unit]) -> str:
    """The end of a sentence that says that something was done."""
    names = ", ".join(unit.name for unit in units if unit not in told)
    return f", but not on {names}" if names else ""


def changeover_of(range_name: str) -> Changeover | None:
    """The one that is under way, or waits for a person."""
    found: Changeover | None = current_app.extensions["changeovers"][0].get(range_name)
    return found if found and found.stage != "done" else None


def begin_changeover(asked: Request, first: Callable[[], None]) -> None:
    """`first` runs once it is certain that no other changeover is under way."""
    changeovers, lock = current_app.extensions["changeovers"]
    with lock:
        if (other := changeover_of(asked.range)) and other.stage in BUSY:
            raise InputError(f"{asked.range} is still changing to {other.request.design['name']}. Wait, or cancel that")
        first()
        if other:
            other.cancel()
        changeovers[asked.range] = Changeover(database(), asked)
        changeovers[asked.range].start()


def drop_changeover(range_name: str) -> None:
    changeovers, lock = current_app.extensions["changeovers"]
    with lock:
        if found := changeover_of(range_name):
            found.cancel()
            del changeovers[range_name]
