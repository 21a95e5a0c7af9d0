"""Lays the runs of every unit out along one roll. Distances here are from the roll's start and the web's left edge."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from strikeoff_firmware.alarm import SEEN_ONCE
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.grading import Flaw, covered

# Units begin a roll a frame or so apart, and their counts of a long one differ a little.
_SLACK_MM, _SLACK_SHARE = 1000, 0.005
# A running roll's units report their progress up to five seconds apart.
_REPORTING_SLACK_MM = 12_000
_LEAST_UNACCOUNTED_MM = 100
_LEAST_BREAK_S = 10
_DRAWN_STEPS = 1000


@dataclass
class Lane:
    """One unit's strip of the roll."""

    unit: str
    parts: list[Row]  # each with `shift_mm`, which takes a place in its run to the roll
    left_mm: float = 0
    width_mm: float = 0
    mirrored: bool = False
    settings: list[Row] = field(default_factory=list)
    gaps: list[Row] = field(default_factory=list)

    def on_web_mm(self, x_mm: float) -> float:
        return self.left_mm + (self.width_mm - x_mm if self.mirrored else x_mm)

    def drawn_gaps(self) -> list[Row]:
        """Joined where they lie too close to tell apart on a page, however many there are."""
        near_mm = max((gap["end_mm"] for gap in self.gaps), default=0) / _DRAWN_STEPS
        drawn: list[Row] = []
        for gap in sorted(self.gaps, key=lambda gap: gap["start_mm"]):
            last = drawn[-1] if drawn else None
            if (
                last
                and gap["start_mm"] - last["end_mm"] < near_mm
                and (gap["reason"] == "setup") == (last["reason"] == "setup")
            ):
                last["end_mm"] = max(last["end_mm"], gap["end_mm"])
            else:
                drawn.append(dict(gap))
        return drawn

    def inspected_share(self) -> float:
        """Of the strip's area: what is neither a gap nor under a mask."""
        gaps = [(gap["start_mm"], gap["end_mm"]) for gap in self.gaps]
        seen_mm = whole_mm = 0.0
        for each in self.settings:
            start_mm, end_mm = each["start_mm"], each["end_mm"]
            masked = covered(each["masks_mm"], 0, self.width_mm) / self.width_mm if self.width_mm else 0
            seen_mm += (end_mm - start_mm - covered(gaps, start_mm, end_mm)) * (1 - masked)
            whole_mm += end_mm - start_mm
        whole_mm += sum(gap["end_mm"] - gap["start_mm"] for gap in self.gaps if gap["reason"] == "unit_away")
        return seen_mm / whole_mm if whole_mm else 0


@dataclass
class RollMap:
    lanes: list[Lane]
    length_mm: float
    running: bool
    defects: list[Row]  # each with its `flaw`
    breaks: list[Row]  # times when a unit was off, and could not count the cloth


def read_map(scope: Scope, roll_id: int) -> RollMap:
    parts = scope.rows(
        """SELECT units.name AS unit, run_id, start_mm, max(start_mm, coalesce(end_mm, length_mm)) AS end_mm,
                  end_mm IS NULL AND ended_s IS NULL AS open, started_s, seen_s, length_mm, inspected_mm, width_mm,
                  jobs.name AS job, colourways.name AS colourway, standard_id, taught, simulated
           FROM roll_parts CROSS JOIN runs ON runs.id = run_id CROSS JOIN units ON units.id = unit_id
           CROSS JOIN jobs ON jobs.id = runs.job_id LEFT JOIN colourways ON colourways.id = colourway_id
           LEFT JOIN taught_jobs ON taught_jobs.name = taught
           WHERE roll_id = ? ORDER BY units.name, roll_parts.id""",
        roll_id,
    )
    lanes = [Lane(unit, list(own)) for unit, own in groupby(parts, lambda part: part["unit"])]
    length_mm = max(map(_counted_mm, lanes), default=0)
    running = any(part["open"] for part in parts)
    beside_mm = 0.0
    for lane in lanes:
        _lay_out(lane, length_mm)
        for part in lane.parts:
            lane.settings += _settings(scope, part)
            lane.gaps += _gaps(scope, part)
        lane.width_mm = max(part["width_mm"] or 0 for part in lane.parts)
        # A unit that was never told its place is drawn beside the one before.
        lane.left_mm = lane.settings[-1]["mount"].get("web_offset_mm", beside_mm)
        beside_mm = lane.left_mm + lane.width_mm
    lanes.sort(key=lambda lane: lane.left_mm)
    for lane in lanes:
        lane.mirrored = _operator_right(lane) != _operator_right(lanes[0])
    defects = [defect for lane in lanes for part in lane.parts for defect in _defects(scope, lane, part)]
    defects.sort(key=lambda defect: defect["flaw"].start_mm)
    breaks = [
        {"unit": lane.unit, "time_s": before["seen_s"], "off_s": after["started_s"] - before["seen_s"]}
        for lane in lanes
        for before, after in pairwise(lane.parts)
        if after["started_s"] - before["seen_s"] > _LEAST_BREAK_S
    ]
    return RollMap(lanes, length_mm, running, defects, breaks)


def _counted_mm(lane: Lane) -> float:
    return float(sum(part["end_mm"] - part["start_mm"] for part in lane.parts))


def _operator_right(lane: Lane) -> bool:
    return bool(lane.settings[-1]["settings"].get("operator_side") == "right")


