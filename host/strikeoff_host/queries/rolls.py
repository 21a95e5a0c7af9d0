"""Rolls: finding them, and the grade of each with the share of it that was inspected."""

import json
from collections.abc import Iterator

from strikeoff_edge.settings import TOLERANCES
from strikeoff_host.queries import grading
from strikeoff_host.queries.filters import Row, Scope, folded
from strikeoff_host.queries.roll_map import RollMap, read_map

# Below this share, a roll that is within its limit has passed only in part.
WHOLLY_INSPECTED = 0.95
_LEAST_GRADED_MM = 1000
_MOST_WORDS = 8
_TERMS = ("mode", "stations", *TOLERANCES)
_TRACED = {"tolerances_set": TOLERANCES, "masks_set": ("masks_mm",)}
_SELECT = """SELECT rolls.id, started_s AS time, machines.name AS range, number, order_number AS "order", customer, lot,
                    held, width_mm, limit_points FROM rolls JOIN machines ON machines.id = range_id"""


def find_rolls(
    scope: Scope, find: str, count: int | None, before_id: int | None = None, held: bool = False
) -> Iterator[Row]:
    """The latest, oldest first. Each word of `find` must be in the number, order, customer or lot, in any case."""
    where, parameters = scope.where("started_s", range="range_id")
    for word in folded(find).split()[:_MOST_WORDS]:
        where, parameters = f"{where} AND instr(words, ?)", [*parameters, word]
    if "job" in scope.only:
        ran, jobs = scope.where(job="job_id")
        where += f" AND rolls.id IN (SELECT roll_id FROM runs CROSS JOIN roll_parts ON run_id = runs.id WHERE {ran})"
        parameters += jobs
    latest = f"SELECT id FROM rolls WHERE {where} AND held >= ? AND id < ? ORDER BY id DESC LIMIT ?"
    return scope.oldest_first(_SELECT, "rolls", latest, *parameters, held, before_id or 2**62, count or -1)


def one_roll(scope: Scope, roll_id: int) -> Row | None:
    return next(iter(scope.rows(f"{_SELECT} WHERE rolls.id = ?", roll_id)), None)


def rolls(scope: Scope, find: str = "", limit: int | None = 100) -> Iterator[Row]:
    """The latest rolls with their grades, oldest first."""
    for roll in find_rolls(scope, find, limit):
        yield graded(roll, read_map(scope, roll["id"])) | {"time": scope.site.iso(roll["time"])}


def graded(roll: Row, laid: RollMap) -> Row:
    """Points are spread over the inspected area alone, so that cloth nobody looked at cannot improve a grade."""
    strips = [(lane.left_mm, lane.left_mm + lane.width_mm) for lane in laid.lanes]
    in_view_mm = grading.covered(strips)
    span_mm = max((right for _, right in strips), default=0) - min((left for left, _ in strips), default=0)
    width_mm, limit = roll["width_mm"] or span_mm, roll["limit_points"] or grading.USUAL_LIMIT
    share = 0.0
    if in_view_mm:
        in_lanes = sum(lane.inspected_share() * lane.width_mm for lane in laid.lanes)
        share = in_lanes / sum(lane.width_mm for lane in laid.lanes) * min(1, in_view_mm / width_mm)
    faults = one_of_each(laid)
    lasting = [
        defect for defect in laid.defects if defect["flaw"].points() == grading.MOST_IN_A_METRE and defect["flaw"].lasts
    ]
    points = grading.total_points({defect["id"]: defect["flaw"] for defect in (*faults, *lasting)}.values())
    area = (share * laid.length_mm, width_mm) if share * laid.length_mm >= _LEAST_GRADED_MM else None
    per_100_yd2 = area and round(grading.per_100_yd2(points, *area), 2)
    parts = [part for lane in laid.lanes for part in lane.parts]
    setup = [[(gap["start_mm"], gap["end_mm"]) for gap in lane.gaps if gap["reason"] == "setup"] for lane in laid.lanes]
    return {key: value for key, value in roll.items() if key != "limit_points"} | {
        "held": bool(roll["held"]),
        "job": ", ".join(dict.fromkeys(part["job"] for part in parts)),
        "colourway": ", ".join(dict.fromkeys(part["colourway"] for part in parts if part["colourway"])),
        "length_m": round(laid.length_mm / 1000, 1),
        "width_mm": round(width_mm),
        "inspected_share": int(share * 10_000 + 1e-6) / 10_000,
        "setup_m": round(max(map(grading.covered, setup), default=0) / 1000, 1),
        "defects": len(faults),
        "points": points,
        "per_100_yd2": per_100_yd2,
        "per_100_m2": area and round(grading.per_100_m2(points, *area), 2),
        "limit": limit,
        "grade": _grade(per_100_yd2, limit, share),
        "running": laid.running,
        "simulated": any(part["simulated"] for part in parts),
    }


