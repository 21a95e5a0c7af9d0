"""Designs, their colourways and approved standards, and how each design last ran."""

import json

from strikeoff_edge.settings import TOLERANCES
from strikeoff_host.queries.filters import Row, Scope, folded

_CURRENT = """SELECT designs.*, name FROM designs JOIN jobs ON jobs.id = job_id
              WHERE designs.id IN (SELECT max(id) FROM designs GROUP BY job_id)"""
_STANDARD = """SELECT standards.*, colourways.name AS colourway, jobs.name AS job, job_id, machines.name AS range
               FROM standards JOIN colourways ON colourways.id = colourway_id JOIN jobs ON jobs.id = job_id
               JOIN machines ON machines.id = range_id"""


def designs(scope: Scope, find: str = "", limit: int | None = None) -> list[Row]:
    """The latest separations of each design whose name holds this text, newest first."""
    found = [row for row in scope.rows(f"{_CURRENT} ORDER BY designs.id DESC") if folded(find) in folded(row["name"])]
    return [_design(row) for row in found[:limit]]


def design_of(scope: Scope, job_id: int) -> Row | None:
    return next(map(_design, scope.rows(f"{_CURRENT} AND job_id = ?", job_id)), None)


def design_called(scope: Scope, name: str) -> Row | None:
    return next((each for each in designs(scope, name) if folded(each["name"]) == folded(name)), None)


def _design(row: Row) -> Row:
    return row | {"plan": json.loads(row["plan"])}


def standards(scope: Scope, job_id: int) -> list[Row]:
    """Every approval for this design, newest first."""
    found = scope.rows(f"{_STANDARD} WHERE job_id = ? ORDER BY standards.id DESC", job_id)
    return [row | {"shade": json.loads(row["shade"])} for row in found]


def colourways(scope: Scope, job_id: int) -> list[Row]:
    """The latest standard of each colourway."""
    return list({each["colourway"]: each for each in reversed(standards(scope, job_id))}.values())


def one_standard(scope: Scope, standard_id: int) -> Row | None:
    """With `units`: what teaching gave for each."""
    for row in scope.rows(f"{_STANDARD} WHERE standards.id = ?", standard_id):
        taught = scope.rows("SELECT unit, facts FROM taught_jobs WHERE standard_id = ? ORDER BY unit", standard_id)
        return row | {"shade": json.loads(row["shade"]), "units": {t["unit"]: json.loads(t["facts"]) for t in taught}}
    return None


def approved_standard(scope: Scope, job_id: int, colourway: str, range_name: str) -> Row | None:
    """The colourway's latest standard on this range, or else on any."""
    found = [each for each in standards(scope, job_id) if each["colourway"] == colourway]
    here = [each for each in found if each["range"] == range_name]
    return one_standard(scope, (here or found)[0]["id"]) if found else None


def fit_picture(scope: Scope, standard_id: int, unit: str) -> bytes | None:
    found = scope.rows("SELECT jpeg FROM taught_jobs WHERE standard_id = ? AND unit = ?", standard_id, unit)
    return found[0]["jpeg"] if found else None


def taught_job(scope: Scope, unit: str, run: str) -> Row | None:
    """The job of this run, if the host taught it. `standard_id` is None for one that is good only for set-up."""
    found = scope.rows(
        """SELECT standard_id FROM units JOIN runs ON unit_id = units.id JOIN taught_jobs ON taught_jobs.name = taught
           WHERE units.name = ? AND key = ?""",
        unit,
        run,
    )
    return found[0] if found else None


def last_settings(scope: Scope, job_id: int, range_name: str | None = None, unit: str | None = None) -> Row:
    """The design's latest tolerances anywhere, its stations on this range, and its masks on this unit."""
    found: Row = {}
    for keys, column, name in (
        (TOLERANCES, "''", ""),
        (("stations",), "machines.name", range_name),
        (("masks_mm",), "units.name", unit),
    ):
        for row in scope.rows(
            f"""SELECT settings FROM runs CROSS JOIN run_settings ON run_id = runs.id
                CROSS JOIN units ON units.id = unit_id CROSS JOIN machines ON machines.id = runs.range_id
                WHERE job_id = ? AND {column} = ? ORDER BY run_settings.id DESC LIMIT 1""",
            job_id,
            name,
        ):
            found |= {key: value for key, value in json.loads(row["settings"]).items() if key in keys}
    return found


def stations_of_colours(scope: Scope, taught: str) -> list[int]:
    """Colours found without CAD come in an order of their own, so their stations belong to that one taught job."""
    found = scope.rows(
        """SELECT json_extract(settings, '$.stations') AS stations FROM runs CROSS JOIN run_settings ON run_id = runs.id
           WHERE taught = ? ORDER BY run_settings.id DESC LIMIT 1""",
        taught,
    )
    return list(json.loads(found[0]["stations"] or "[]")) if found else []
