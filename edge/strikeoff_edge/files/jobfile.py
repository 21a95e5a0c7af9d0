"""The job file: a design's screens, the camera's scale and the tolerances."""

import re
from dataclasses import dataclass
from pathlib import Path

from strikeoff_edge.files.paths import find_file
from strikeoff_edge.files.typed import Table, read_toml
from strikeoff_edge.settings import TOLERANCES, Settings

MAX_SCREENS = 24
SETTINGS_KEYS = ("tolerances", "mask", "stations", "operator_side")
MAX_STATION = 64
_JOB_KEYS = ("name", "circumference_mm", "dpi", "negative", "half_drop", "camera", "screen", *SETTINGS_KEYS)
_SCREEN_KEYS = ("name", "file", "page", "channel", "colour", "color", "dpi", "negative")


@dataclass(frozen=True)
class ScreenFile:
    """One [[screen]]. With no name it takes that of its file or channel."""

    name: str
    file: Path
    # A page or channel, by name or from 1; or the colour that is this screen in a flat design.
    part: int | str | None = None
    colour: tuple[int, int, int] | None = None
    # Across and along; it overrides what the file says.
    dpi: tuple[float, float] | None = None
    negative: bool = False


@dataclass(frozen=True)
class JobFile:
    path: Path
    name: str
    circumference_mm: float
    mm_per_pixel: float
    frame_advance_mm: float | None
    screens: tuple[ScreenFile, ...]
    settings: Settings
    # None leaves it to how the sides of the separations join.
    half_drop: bool | None = None


def read_settings(table: Table) -> Settings:
    """The settings in a table that admits `SETTINGS_KEYS`."""
    tolerances = table.table("tolerances", TOLERANCES)
    misfit_mm, delta_e, recurring_spot_mm, single_spot_mm = (
        tolerances.number(key, getattr(Settings, key), low=0.01, high=100) for key in TOLERANCES
    )
    stations = table.numbers("stations", low=1, high=MAX_STATION)
    if len(set(stations)) < len(stations) or not all(station.is_integer() for station in stations):
        raise table.error("stations must be whole numbers, each given once")
    return Settings(
        misfit_mm,
        delta_e,
        recurring_spot_mm,
        single_spot_mm,
        masks_mm=tuple(_read_mask(mask) for mask in table.tables("mask", ("from_mm", "to_mm"))),
        stations=tuple(map(int, stations)),
        operator_side="left" if table.choice("operator_side", ("left", "right"), "left") == "left" else "right",
    )


def _read_mask(mask: Table) -> tuple[float, float]:
    from_mm, to_mm = mask.number("from_mm"), mask.number("to_mm")
    if to_mm <= from_mm:
        raise mask.error("to_mm must be more than from_mm")
    return from_mm, to_mm


def _read_dpi(table: Table) -> tuple[float, float] | None:
    dpi = table.numbers("dpi", low=10, high=20_000)
    if len(dpi) > 2:
        raise table.error("dpi must be one number, or [across, along]")
    return (dpi[0], dpi[-1]) if dpi else None


def _read_colour(screen: Table) -> tuple[int, int, int] | None:
    text = screen.text("colour", None) or screen.text("color", None)
    if text is None:
        return None
    if not re.fullmatch(r"#?[0-9a-fA-F]{6}", text):
        raise screen.error(f'colour picks one colour of a flat design, as "#rrggbb", not {text!r}')
    red, green, blue = bytes.fromhex(text.lstrip("#"))
    return red, green, blue


def _read_screen(screen: Table, job: Table) -> ScreenFile:
    if "page" in screen and "channel" in screen:
        raise screen.error("give page or channel, not both")
    key = "page" if "page" in screen else "channel"
    is_name = key == "channel" and isinstance(screen.value(key, None), str)
    return ScreenFile(
        screen.text("name", ""),
        find_file(job.file.parent, screen.text("file")),
        screen.text(key) if is_name else screen.integer(key, None, low=1),
        _read_colour(screen),
        _read_dpi(screen) or _read_dpi(job),
        screen.flag("negative", job.flag("negative")),
    )


def read_job_file(path: str | Path) -> JobFile:
    """The job file, checked. Its separations are not opened."""
    job = read_toml(path, _JOB_KEYS)
    camera = job.table("camera", ("mm_per_pixel", "frame_advance_mm"))
    screens = job.tables("screen", _SCREEN_KEYS)
    if len(screens) > MAX_SCREENS:
        raise job.error(f"{len(screens)} screens is over the limit of {MAX_SCREENS}")
    return JobFile(
        Path(path),
        job.text("name", Path(path).stem),
        job.number("circumference_mm", low=20, high=5000),
        camera.number("mm_per_pixel", low=0.01, high=5),
        camera.number("frame_advance_mm", None, low=0.1, high=100_000),
        tuple(_read_screen(screen, job) for screen in screens),
        read_settings(job),
        job.flag("half_drop") if "half_drop" in job else None,
    )
