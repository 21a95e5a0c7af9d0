"""How far each station's cloth has to travel to the camera, and how long a set-up has taken."""

from typing import NamedTuple

from strikeoff_host.queries.filters import Scope

_RUN = "(SELECT runs.id FROM units JOIN runs ON unit_id = units.id WHERE units.name = ?1 AND key = ?2)"


class Layout(NamedTuple):
    """Until a range has been measured it counts as a long one: too short a wait has a screen corrected twice."""

    stations: int = 12
    pitch_mm: float = 600
    camera_mm: float = 1500

    def to_camera_mm(self, station: int | None) -> float:
        return self.camera_mm + self.pitch_mm * max(self.stations - (station or 1), 0)


def layout(scope: Scope, range_name: str) -> Layout:
    found = scope.rows(
        "SELECT stations, pitch_mm, camera_mm FROM layouts JOIN machines ON id = range_id WHERE name = ?", range_name
    )
    return Layout(**found[0]) if found else Layout()


def corrections(scope: Scope, unit: str, run: str) -> dict[int, float]:
    """For each screen that was corrected, where in the run its new print begins to be measured."""
    found = scope.connection.execute(f"SELECT screen, until_mm FROM corrections WHERE run_id = {_RUN}", (unit, run))
    return dict(found.fetchall())


def setup_began_mm(scope: Scope, unit: str, run: str) -> float | None:
    """Where the run last went into set-up, if it is still in it."""
    (found,) = scope.rows(
        f"""SELECT min(at_mm) AS mm FROM run_settings WHERE run_id = {_RUN} AND id > (
                SELECT coalesce(max(id), 0) FROM run_settings
                WHERE run_id = {_RUN} AND json_extract(settings, '$.mode') IS NOT 'setup')""",
        unit,
        run,
    )
    return None if found["mm"] is None else float(found["mm"])
