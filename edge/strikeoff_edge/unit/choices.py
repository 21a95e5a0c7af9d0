"""Checks the settings and the mount that a command, or the unit's own saved state, asks for."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.typed import Table
from strikeoff_edge.settings import TOLERANCES, Settings

SIDES = ("left", "right")
MOUNT_KEYS = ("operator_side", "advance_reversed", "web_offset_mm", "mm_per_pixel", "roll_at_seam")
# Every report of health repeats the settings, and must fit one message.
MOST_MASKS, MOST_STATIONS = 100, 255
_SETTINGS_KEYS = [entry.name for entry in fields(Settings)]


def given(name: str, values: Any, keys: Sequence[str]) -> Table:
    """The values as a table whose errors begin with `name`. One that is null or blank counts as not given."""
    if not isinstance(values, dict):
        raise InputError(f"{name}: expected names with values, not {values!r:.40}")
    filled = {key: value for key, value in values.items() if value is not None and str(value).strip()}
    return Table(
        {key: list(value) if type(value) is tuple else value for key, value in filled.items()}, keys, Path(name)
    )


def changed_settings(settings: Settings, changes: Any, screens: int) -> Settings:
    """These settings with some of their fields changed, for a job of so many screens."""
    table = given("settings", changes, _SETTINGS_KEYS)
    new: dict[str, Any] = {key: table.number(key, low=0.01, high=100) for key in TOLERANCES if key in table}
    new["mode"] = table.choice("mode", ("run", "setup", "wash"), settings.mode)
    new["operator_side"] = table.choice("operator_side", SIDES, settings.operator_side)
    new["advance_reversed"] = table.flag("advance_reversed", settings.advance_reversed)
    if "priors" in table:
        new["priors"] = tuple(table.numbers("priors", low=0))
    if "stations" in table:
        new["stations"] = tuple(map(round, table.numbers("stations", low=1, high=MOST_STATIONS)))
    if "masks_mm" in table:
        new["masks_mm"] = _masks(table)
    changed = replace(settings, **new)
    changed.check(screens)
    for key, most in (("masks_mm", MOST_MASKS), ("priors", MOST_STATIONS)):
        if len(getattr(changed, key)) > most:
            raise table.error(f"{key} may list at most {most}")
    return changed


def _masks(table: Table) -> tuple[tuple[float, float], ...]:
    strips = table.value("masks_mm")
    if not isinstance(strips, list):
        raise table.error("masks_mm must be a list of [from, to] pairs")
    masks = []
    for strip in strips:
        ends = given("settings", {"masks_mm": strip}, ("masks_mm",)).numbers("masks_mm")
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise table.error(f"a mask is [from, to] in mm with from before to, not {strip!r:.40}")
        masks.append((ends[0], ends[1]))
    return tuple(masks)


def changed_mount(mount: dict[str, Any], changes: Any) -> dict[str, Any]:
    """A mount holds only what someone has set, so that it overrides a job in nothing else."""
    table = given("mount", changes, MOUNT_KEYS)
    read: dict[str, Callable[[str], Any]] = {
        "operator_side": lambda key: table.choice(key, SIDES),
        "advance_reversed": table.flag,
        "web_offset_mm": lambda key: table.number(key, low=-1000, high=10_000),
        "mm_per_pixel": lambda key: table.number(key, low=0.01, high=5),
        "roll_at_seam": table.flag,
    }
    return mount | {key: read[key](key) for key in MOUNT_KEYS if key in table}


def on_mount(settings: Settings, mount: dict[str, Any]) -> Settings:
    """Which way is which belongs to the unit, whatever the job says."""
    return replace(settings, **{key: mount[key] for key in asdict(settings) if key in mount})
