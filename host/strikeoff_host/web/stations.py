"""The stations of a range as all of its units see them together."""

import math
import statistics
from dataclasses import asdict

from strikeoff_edge.settings import Settings
from strikeoff_host.queries import sightings, stations
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.sightings import Reading
from strikeoff_host.web.units import Unit

MEASURING = ("inspecting", "setup")
_SEVERITY = {"fault": 3, "drifting": 2, "ok": 1}
_LEAST_SHARED_SCREENS = 3
_SET_UP_WITHIN_SHARE = 1 / 3


def worst_news(units: list[Unit], last_known: list[Row], open_defects: list[Row]) -> list[Row]:
    """The screens in press order, each as the unit with the worst news sees it. Stale readings are never shown."""
    seen: dict[int, Row] = {screen["screen"]: {**screen, "state": "unseen"} for screen in last_known}
    for unit in units:
        for screen in unit.health.get("screens") or []:
            if unit.health["state"] not in MEASURING:
                screen = {key: screen[key] for key in ("screen", "station", "name", "swatch")} | {"state": "unseen"}
            seen[screen["screen"]] = max(screen, seen.get(screen["screen"], screen), key=_badness)
    found = []
    for number, screen in seen.items():
        defect = next((each for each in open_defects if (each["verdict_screen"] or each["screen"]) == number), None)
        state = "fault" if defect else screen["state"]
        found.append({**screen, "state": state, "defect": defect})
    return sorted(found, key=lambda screen: screen["station"] or screen["screen"] or 0)


def _badness(screen: Row) -> tuple[int, float]:
    return _SEVERITY.get(screen["state"], 0), math.hypot(*screen.get("offset_mm") or (0, 0))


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
