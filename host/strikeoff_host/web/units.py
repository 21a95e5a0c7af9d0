"""What the host knows of each unit at this moment, and above all whether it can be believed."""

import time
from typing import Any, NamedTuple

from strikeoff_edge.errors import InputError
from strikeoff_host.queries import plant
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.store.shapes import checked
from strikeoff_host.web.wording import ago

SILENT_AFTER_S = 5

_SCREEN = {
    **{"screen": int, "station": int, "name": str, "swatch": str, "state": str, "offset_mm": (float, float)},
    **{"diagonal_mm": float, "delta_e": float, "shade": str, "advice": str},
}
_HEALTH = {
    **{"state": str, "run": str, "job": str, "simulated": bool, "screens": [_SCREEN], "demo": dict},
    **{"length_mm": float, "inspected_mm": float, "speed_m_min": float, "width_mm": float, "colourway": str},
    "problem": str,
    "settings": {
        "misfit_mm": float,
        "delta_e": float,
        "operator_side": str,
        "advance_reversed": bool,
        "priors": [float],
        "mode": str,
        "recurring_spot_mm": float,
        "single_spot_mm": float,
        "masks_mm": [(float, float)],
    },
    "mount": {
        **{"web_offset_mm": float, "mm_per_pixel": float},
        **{"operator_side": str, "advance_reversed": bool, "roll_at_seam": bool},
    },
    "aim": {"columns": int, "focus": float, "best_focus": float, "exposure": float, "clipped": float, "advice": str},
    "teaching": {"captured": int, "count": int},
    "alarm": {"horn": bool, "stop": bool, "silenced_s": float},
}
# The states in which cloth may be running past a unit that cannot judge it: what is wrong, and what to do.
_BLIND = {
    "camera_stall": ("Camera stalled", "No pictures are coming. Check the camera's cable and trigger."),
    "dark": ("Too dark to inspect", "Check the lamp, and that nothing covers the lens."),
    "blurred": ("Pictures are blurred", "Clean the lens, then check focus and exposure."),
    "searching": ("Pattern not found", "Check that this is the right job, and that the print is in view."),
    "no_job": ("No job loaded", "Choose a design, and start it on this range."),
}


class Unit(NamedTuple):
    name: str
    id: int | None  # None until its first event is stored
    range: str
    link: Row  # its entry in the daemon's snapshot; empty if it has not been heard
    health: Row  # empty unless it is fresh
    port_problem: str | None  # why the host cannot use the serial port on which it was last heard

    @property
    def silent(self) -> bool:
        return not self.health

    def blindness(self, scope: Scope) -> tuple[str, str] | None:
        """Why this unit is not inspecting cloth that may be running, and what to do."""
        if self.health:
            if self.health["state"] == "no_job" and self.health["problem"]:
                return "The job cannot run", self.health["problem"]
            return _BLIND.get(self.health["state"])
        run = plant.latest_run(scope, self.id) if self.id else None
        age_s = self.link.get("health_age_s") or self.link.get("heard_age_s") or (run and time.time() - run["seen_s"])
        last = f"Last report {ago(age_s)} ago. " if age_s else ""
        return "Unit silent", last + (self.port_problem or f"Check the power and cable of {self.name}.")

    def setting(self, name: str) -> Any:
        return (self.health.get("settings") or {}).get(name)

    def mounted(self, name: str) -> Any:
        return (self.health.get("mount") or {}).get(name)


def units_by_range(scope: Scope, snapshot: Row) -> dict[str, list[Unit]]:
    """Every unit that is expected or connected, in order across the web."""
    known = {row["name"]: row for row in plant.units(scope)}
    links, problems = snapshot["units"], port_problems(snapshot)
    expected = {name for name, row in known.items() if not row["retired"]}
    ranges: dict[str, list[Unit]] = {}
    for name in sorted(expected | {name for name, link in links.items() if link["connected"]}):
        row: Row = known.get(name) or {"id": None, "range": name}
        link = links.get(name, {})
        unit = Unit(name, row["id"], row["range"], link, _fresh_health(link), problems.get(link.get("link", "")))
        ranges.setdefault(unit.range, []).append(unit)
    for units in ranges.values():
        units.sort(key=lambda unit: unit.mounted("web_offset_mm") or 0)
    return dict(sorted(ranges.items()))


def port_problems(snapshot: Row) -> dict[str, str]:
    """A sentence for each serial link that the host cannot open."""
    return {url: f"The host cannot use {url}: {cause}." for url, cause in snapshot["link_problems"].items()}


def _fresh_health(link: Row) -> Row:
    if not (link.get("connected") and link["health"]) or link["health_age_s"] > SILENT_AFTER_S:
        return {}
    try:
        return checked(link["health"], _HEALTH, required=("state",))
    except InputError:
        return {}
