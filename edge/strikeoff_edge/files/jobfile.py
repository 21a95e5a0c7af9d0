"""The job file: a design's screens, the camera's scale and the tolerances."""

from dataclasses import dataclass
from pathlib import Path

from strikeoff_edge.files.typed import Table, read_toml
from strikeoff_edge.settings import Settings

MAX_SCREENS = 24
TOLERANCES = ("misfit_mm", "delta_e", "recurring_spot_mm", "single_spot_mm")
SETTINGS_KEYS = ("tolerances", "mask", "stations", "operator_side")


@dataclass(frozen=True)
class ScreenFile:
    name: str
    file: Path


@dataclass(frozen=True)
class JobFile:
    path: Path
    name: str
    circumference_mm: float
    mm_per_pixel: float
    frame_advance_mm: float | None
    screens: tuple[ScreenFile, ...]
    settings: Settings


def read_settings(table: Table) -> Settings:
    """The settings in a table that admits `SETTINGS_KEYS`."""
    tolerances = table.table("tolerances", TOLERANCES)
    misfit_mm, delta_e, recurring_spot_mm, single_spot_mm = (
        tolerances.number(key, getattr(Settings, key), low=0.01, high=100) for key in TOLERANCES
    )
    masks = table.tables("mask", ("from_mm", "to_mm"))
    return Settings(
        misfit_mm,
        delta_e,
        recurring_spot_mm,
        single_spot_mm,
        masks_mm=tuple((mask.number("from_mm"), mask.number("to_mm")) for mask in masks),
        stations=tuple(map(int, table.numbers("stations", low=1))),
        operator_side="left" if table.choice("operator_side", ("left", "right"), "left") == "left" else "right",
    )


def read_job_file(path: str | Path) -> JobFile:
    job = read_toml(path, ("name", "circumference_mm", "camera", "screen", *SETTINGS_KEYS))
    camera = job.table("camera", ("mm_per_pixel", "frame_advance_mm"))
    screens = job.tables("screen", ("name", "file"))
    return JobFile(
        Path(path),
        job.text("name", Path(path).stem),
        job.number("circumference_mm", low=20, high=5000),
        camera.number("mm_per_pixel", low=0.01, high=5),
        camera.number("frame_advance_mm", None, low=0.1),
        tuple(ScreenFile(screen.text("name", screen.path("file").stem), screen.path("file")) for screen in screens),
        read_settings(job),
    )
