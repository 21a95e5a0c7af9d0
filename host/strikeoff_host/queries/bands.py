"""Band findings, the rollers that they point to, and each roller's strength over the weeks."""

import json
import math

from strikeoff_host.queries.filters import Row, Scope

_FINDINGS = """
    SELECT f.id, f.time_s, f.machine_id, machines.name AS machine, f.state, f.source, f.label, jobs.name AS job,
           f.interval_mm, f.uncertainty_mm, f.strength, round((f.end_mm - f.start_mm) / 1000, 1) AS metres,
           rollers.name AS roller, f.simulated
    FROM band_findings AS f CROSS JOIN machines ON machines.id = f.machine_id
    LEFT JOIN runs ON runs.id = f.run_id LEFT JOIN jobs ON jobs.id = runs.job_id
    LEFT JOIN rollers ON rollers.id = f.roller_id
"""


def findings(scope: Scope, limit: int | None = 100) -> list[Row]:
    """Bands found on ranges and on scanned pages; the latest, oldest first."""
    where, parameters = scope.where("f.time_s", range="f.machine_id", unit="unit_id", job="job_id")
    return _findings(scope, f"{where} ORDER BY f.time_s DESC LIMIT ?", *parameters, limit or -1)[::-1]


def open_findings(scope: Scope) -> list[Row]:
    where, parameters = scope.where(unit="unit_id")
    are_open = "f.id IN (SELECT id FROM band_findings INDEXED BY band_findings_open WHERE state = 'open')"
    return _findings(scope, f"{are_open} AND {where} LIMIT 10", *parameters)


def one_finding(scope: Scope, finding_id: int) -> Row | None:
    """A finding with its bands and profile."""
    for found in _findings(scope, "f.id = ?", finding_id):
        (stored,) = scope.rows("SELECT detail, length(jpeg) AS size FROM band_details WHERE finding_id = ?", finding_id)
        return found | json.loads(stored["detail"]) | {"has_picture": bool(stored["size"])}
    return None


def page_picture(scope: Scope, finding_id: int) -> bytes | None:
    found = scope.rows("SELECT jpeg FROM band_details WHERE finding_id = ?", finding_id)
    return found[0]["jpeg"] if found else None


def rollers(scope: Scope, machine_id: int) -> list[Row]:
    """Every roller that the machine has had, those in place first."""
    return scope.rows(
        "SELECT * FROM rollers WHERE machine_id = ? ORDER BY removed_s IS NOT NULL, interval_mm, fitted_s", machine_id
    )


def fitted_at(rollers: list[Row], time_s: float) -> list[Row]:
    return [each for each in rollers if (each["fitted_s"] or -math.inf) <= time_s < (each["removed_s"] or math.inf)]


def suspects(finding: Row, rollers: list[Row]) -> list[Row]:
    """The rollers that were fitted at the time and could have made these bands, the likeliest first."""
    from strikeoff_edge.bands.machine import Roller, rank_rollers

    fitted = {each["name"]: each for each in fitted_at(rollers, finding["time_s"])}
    if not fitted or (finding["interval_mm"] or 0) <= 0 or finding["source"] == "screens":
        return []
    candidates = [Roller(name, each["interval_mm"]) for name, each in fitted.items()]
    ranked = rank_rollers(candidates, finding["interval_mm"], finding["uncertainty_mm"] or 0.0)
    return [{**match, "id": fitted[match["name"]]["id"]} for match in ranked]


def roller_strength(scope: Scope) -> list[Row]:
    """For each roller and week in which it made bands: how many findings, and the strongest, in delta E."""
    where, parameters = scope.where("time_s", range="f.machine_id", unit="unit_id", job="job_id")
    seen = scope.connection.execute(
        f"""SELECT time_s, strength, roller_id, machines.name, rollers.name
            FROM band_findings AS f CROSS JOIN rollers ON rollers.id = roller_id
            CROSS JOIN machines ON machines.id = f.machine_id LEFT JOIN runs ON runs.id = run_id
            WHERE {where} ORDER BY time_s""",
        parameters,
    ).fetchall()
    if not seen:
        return []
    weeks = scope.site.days_between(seen[0][0], seen[-1][0], 7)
    week = next(weeks)
    totals: dict[tuple[int, str], Row] = {}
    for time_s, strength, roller_id, machine, roller in seen:
        while time_s >= week.end_s:
            week = next(weeks)
        blank = {"machine": machine, "roller": roller, "roller_id": roller_id, "week": week.name}
        total = totals.setdefault((roller_id, week.name), blank | {"findings": 0, "strength": 0.0})
        total["findings"] += 1
        total["strength"] = max(total["strength"], round(strength or 0, 2))
    return sorted(totals.values(), key=lambda row: (row["machine"], row["roller"], row["week"]))


def _findings(scope: Scope, where: str, *parameters: object) -> list[Row]:
    found = scope.rows(f"{_FINDINGS} WHERE {where}", *parameters)
    return [{"time": scope.site.iso(row["time_s"]), **row, "simulated": bool(row["simulated"])} for row in found]
