"""What several units make of one fault, and the one correction that follows from their readings."""

import json
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from strikeoff_firmware.diagnosis.remedies import Adviser
from strikeoff_host.queries.filters import Row, Scope

# The ids of a defect and of every other sighting of the same fault.
GROUP = """SELECT ?1 AS id UNION SELECT member.id FROM defects AS this CROSS JOIN defects AS member WHERE this.id = ?1
    AND (member.id = this.duplicate_of OR member.duplicate_of = coalesce(this.duplicate_of, this.id))"""


class Reading(NamedTuple):
    """A screen's error as one unit sees it, with that unit's place across the web and its settings."""

    left_mm: float
    width_mm: float
    across_mm: float
    along_mm: float
    settings: Row

    def facing(self, settings: Row) -> "Reading":
        """The same error, as a camera mounted like the one with these settings would see it."""
        mirrored = (self.settings.get("operator_side") == "right") != (settings.get("operator_side") == "right")
        reversed_ = bool(self.settings.get("advance_reversed")) != bool(settings.get("advance_reversed"))
        across_mm, along_mm = self.across_mm * (-1 if mirrored else 1), self.along_mm * (-1 if reversed_ else 1)
        return Reading(self.left_mm, self.width_mm, across_mm, along_mm, settings)


def whole_width(readings: Sequence[Reading]) -> tuple[float, float, float] | None:
    """The error across and along in the middle of the views, and its diagonal part from edge to edge of them all.

    It is None unless the units say where they are. The signs are those of the first reading.
    """
    readings = [reading.facing(readings[0].settings) for reading in readings]
    middles_mm = [reading.left_mm + reading.width_mm / 2 for reading in readings]
    if len({reading.left_mm for reading in readings}) < 2:
        return None
    left_mm, right_mm = min(each.left_mm for each in readings), max(each.left_mm + each.width_mm for each in readings)
    slope, at_zero_mm = statistics.linear_regression(middles_mm, [reading.along_mm for reading in readings])
    across_mm = statistics.fmean(reading.across_mm for reading in readings)
    along_mm, diagonal_mm = at_zero_mm + slope * (left_mm + right_mm) / 2, slope * (right_mm - left_mm)
    return round(across_mm, 3), round(along_mm, 3), round(diagonal_mm, 2)


def advice(station: int | None, name: str, error_mm: tuple[float, float, float], settings: Row) -> str | None:
    adviser = Adviser([name], False, settings | {"stations": [station] if station else []})
    moves = adviser.moves(*error_mm)
    return f"{adviser.who(1)}: {moves}" if moves else None


def sightings(scope: Scope, defect_id: int) -> list[Row]:
    """Every unit's own record of this fault, in order across the web."""
    found = scope.rows(
        f"""SELECT d.id, units.name AS unit, runs.key AS run, number, state, station, remedy, detail, width_mm,
                   settings, coalesce(json_extract(mount, '$.web_offset_mm'), 0) AS left_mm
            FROM ({GROUP}) AS member CROSS JOIN defects AS d USING (id)
            CROSS JOIN runs ON runs.id = d.run_id CROSS JOIN units ON units.id = d.unit_id
            LEFT JOIN run_settings ON run_settings.id = (
                SELECT max(id) FROM run_settings WHERE run_id = d.run_id AND time_s <= d.updated_s)
            ORDER BY left_mm, d.id""",
        defect_id,
    )
    return [row | json.loads(row["detail"]) | {"settings": json.loads(row["settings"] or "{}")} for row in found]


def joint_misfit(seen: Sequence[Row]) -> Row | None:
    """One offset, diagonal and remedy from several sightings of a misfit."""
    latest = {each["unit"]: each for each in seen if each.get("offset_mm") and each["width_mm"]}.values()
    readings = [
        Reading(e["left_mm"], e["width_mm"], e["offset_mm"][0], e["offset_mm"][1], e["settings"]) for e in latest
    ]
    if not (error_mm := whole_width(readings)):
        return None
    remedy = advice(seen[0]["station"], seen[0].get("screen_name") or "", error_mm, readings[0].settings)
    return {"offset_mm": error_mm[:2], "diagonal_mm": error_mm[2], "remedy": remedy or seen[0]["remedy"]}