def _grade(per_100_yd2: float | None, limit: float, share: float) -> str:
    if per_100_yd2 is None:
        return "not_graded"
    return "fail" if per_100_yd2 > limit else "pass" if share >= WHOLLY_INSPECTED else "pass_in_part"


def one_of_each(laid: RollMap) -> list[Row]:
    """A fault that several units saw is listed once, as the unit that saw most of it did."""
    longest: dict[int, Row] = {}
    for defect in sorted(laid.defects, key=lambda each: each["flaw"].end_mm - each["flaw"].start_mm):
        longest[defect["fault"]] = defect
    return sorted(longest.values(), key=lambda defect: defect["flaw"].start_mm)


def in_force(scope: Scope, laid: RollMap) -> list[Row]:
    """Each standard and set of tolerances and masks, from where it took effect. Units that agree share a line."""
    lines: list[Row] = []
    for lane in laid.lanes:
        before = None
        for each in lane.settings:
            part, settings = each["part"], each["settings"]
            terms = {key: part[key] for key in ("job", "colourway", "standard_id")}
            terms |= {key: settings.get(key) for key in _TERMS} | {"masks_mm": each["masks_mm"]}
            if (terms, part["taught"]) == before:
                continue
            before = (terms, part["taught"])
            same = (line for line in lines if line["terms"] == terms and lane.unit not in line["units"])
            if line := next((line for line in same if abs(line["time_s"] - each["time_s"]) < 60), None):
                line["units"].append(lane.unit)
            else:
                when = {key: each[key] for key in ("start_mm", "time_s", "changed_by")}
                origins = {name: _origin(scope, each.get("id"), keys) for name, keys in _TRACED.items()}
                lines.append(when | origins | {"terms": terms, "units": [lane.unit]})
    return sorted(lines, key=lambda line: line["time_s"])


def _origin(scope: Scope, settings_id: int | None, keys: tuple[str, ...]) -> Row | None:
    """Who gave these settings their values. They carry over from run to run, so it may have been long before."""
    values = ", ".join(f"json_extract(settings, '$.{key}')" for key in keys)
    found = scope.rows(
        f"""WITH history AS (
                SELECT run_settings.id, time_s, changed_by, json_array({values}) AS chosen
                FROM runs AS this CROSS JOIN runs USING (job_id, unit_id) CROSS JOIN run_settings ON run_id = runs.id
                WHERE this.id = (SELECT run_id FROM run_settings WHERE id = ?1) AND run_settings.id <= ?1)
            SELECT time_s, changed_by FROM history WHERE id > (
                SELECT coalesce(max(id), 0) FROM history WHERE chosen != (SELECT chosen FROM history WHERE id = ?1))
            ORDER BY id LIMIT 1""",
        settings_id,
    )
    return found[0] if found else None


def roll_changes(scope: Scope, roll_id: int) -> list[Row]:
    """Who relabelled, held or released it."""
    found = scope.rows(
        """SELECT time_s, person, action, detail FROM audit
           WHERE action IN ('label_roll', 'hold_roll') AND json_extract(detail, '$.roll_id') = ? ORDER BY id""",
        roll_id,
    )
    return [row | {"detail": json.loads(row["detail"])} for row in found]


def bands_on(scope: Scope, laid: RollMap) -> list[Row]:
    return [
        finding | {"at_mm": max(finding["start_mm"], part["start_mm"]) + part["shift_mm"], "unit": lane.unit}
        for lane in laid.lanes
        for part in lane.parts
        for finding in scope.rows(
            """SELECT id, interval_mm, strength, start_mm FROM band_findings
               WHERE run_id = ? AND start_mm < ? AND coalesce(end_mm, start_mm) >= ?""",
            *(part[key] for key in ("run_id", "end_mm", "start_mm")),
        )
    ]
