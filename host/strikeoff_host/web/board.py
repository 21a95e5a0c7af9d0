"""What the live page says about one range: its stations, and the one thing to do now."""

from typing import NamedTuple

from strikeoff_edge.settings import Settings
from strikeoff_host.jobs.changeover import Changeover
from strikeoff_host.jobs.progress import BUSY
from strikeoff_host.queries import defects, plant
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.stations import setup_began_mm
from strikeoff_host.web.messages import Message, about_changeover, about_setup, all_quiet, troubles
from strikeoff_host.web.stations import MEASURING, across_the_web, hold_back, worst_news
from strikeoff_host.web.units import Unit


class Board(NamedTuple):
    range: str
    units: list[Unit]
    health: Row  # that of the unit which speaks for the range; empty if all are silent
    job: str | None
    messages: list[Message]  # the most pressing first, and never none
    stations: list[Row]
    settings: Settings
    scope: Scope  # narrowed to the range's units
    setting_up: bool
    waste_m: float | None  # of the set-up so far
    changeover: Changeover | None

    def inspected_share(self) -> float | None:
        """The least among the units; unknown while one of them cannot tell how much cloth is going by."""
        counters = [unit.health for unit in self.units]
        if not all(each.get("length_mm") and each["state"] != "camera_stall" for each in counters):
            return None
        return float(min((each["inspected_mm"] or 0) / each["length_mm"] for each in counters))


def read_board(scope: Scope, snapshot: Row, units: list[Unit], changeover: Changeover | None = None) -> Board:
    scope = scope._replace(only={"unit": tuple(unit.id for unit in units if unit.id)})
    lead = max(units, key=lambda unit: (unit.health.get("state") in MEASURING, not unit.silent))
    run = plant.latest_run(scope, lead.id) if lead.silent and lead.id else None
    setting_up = lead.setting("mode") == "setup"
    # While the job is being changed, it is no news that the units lack the right one.
    changing = bool(changeover and (changeover.stage in BUSY or setting_up or not lead.health.get("job")))
    open_defects = defects.still_open(scope, 24)
    notices = [notice for notice in plant.open_notices(scope) if not (changing and notice["code"] == "wrong_job")]
    if wrong_job := [notice for notice in notices if notice["code"] == "wrong_job"][:1]:
        # One unit's doubt stands for the range: whatever its neighbours blame on screens has that one cause.
        open_defects, notices = [defect for defect in open_defects if not defect["screen"]], wrong_job
    stations = worst_news(units, run["screens"] if run else [], open_defects)
    chosen = {name: lead.setting(name) for name in ("misfit_mm", "delta_e", "operator_side", "advance_reversed")}
    settings = Settings(**{name: value for name, value in chosen.items() if value})
    stations = hold_back(scope, across_the_web(stations, units, settings, setting_up), units)
    if wrong_job:
        stations = [screen | {"state": "unseen"} for screen in stations]
    if changing and changeover and changeover.request.mode == "setup":
        stations = []  # They are the outgoing job's.
    messages = troubles(scope, snapshot, units, open_defects, notices, [] if setting_up else stations, changing)
    if changeover or (setting_up and lead.health["state"] == "setup"):
        step = about_changeover(changeover, units) if changeover else about_setup(stations)
        messages.insert(sum(message.tone in ("fault", "blind") for message in messages), step)
    messages = messages or [all_quiet(units, stations)]
    job, waste_m = (run or lead.health).get("job"), _setup_waste_m(scope, lead) if setting_up else None
    return Board(
        lead.range, units, lead.health, job, messages, stations, settings, scope, setting_up, waste_m, changeover
    )


def _setup_waste_m(scope: Scope, unit: Unit) -> float | None:
    began_mm = setup_began_mm(scope, unit.name, unit.health["run"] or "")
    return None if began_mm is None else max((unit.health["length_mm"] or 0) - began_mm, 0) / 1000
