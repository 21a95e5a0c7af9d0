"""What the live page says to the operator, the most pressing first."""

import math
import time
from typing import NamedTuple

from strikeoff_host.jobs.changeover import Changeover
from strikeoff_host.queries import bands, plant
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.web.units import Unit, port_problems
from strikeoff_host.web.wording import figure, when, words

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


def troubles(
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
    if not changing and (odd := _disagreement(units)):
        messages.append(odd)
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
            return _waiting_words(screen)
        if screen.get("moves"):
            return str(screen["moves"])
    return str(defect["remedy"] or "Look at the cloth.")


def _about_bands(finding: Row) -> Message:
    suspect = "the screens" if finding["source"] == "screens" else finding["roller"] or "the rollers and the blanket"
    return Message(
        "warning", f"Bands every {figure(finding['interval_mm'])} mm", f"Check {suspect}.", None, finding["id"]
    )


def all_quiet(units: list[Unit], stations: list[Row]) -> Message:
    """What to say when nothing is wrong. The print is called good only if every unit is inspecting."""
    resting = [unit for unit in units if unit.health["state"] != "inspecting"]
    if resting:
        state = resting[0].health["state"]
        title, action = _IDLE.get(state, (words(state), "The cloth is not being inspected."))
        return Message("idle", title if len(resting) == len(units) else f"{title}: {resting[0].name}", action)
    unseen = ", ".join(_named(screen) for screen in stations if screen["state"] not in ("ok", "waiting"))
    return Message("ok", "Printing well", "Nothing to do." + (f" Not in view: {unseen}." if unseen else ""))


def _named(screen: Row) -> str:
    return f"station {screen['station']}" if screen["station"] else f"the {screen['name']} colour"


def _waiting_words(screen: Row) -> str:
    who = f"Station {screen['station']}" if screen["station"] else f"The {screen['name']} colour"
    return f"{who}: wait {figure(screen['wait_mm'] / 1000, 1)} m for its corrected print"


def about_setup(screens: list[Row]) -> Message:
    """The move to make next, the largest first."""
    good = sum(screen["state"] == "ok" for screen in screens)
    title = f"Setting up: {good} of {len(screens)} in register"
    advised = [screen for screen in screens if screen.get("advice") and screen.get("offset_mm")]
    if advised:
        return Message("warning", title, max(advised, key=lambda screen: math.hypot(*screen["offset_mm"]))["advice"])
    if waiting := [screen for screen in screens if screen["state"] == "waiting"]:
        return Message("idle", title, _waiting_words(max(waiting, key=lambda screen: screen["wait_mm"])))
    if unseen := ", ".join(str(screen["station"] or screen["name"]) for screen in screens if screen["state"] != "ok"):
        return Message("idle", title, f"Waiting to see these print: {unseen}.")
    return Message("ok", title, "Check the shade and the cloth, and then approve this print as the standard.")


def about_changeover(changeover: Changeover, units: list[Unit]) -> Message:
    asked = changeover.request
    what = f"{asked.design['name']}, {asked.colourway}"
    if changeover.stage == "failed":
        return Message("warning", f"Could not change to {what}", changeover.error)
    if changeover.stage == "review":
        off = ", ".join(shade.name for shade in changeover.off_shade)
        return Message(
            "warning", "Not approved yet", f"Off the approved shade: {off}" if off else "Look at what was taught"
        )
    if changeover.stage == "capturing":
        counts = [unit.health.get("teaching") or {} for unit in units]
        share = min((each.get("captured") or 0) / (each.get("count") or 1) for each in counts)
        action = f"Keep the range printing. Pictures taken: {share:.0%}"
    else:
        action = "Learning the print." if changeover.stage == "teaching" else "Sending the job to the units."
    return Message("idle", f"{'Setting up' if asked.mode == 'setup' else 'Teaching'} {what}", action)


def _disagreement(units: list[Unit]) -> Message | None:
    """Units of one range must have one job, colourway and mode."""
    told = {
        unit.name: ", ".join(filter(None, (unit.health["job"], unit.health["colourway"], unit.setting("mode"))))
        for unit in units
        if unit.health.get("job")
    }
    if len(set(told.values())) < 2:
        return None
    return Message(
        "warning", "The units disagree", "; ".join(f"{name} has {what}" for name, what in told.items()), about_job=True
    )
