"""The taught jobs of approved standards. The database has the record of each; its files lie beside the database."""

import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path

from strikeoff_host import client
from strikeoff_host.queries.filters import Row
from strikeoff_host.state import StateFolder, file_name

# Beyond these a camera has been moved, and what was taught on it no longer holds.
_SAME_SCALE_SHARE = 0.01
_SAME_TILT_DEG = 0.5


def standard_folder(db: Path, name: str) -> Path:
    return StateFolder(db).path / "standards" / file_name(name)


def approve(db: Path, taught_in: Path, taught: dict[str, Row], shade: Row | None, about: Row, by: str) -> Path:
    """Makes these taught jobs a standard, and returns their new folder. Without a shade, their colours become it."""
    folder = taught_in.rename(StateFolder(db).subfolder("standards") / secrets.token_hex(8))
    pictures = {unit: (folder / file_name(unit) / "fit.jpg").read_bytes() for unit in taught}
    replaced = client.submit(
        db, "approve_standard", by=by, folder=folder.name, result=taught, shade=shade, jpeg=pictures, **about
    )
    for name in replaced:
        shutil.rmtree(standard_folder(db, name), ignore_errors=True)
    return folder


def has_jobs(db: Path, standard: Row, design: Row, units: Iterable[str]) -> bool:
    """Whether the standard has a job of these separations for each of these units."""
    folder = standard_folder(db, standard["folder"])
    return standard["design_id"] == design["id"] and all(
        (folder / file_name(unit) / "taught.job").is_file() for unit in units
    )


def still_fits(db: Path, standard: Row, design: Row, taught: dict[str, Row]) -> bool:
    """Whether its jobs were also taught on the view that each unit has now."""
    return has_jobs(db, standard, design, taught) and all(
        _same_view(standard["units"][unit]["view"], now["view"]) for unit, now in taught.items()
    )


def _same_view(then: Row, now: Row) -> bool:
    return bool(
        then["shape"] == now["shape"]
        and abs(now["mm_per_pixel"] / then["mm_per_pixel"] - 1) <= _SAME_SCALE_SHARE
        and abs(now["tilt_deg"] - then["tilt_deg"]) <= _SAME_TILT_DEG
    )
