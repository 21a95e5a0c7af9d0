"""What the live page says about one range: its stations, and the one thing to do now."""

import math
import time
from typing import NamedTuple

from strikeoff_edge.settings import Settings
from strikeoff_host.jobs.changeover import BUSY, Changeover
from strikeoff_host.queries import bands, defects, plant
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.web import press
from strikeoff_host.web.press import MEASURING
from strikeoff_host.web.units import Unit, port_problems
from strikeoff_host.web.wording import figure, when, words

_SEVERITY = {"fault": 3, "drifting": 2, "ok": 1}
_IDLE = {
    "stopped": ("Range stopped", "Inspection goes on when the cloth moves."),
    "blank": ("Unprinted cloth", "Waiting for the print to reach the camera."),
    "setup": ("Setting up", "Follow the arrows. Nothing is raised until the run starts."),
    "wash": ("Washing", "The cloth is counted as not inspected."),
}


class Message(NamedTuple):
    tone: str  # ok, idle, warning, fault or blind
    title: str
    action: str
    defect: Row | None = None
    finding_id: int | None = None
    about_job: bool = False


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
    stations = _stations(units, run["screens"] if run else [], open_defects)
    chosen = {name: lead.setting(name) for name in ("misfit_mm", "delta_e", "operator_side", "advance_reversed")}
    settings = Settings(**{name: value for name, value in chosen.items() if value})
    stations = press.hold_back(scope, press.across_the_web(stations, units, settings, setting_up), units)
    if wrong_job:
        stations = [screen | {"state": "unseen"} for screen in stations]
    if changing and changeover and changeover.order.mode == "setup":
        stations = []  # They are the outgoing job's.
    messages = _messages(scope, snapshot, units, open_defects, notices, [] if setting_up else stations, changing)
    if changeover or (setting_up and lead.health["state"] == "setup"):
        step = press.about_changeover(changeover, units) if changeover else press.about_setup(stations)
        messages.insert(sum(message.tone in ("fault", "blind") for message in messages), Message(*step))
    messages = messages or [_quiet(units, stations)]
    job, waste_m = (run or lead.health).get("job"), press.setup_waste_m(scope, lead) if setting_up else None
    return Board(
        lead.range, units, lead.health, job, messages, stations, settings, scope, setting_up, waste_m, changeover
    )


def _stations(units: list[Unit], last_known: list[Row], open_defects: list[Row]) -> list[Row]:
    """The screens in press order, each as the unit with the worst news sees it. Stale readings are never shown."""
    seen: dict[int, Row] = {screen["screen"]: {**screen, "state": "unseen"} for screen in last_known}
    for unit in units:
        for screen in unit.health.get("screens") or []:
            if unit.health["state"] not in MEASURING:
                screen = {key: screen[key] for key in ("screen", "station", "name", "swatch")} | {"state": "unseen"}
            seen[screen["screen"]] = max(screen, seen.get(screen["screen"], screen), key=_badness)
    stations = []
    for number, screen in seen.items():
        defect = next((each for each in open_defects if (each["verdict_screen"] or each["screen"]) == number), None)
        state = "fault" if defect else screen["state"]
        stations.append({**screen, "state": state, "defect": defect})
    return sorted(stations, key=lambda screen: screen["station"] or screen["screen"] or 0)


def _named(screen: Row) -> str:
    return f"station {screen['station']}" if screen["station"] else f"the {screen['name']} colour"


def _badness(screen: Row) -> tuple[int, float]:
    return _SEVERITY.get(screen["state"], 0), math.hypot(*screen.get("offset_mm") or (0, 0))


