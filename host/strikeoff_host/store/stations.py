"""Where a range's stations lie, and the corrections whose cloth is still on its way to the camera."""

from sqlite_utils import Database

from strikeoff_edge.errors import InputError
from strikeoff_host.store import rows
from strikeoff_host.store.runs import find_run


def set_layout(
    db: Database, time_s: float, by: str, range: str, stations: int, pitch_mm: float, camera_mm: float
) -> None:
    if not (0 <= pitch_mm <= 5000 and 0 <= camera_mm <= 100_000):
        raise InputError("Stations lie up to 5,000 mm apart, and the camera up to 100,000 mm after the last")
    range_id = rows.machine_id(db, "range", range)
    db.execute("INSERT OR REPLACE INTO layouts VALUES (?, ?, ?, ?)", (range_id, stations, pitch_mm, camera_mm))


def note_correction(db: Database, time_s: float, by: str, unit: str, run: str, screen: int, until_mm: float) -> None:
    """The screen was moved, and the unit's run shows the effect from `until_mm` on."""
    found = find_run(db, unit, run)
    if found is None:
        raise InputError("The job has only just changed. Try again")
    db.execute("INSERT OR REPLACE INTO corrections VALUES (?, ?, ?)", (found.id, screen, until_mm))
