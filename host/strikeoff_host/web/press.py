"""The stations of a range as all of its units see them together, and what is said while it is being set up."""

import math
import statistics
from dataclasses import asdict
from typing import NamedTuple

from strikeoff_edge.settings import Settings
from strikeoff_host.jobs.changeover import Changeover
from strikeoff_host.queries import sightings, stations
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.sightings import Reading
from strikeoff_host.web.units import Unit
from strikeoff_host.web.wording import figure

MEASURING = ("inspecting", "setup")
_LEAST_SHARED_SCREENS = 3
_SET_UP_WITHIN_SHARE = 1 / 3


class Words(NamedTuple):
    tone: str
    title: str
    action: str


def across_the_web(screens: list[Row], units: list[Unit], settings: Settings, setting_up: bool) -> list[Row]:
    """Each screen with one error from all the views: the diagonal part is what differs between them."""
    views = _readings([unit for unit in units if unit.health.get("state") in MEASURING], asdict(settings))
    joined = []
    for screen in screens:
        readings = [view[key] for view in views if (key := (screen["screen"], screen["name"])) in view]
        if error_mm := sightings.whole_width(readings):
            screen = screen | _judged(screen, error_mm, settings, setting_up)
        elif readings:
            worst = max(readings, key=lambda reading: math.hypot(reading.across_mm, reading.along_mm))
            screen = screen | {"offset_mm": [worst.across_mm, worst.along_mm]}
        joined.append(screen)
    return joined


def _judged(screen: Row, error_mm: tuple[float, float, float], settings: Settings, setting_up: bool) -> Row:
    across_mm, along_mm, diagonal_mm = error_mm
    found: Row = {"offset_mm": [across_mm, along_mm], "diagonal_mm": diagonal_mm}
    found["moves"] = sightings.advice(screen["station"], screen["name"], error_mm, asdict(settings))
    if setting_up:
        size = max(math.hypot(across_mm, along_mm), abs(diagonal_mm) / 2) / settings.misfit_mm
        state = "ok" if size < _SET_UP_WITHIN_SHARE or not found["moves"] else "drifting" if size < 1 else "fault"
        found |= {"state": state, "advice": None if state == "ok" else found["moves"]}
    return found


def _readings(units: list[Unit], settings: Row) -> list[dict[tuple[int, str], Reading]]:
    views: list[dict[tuple[int, str], Reading]] = []
    for unit in units:
        left_mm, width_mm = unit.mounted("web_offset_mm") or 0, unit.health["width_mm"] or 0
        view = {
            (screen["screen"], screen["name"]): Reading(
                left_mm, width_mm, screen["offset_mm"][0], screen["offset_mm"][1], unit.health["settings"] or {}
            ).facing(settings)
            for screen in unit.health["screens"] or []
            if screen["offset_mm"]
        }
        # Each unit counts from the screens that agree best in its own view, and these need not be the same ones.
        if views and len(shared := view.keys() & views[0].keys()) >= _LEAST_SHARED_SCREENS:
            across_mm = statistics.median(view[key].across_mm - views[0][key].across_mm for key in shared)
            along_mm = statistics.median(view[key].along_mm - views[0][key].along_mm for key in shared)
            view = {
                key: each._replace(across_mm=each.across_mm - across_mm, along_mm=each.along_mm - along_mm)
                for key, each in view.items()
            }
        views.append(view)
    return views


def hold_back(scope: Scope, screens: list[Row], units: list[Unit]) -> list[Row]:
    """A station that was just corrected gets no advice until its cloth has reached the camera."""
    wait_mm: dict[int, float] = {}
    for unit in units:
        if unit.health.get("run"):
            for screen, until_mm in stations.corrections(scope, unit.name, unit.health["run"]).items():
                wait_mm[screen] = max(wait_mm.get(screen, 0), until_mm - (unit.health["length_mm"] or 0))
    blank = {"state": "waiting", "offset_mm": None, "diagonal_mm": None, "advice": None, "moves": None}
    return [
        screen | blank | {"wait_mm": wait_mm[screen["screen"]]} if wait_mm.get(screen["screen"], 0) > 0 else screen
        for screen in screens
    ]


def waiting_words(screen: Row) -> str:
    who = f"Station {screen['station']}" if screen["station"] else f"The {screen['name']} colour"
    return f"{who}: wait {figure(screen['wait_mm'] / 1000, 1)} m for its corrected print"


def about_setup(screens: list[Row]) -> Words:
    """The move to make next, the largest first."""
    good = sum(screen["state"] == "ok" for screen in screens)
    title = f"Setting up: {good} of {len(screens)} in register"
    advised = [screen for screen in screens if screen.get("advice") and screen.get("offset_mm")]
    if advised:
        return Words("warning", title, max(advised, key=lambda screen: math.hypot(*screen["offset_mm"]))["advice"])
    if waiting := [screen for screen in screens if screen["state"] == "waiting"]:
        return Words("idle", title, waiting_words(max(waiting, key=lambda screen: screen["wait_mm"])))
    if unseen := ", ".join(str(screen["station"] or screen["name"]) for screen in screens if screen["state"] != "ok"):
        return Words("idle", title, f"Waiting to see these print: {unseen}.")
    return Words("ok", title, "Check the shade and the cloth, and then approve this print as the standard.")


def about_changeover(changeover: Changeover, units: list[Unit]) -> Words:
    order = changeover.order
    what = f"{order.design['name']}, {order.colourway}"
    if changeover.stage == "failed":
        return Words("warning", f"Could not change to {what}", changeover.error)
    if changeover.stage == "review":
        off = ", ".join(shade.name for shade in changeover.off_shade)
        return Words(
            "warning", "Not approved yet", f"Off the approved shade: {off}" if off else "Look at what was taught"
        )
    if changeover.stage == "capturing":
        counts = [unit.health.get("teaching") or {} for unit in units]
        share = min((each.get("captured") or 0) / (each.get("count") or 1) for each in counts)
        action = f"Keep the range printing. Pictures taken: {share:.0%}"
    else:
        action = "Learning the print." if changeover.stage == "teaching" else "Sending the job to the units."
    return Words("idle", f"{'Setting up' if order.mode == 'setup' else 'Teaching'} {what}", action)


def disagreement(units: list[Unit]) -> Words | None:
    """Units of one range must have one job, colourway and mode."""
    told = {
        unit.name: ", ".join(filter(None, (unit.health["job"], unit.health["colourway"], unit.setting("mode"))))
        for unit in units
        if unit.health.get("job")
    }
    if len(set(told.values())) < 2:
        return None
    return Words("warning", "The units disagree", "; ".join(f"{name} has {what}" for name, what in told.items()))


def setup_waste_m(scope: Scope, unit: Unit) -> float | None:
    began_mm = stations.setup_began_mm(scope, unit.name, unit.health["run"] or "")
    return None if began_mm is None else max((unit.health["length_mm"] or 0) - began_mm, 0) / 1000
