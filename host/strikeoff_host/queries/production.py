"""How much cloth went by, and how much of it was inspected."""

from strikeoff_host.queries.filters import Row, Scope

# A run's counter as it stood at a moment: its total if it was over by then, else the last reading before.
_COUNTER = """iif(seen_s < {at}, runs.{column}, iif(started_s >= {at}, 0, coalesce(
    (SELECT {column} FROM progress WHERE run_id = runs.id AND time_s < {at} ORDER BY time_s DESC LIMIT 1), 0)))"""


def metres_by_range(scope: Scope) -> dict[int, tuple[float, float]]:
    """The metres printed and inspected on each range, to the five minutes in which progress is kept."""
    where, parameters = scope.where(range="range_id", unit="unit_id", job="job_id")
    gains = ", ".join(
        f"total({_COUNTER.format(column=column, at='?2')} - {_COUNTER.format(column=column, at='?1')}) / 1000"
        for column in ("length_mm", "inspected_mm")
    )
    units = scope.connection.execute(
        f"""SELECT range_id, {gains} FROM runs INDEXED BY runs_by_time
            WHERE seen_s >= ?1 AND started_s < ?2 AND {where} GROUP BY range_id, unit_id ORDER BY 2""",
        (scope.since_s, scope.until_s, *parameters),
    )
    # Units side by side see the same cloth, so the one that saw the most stands for the range.
    return {range_id: (printed_m, inspected_m) for range_id, printed_m, inspected_m in units}


def per_km(amount: float, inspected_m: float) -> float | None:
    return round(1000 * amount / inspected_m, 2) if inspected_m >= 1 else None


def production(scope: Scope) -> list[Row]:
    """For each range: metres printed and inspected, defects, and the metres that they spoiled."""
    from strikeoff_host.queries.tally import Tally

    lengths = metres_by_range(scope)
    spoiled = {row["range"]: row for row in Tally.of_defects(scope, "range").groups(["range"]).rows()}
    names = scope.names("range")
    found = []
    for range_id in sorted(lengths.keys() | spoiled.keys(), key=names.__getitem__):
        printed_m, inspected_m = lengths.get(range_id, (0.0, 0.0))
        lost = spoiled.get(range_id, {"defects": 0, "metres": 0.0})
        found.append(
            {
                "range": names[range_id],
                "printed_m": round(printed_m, 1),
                "inspected_m": round(inspected_m, 1),
                "defects": lost["defects"],
                "metres": round(lost["metres"], 1),
                "metres_per_km": per_km(lost["metres"], inspected_m),
            }
        )
    return found


def uninspected(scope: Scope) -> list[Row]:
    """The metres that each unit did not inspect, by reason, the most first."""
    where, parameters = scope.where("time_s", range="runs.range_id", unit="unit_id", job="job_id")
    return scope.rows(
        f"""SELECT units.name AS unit, reason, count(*) AS stretches,
                   round(total(end_mm - start_mm) / 1000, 1) AS metres
            FROM uninspected CROSS JOIN runs ON runs.id = run_id CROSS JOIN units ON units.id = unit_id
            WHERE {where} GROUP BY unit_id, reason ORDER BY metres DESC""",
        *parameters,
    )


def jobs_printed(scope: Scope) -> list[str]:
    """The names of the jobs that ran in the span, in the order in which they first did."""
    where, parameters = scope.where(range="range_id", unit="unit_id", job="job_id")
    ran = f"SELECT job_id FROM runs WHERE seen_s >= ? AND started_s < ? AND {where} GROUP BY 1 ORDER BY min(started_s)"
    names = scope.names("job")
    return [names[row["job_id"]] for row in scope.rows(ran, scope.since_s, scope.until_s, *parameters)]
