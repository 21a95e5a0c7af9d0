"""What cost the most metres, and what keeps coming back."""

from typing import TYPE_CHECKING

from strikeoff_host.queries.filters import Row, Scope

if TYPE_CHECKING:
    from strikeoff_host.queries.tally import Tally

# Screen 3 of one design has nothing to do with screen 3 of another, and the same goes for the stations of two ranges.
CULPRITS = {
    "station": ("range", "station"),
    "screen": ("job", "screen"),
    "kind": ("kind",),
    "roller": ("roller",),
    "job": ("job",),
}
BREAKDOWNS = ("shift", "week", "day", "job")


def cost(scope: Scope, of: str = "station", by: str | None = None, limit: int | None = 10) -> list[Row]:
    """The culprits that spoiled the most metres: `limit` in all, or that many for each shift, week, day or job."""
    keys = list(dict.fromkeys([*([by] if by else []), *CULPRITS[of]]))
    tally = _roller_tally(scope) if of == "roller" else defect_tally(scope, *keys)
    if not len(tally):
        return []
    if by and by != "job":
        _add_period(scope, tally, by)
    groups = tally.groups(keys).with_share(within=by)
    if of in ("station", "screen"):
        groups = groups.having(of, 1)
    found = named(scope, groups.rows(limit=limit, within=by))
    if by == "job":
        found.sort(key=lambda row: -row["of_metres"])
    elif by == "shift":
        order = [name for name, _ in scope.site.shifts]
        found.sort(key=lambda row: order.index(row["shift"]))
    return found


def timeline(scope: Scope, step: str) -> list[Row]:
    """Defects and metres for each day or week from the first that has any to the last."""
    tally = defect_tally(scope)
    if not len(tally):
        return []
    _add_period(scope, tally, step)
    totals = {row[step]: row for row in named(scope, tally.groups([step]).rows())}
    return [totals.get(name, {step: name, "defects": 0, "metres": 0.0}) for name in tally.labels[step]]


def recurring(scope: Scope, of: str = "station", limit: int | None = 10) -> list[Row]:
    """The same kind of defect on the same station or screen on several days, the most days first."""
    keys = [*CULPRITS[of], "kind"]
    tally = defect_tally(scope, *keys)
    if not len(tally):
        return []
    _add_period(scope, tally, "day")
    groups = tally.groups(keys, distinct="day").having(of, 1).having("days", 2)
    return named(scope, groups.rows(most=("days", "metres"), limit=limit))


def defect_tally(scope: Scope, *columns: str) -> "Tally":
    from strikeoff_host.queries.tally import Tally

    return Tally.of_defects(scope, *columns)


def named(scope: Scope, found: list[Row]) -> list[Row]:
    """The same rows, with names in place of ids, and metres rounded."""
    first = found[0] if found else {}
    if "screen" in first:
        screens = _screens(scope, {row["job"] for row in found})
        for row in found:
            row["screen_name"], row["swatch"] = screens.get((row["job"], row["screen"]), (None, None))
    for what in {"range", "job"} & first.keys():
        names = scope.names(what)
        for row in found:
            row[what] = names[row[what]]
    if "roller" in first:
        query = "SELECT rollers.id, rollers.name, machines.name FROM rollers JOIN machines ON machines.id = machine_id"
        rollers = {roller_id: names for roller_id, *names in scope.connection.execute(query)}
        for row in found:
            row["roller"], row["range"] = rollers.get(row["roller"], (None, None))
    for row in found:
        row["metres"] = round(row["metres"], 1)
    return found


def _screens(scope: Scope, jobs: set[int]) -> dict[tuple[int, int], tuple[str | None, str | None]]:
    """Each screen's name and swatch in the latest run of its job."""
    query = "SELECT screen, name, swatch FROM run_screens WHERE run_id = (SELECT max(id) FROM runs WHERE job_id = ?)"
    return {
        (job, screen): (name, swatch)
        for job in jobs
        for screen, name, swatch in scope.connection.execute(query, (job,))
    }


def _add_period(scope: Scope, tally: "Tally", step: str) -> None:
    site, span_s = scope.site, tally.span_s()
    days = 7 if step == "week" else 1
    tally.add_period(step, site.shifts_between(*span_s) if step == "shift" else site.days_between(*span_s, days))


def _roller_tally(scope: Scope) -> "Tally":
    """Episodes of bands on the ranges. Roller 0 stands for those that match none."""
    from strikeoff_host.queries.tally import Tally

    where, parameters = scope.where(
        "time_s", range="machine_id", unit="unit_id", job="job_id", screen="NULL", station="NULL", kind="'bands'"
    )
    episodes = scope.connection.execute(
        f"""SELECT time_s, max(0, coalesce(end_mm - start_mm, 0)) / 1000.0, coalesce(roller_id, 0), job_id
            FROM band_findings CROSS JOIN runs ON runs.id = run_id WHERE source = 'roller' AND {where}""",
        parameters,
    )
    return Tally.of_rows([tuple(row) for row in episodes], "roller", "job")