def _lay_out(lane: Lane, length_mm: float) -> None:
    """End to end. What a neighbour counted and this unit did not goes into its longest break, or else at the end."""
    missed_mm, parts = length_mm - _counted_mm(lane), lane.parts
    off_s = [after["started_s"] - before["seen_s"] for before, after in pairwise(parts)]
    away_after = off_s.index(max(off_s)) if max(off_s, default=0) > _LEAST_BREAK_S else len(parts) - 1
    slack_mm = (_REPORTING_SLACK_MM if parts[-1]["open"] else _SLACK_MM) + _SLACK_SHARE * length_mm
    at_mm = 0.0
    for index, part in enumerate(parts):
        part["shift_mm"] = at_mm - part["start_mm"]
        at_mm += part["end_mm"] - part["start_mm"]
        if index == away_after and missed_mm > slack_mm:
            lane.gaps.append({"start_mm": at_mm, "end_mm": at_mm + missed_mm, "reason": "unit_away"})
            at_mm += missed_mm


def _on_roll(part: Row, start_mm: float, end_mm: float) -> Row:
    start_mm, end_mm = (min(max(mm, part["start_mm"]), part["end_mm"]) + part["shift_mm"] for mm in (start_mm, end_mm))
    return {"start_mm": start_mm, "end_mm": end_mm}


def _settings(scope: Scope, part: Row) -> Iterator[Row]:
    """Each stretch of the part under one set of tolerances and masks."""
    found = scope.rows("SELECT * FROM run_settings WHERE run_id = ? ORDER BY id", part["run_id"])
    found = found or [{"at_mm": 0, "time_s": part["started_s"], "settings": "{}", "mount": None, "changed_by": None}]
    ends_mm = [*(row["at_mm"] for row in found[1:]), math.inf]
    for index, (row, end_mm) in enumerate(zip(found, ends_mm, strict=True)):
        start_mm = row["at_mm"] if index else -math.inf
        if end_mm > part["start_mm"] and start_mm <= part["end_mm"]:
            settings = json.loads(row["settings"])
            facts = {"settings": settings, "masks_mm": settings.get("masks_mm") or [], "part": part}
            yield row | facts | {"mount": json.loads(row["mount"] or "{}")} | _on_roll(part, start_mm, end_mm)


def _gaps(scope: Scope, part: Row) -> Iterator[Row]:
    found = scope.rows("SELECT start_mm, end_mm, reason FROM uninspected WHERE run_id = ? ORDER BY id", part["run_id"])
    # A unit reports a gap once it is over. Until then, or if it never could, only its counters show it.
    told_mm = covered([(gap["start_mm"], gap["end_mm"]) for gap in found], high=part["length_mm"])
    if (untold_mm := part["length_mm"] - part["inspected_mm"] - told_mm) > _LEAST_UNACCOUNTED_MM:
        found.append({"start_mm": part["length_mm"] - untold_mm, "end_mm": part["length_mm"], "reason": "unaccounted"})
    # A unit that doubts the job raises no defects, which must not pass for good cloth.
    found += scope.rows(
        """SELECT at_mm AS start_mm, coalesce(cleared_mm, ?) AS end_mm, code AS reason FROM notices
           WHERE run_id = ? AND code = 'wrong_job' AND at_mm IS NOT NULL""",
        *(part["end_mm"], part["run_id"]),
    )
    for gap in found:
        if gap["end_mm"] > part["start_mm"] and gap["start_mm"] < part["end_mm"]:
            yield gap | _on_roll(part, gap["start_mm"], gap["end_mm"])


def _defects(scope: Scope, lane: Lane, part: Row) -> Iterator[Row]:
    """What this unit saw, but for what was withdrawn or dismissed. An operator's correction stands."""
    for row in scope.rows(
        """SELECT d.id, coalesce(first.verdict_kind, d.final_kind) AS kind, d.final_screen AS screen,
                  d.final_station AS station, d.start_mm, coalesce(d.end_mm, d.start_mm) AS end_mm, d.x_mm, d.detail,
                  coalesce(first.id, d.id) AS fault, pictures.time_s AS picture_s
           FROM defects AS d LEFT JOIN defects AS first ON first.id = d.duplicate_of
           LEFT JOIN pictures ON defect_id = d.id
           WHERE d.run_id = ?1 AND d.state != 'withdrawn' AND coalesce(first.verdict, d.verdict) IS NOT 'dismissed'
             AND (d.start_mm < ?3 OR ?4) AND (d.start_mm >= ?2 OR d.end_mm > ?2)""",
        *(part[key] for key in ("run_id", "start_mm", "end_mm", "open")),
    ):
        lasts, detail = row["kind"] not in SEEN_ONCE, json.loads(row["detail"])
        # A mark belongs to the roll on which it begins.
        if lasts or row["start_mm"] >= part["start_mm"]:
            size_mm = (
                math.inf if row["x_mm"] is None else max(detail.get("size_mm") or [row["end_mm"] - row["start_mm"]])
            )
            flaw = Flaw(**_on_roll(part, row["start_mm"], row["end_mm"]), size_mm=size_mm, lasts=lasts)
            across_mm = None if row["x_mm"] is None else lane.on_web_mm(row["x_mm"])
            yield row | {"flaw": flaw, "across_mm": across_mm, "lane": lane, "screen_name": detail.get("screen_name")}
