"""What is getting worse, and whether a piece of work made things better. Rates are per kilometre inspected."""

import math
import time

from strikeoff_host.queries.costs import defect_tally, named
from strikeoff_host.queries.filters import Row, Scope
from strikeoff_host.queries.production import metres_by_range, per_km
from strikeoff_host.queries.site import DAY_S, Period

TREND_DAYS = 28
WORK_DAYS = 14
_FEWEST_DEFECTS = 5
_CHANCE = 0.05


def worsening(scope: Scope, limit: int | None = 10) -> list[Row]:
    """Each station and kind whose rate rose from the first half of the span to the second, the surest first.

    With no start given, the span is four weeks. A rise is `clear` if it stands out among all those compared.
    """
    until_s = min(scope.until_s, time.time())
    since_s = scope.since_s if math.isfinite(scope.since_s) else until_s - TREND_DAYS * DAY_S
    tally = defect_tally(scope.between(since_s, until_s), "range", "station", "kind")
    if not len(tally):
        return []
    # A span that reaches back before the records would have an empty first half.
    (first_s,) = scope.connection.execute("SELECT min(started_s) FROM runs").fetchone()
    middle_s = (max(since_s, first_s) + until_s) / 2
    halves = Period("before", since_s, middle_s), Period("after", middle_s, until_s)
    tally.add_period("half", halves)
    lengths = [metres_by_range(scope.between(half.start_s, half.end_s)) for half in halves]
    pairs: dict[tuple, Row] = {}
    for group in tally.groups(["range", "station", "kind", "half"]).rows():
        key = {"range": group["range"], "station": group["station"] or None, "kind": group["kind"]}
        pair = pairs.setdefault(tuple(key.values()), {**key, "before": 0, "after": 0, "metres": 0.0})
        pair[group["half"]] = group["defects"]
        pair["metres"] += group["metres"]
    compared = [pair for pair in pairs.values() if pair["before"] + pair["after"] >= _FEWEST_DEFECTS]
    for pair in compared:
        before_m, after_m = (half.get(pair["range"], (0, 0))[1] for half in lengths)
        pair["before_per_km"], pair["after_per_km"] = per_km(pair["before"], before_m), per_km(pair["after"], after_m)
        pair["chance"] = chance_of_rise(pair["before"], before_m, pair["after"], after_m)
        pair["clear"] = pair["chance"] < _CHANCE / len(compared)
    # Among many pairs some rise by luck, so an unclear rise must still be unusual for one pair in a hundred.
    risen = [pair for pair in compared if pair["clear"] or pair["chance"] < _CHANCE / 5]
    return named(scope, sorted(risen, key=lambda pair: pair["chance"])[:limit])


def chance_of_rise(before: int, before_m: float, after: int, after_m: float) -> float:
    """The chance of so great a rise if the rate had not changed: a one-sided likelihood-ratio test of two counts."""
    if min(before_m, after_m) <= 0 or after * before_m <= before * after_m:
        return 1.0
    rate = (before + after) / (before_m + after_m)
    ratio = sum(n * math.log(n / (rate * length_m)) for n, length_m in ((before, before_m), (after, after_m)) if n)
    return math.erfc(math.sqrt(max(ratio, 0))) / 2


def work_log(scope: Scope, limit: int | None) -> list[Row]:
    """The latest entries of the work log, newest first."""
    where, parameters = scope.where("time_s", range="machine_id", station="station")
    entries = scope.rows(
        f"""SELECT work_log.id, time_s, machine_id, name AS range, station, note, logged_by, simulated
            FROM work_log JOIN machines ON machines.id = machine_id WHERE {where} ORDER BY time_s DESC LIMIT ?""",
        *parameters,
        limit or -1,
    )
    return [{"time": scope.site.iso(each["time_s"]), **each, "simulated": bool(each["simulated"])} for each in entries]


def work(scope: Scope, limit: int | None = 10) -> list[Row]:
    """The latest work, oldest first, with its station's defects in the two weeks before it and the two after."""
    entries = work_log(scope, limit)[::-1]
    if not entries:
        return []
    window_s = WORK_DAYS * DAY_S
    around = scope.between(entries[0]["time_s"] - window_s, entries[-1]["time_s"] + window_s)
    tally = defect_tally(around, "range", "station")
    for entry in entries:
        at_s, range_id = entry.pop("time_s"), entry.pop("machine_id")
        seen = {}
        for side, span_s in (("before", (at_s - window_s, at_s)), ("after", (at_s, at_s + window_s))):
            _, inspected_m = metres_by_range(scope.between(*span_s).narrowed(range=range_id)).get(range_id, (0, 0))
            count, metres = tally.total(*span_s, range=range_id, station=entry["station"])
            seen[side] = (count, inspected_m)
            entry[f"{side}_defects"], entry[f"{side}_inspected_m"] = count, round(inspected_m)
            entry[f"{side}_metres_per_km"] = per_km(metres, inspected_m)
        entry["outcome"] = _outcome(seen["before"], seen["after"], entry)
    return entries


def _outcome(before: tuple[int, float], after: tuple[int, float], entry: Row) -> str:
    """Better or worse only when the number of defects changed by more than chance, and the metres went the same way."""
    before_rate, after_rate = entry["before_metres_per_km"], entry["after_metres_per_km"]
    if before_rate is None or after_rate is None:
        return "nothing to compare"
    if after_rate < before_rate and chance_of_rise(*after, *before) < _CHANCE / 2:
        return "better"
    if after_rate > before_rate and chance_of_rise(*before, *after) < _CHANCE / 2:
        return "worse"
    return "no clear change"