def _messages(
    scope: Scope,
    snapshot: Row,
    units: list[Unit],
    open_defects: list[Row],
    notices: list[Row],
    stations: list[Row],
    changing: bool,
) -> list[Message]:
    if not snapshot["running"]:
        return [Message("blind", "Host not running", "Nothing is being received. Start the Strikeoff host.")]
    blind = [
        Message("blind", f"{found[0]}: {unit.name}" if len(units) > 1 else found[0], found[1], about_job=lacks_job)
        for unit in units
        if (found := unit.blindness(scope))
        and not ((lacks_job := unit.health.get("state") in ("no_job", "searching")) and changing)
    ]
    faults = [
        Message("fault", words(each["verdict_kind"] or each["kind"]), _remedy(each, stations), each)
        for each in open_defects
    ]
    messages = blind + faults if len(blind) == len(units) else faults + blind
    if snapshot["problem"]:
        messages.append(Message("blind", "Records are not being stored", snapshot["problem"]))
    messages += [
        Message("warning", "Two units share a name", f"Give the copy of {unit.name} a name of its own.")
        for unit in units
        if unit.link.get("twins")
    ]
    if not changing and (odd := press.disagreement(units)):
        messages.append(Message(*odd, about_job=True))
    if any(unit.silent and not unit.link for unit in units):
        messages += [Message("warning", "Serial port", problem) for problem in port_problems(snapshot).values()]
    messages += [_about_bands(finding) for finding in bands.open_findings(scope)]
    # Every unit notices a drifting screen, and it is said once.
    notices = list({(each["code"], each["screen"]): each for each in notices}.values())
    waiting = {screen["screen"] for screen in stations if screen["state"] == "waiting"}
    messages += [
        Message("warning", words(notice["code"]), notice["message"] or "", about_job=notice["code"] == "wrong_job")
        for notice in notices
        if notice["screen"] not in waiting
    ]
    told = {notice["screen"] for notice in notices}
    for screen in stations:
        if screen["state"] in ("fault", "drifting") and not screen["defect"] and screen["screen"] not in told:
            title = "Drifting" if screen["state"] == "drifting" else "Out of tolerance"
            messages.append(Message("warning", title, screen["advice"] or f"Watch {_named(screen)}."))
    for incident in plant.incidents(scope.between(time.time() - 600, math.inf), limit=1):
        messages.append(Message("warning", f"Link trouble at {when(incident['time'])}", incident["message"]))
    return messages


def _remedy(defect: Row, stations: list[Row]) -> str:
    """The machine's remedy no longer holds once an operator has corrected its diagnosis."""
    if defect["verdict"] == "corrected":
        places = [f"{what} {defect[f'verdict_{what}']}" for what in ("station", "screen") if defect[f"verdict_{what}"]]
        where = places[0] if places else "the cloth"
        return f"Attend to {where}, as corrected by {defect['verdict_by']}."
    screen = next((each for each in stations if each["screen"] == defect["screen"]), None)
    if screen and defect["kind"] == "misfit":
        if screen["state"] == "waiting":
            return press.waiting_words(screen)
        if screen.get("moves"):
            return str(screen["moves"])
    return str(defect["remedy"] or "Look at the cloth.")


def _about_bands(finding: Row) -> Message:
    suspect = "the screens" if finding["source"] == "screens" else finding["roller"] or "the rollers and the blanket"
    return Message(
        "warning", f"Bands every {figure(finding['interval_mm'])} mm", f"Check {suspect}.", None, finding["id"]
    )


def _quiet(units: list[Unit], stations: list[Row]) -> Message:
    """What to say when nothing is wrong. The print is called good only if every unit is inspecting."""
    resting = [unit for unit in units if unit.health["state"] != "inspecting"]
    if resting:
        state = resting[0].health["state"]
        title, action = _IDLE.get(state, (words(state), "The cloth is not being inspected."))
        return Message("idle", title if len(resting) == len(units) else f"{title}: {resting[0].name}", action)
    unseen = ", ".join(_named(screen) for screen in stations if screen["state"] not in ("ok", "waiting"))
    return Message("ok", "Printing well", "Nothing to do." + (f" Not in view: {unseen}." if unseen else ""))
