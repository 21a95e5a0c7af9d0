"""The packed ledger against plain SQL, and planted trends recovered."""

import random
from contextlib import closing

import pytest

from store.recording import DAY_S, MONDAY_S, Recorder, defect_event, progress_event, run_event

KINDS = ("misfit", "stick_in", "streak", "stain")
COLUMNS = {
    "station": "final_station",
    "screen": "final_screen",
    "kind": "final_kind",
    "job": "(SELECT name FROM jobs WHERE id = job_id)",
    "range": "(SELECT name FROM machines WHERE id = range_id)",
    "unit": "(SELECT name FROM units WHERE id = unit_id)",
    "week": "date(time_s, 'unixepoch', '-6 days', 'weekday 1')",
    "shift": "CASE (CAST(time_s AS INT) / 3600 + 18) % 24 / 8 WHEN 0 THEN 'Early' WHEN 1 THEN 'Late' ELSE 'Night' END",
}


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """Three blocks of defects out of order in time, some changed and some deleted after their block was packed."""
    chance = random.Random(1)
    with closing(Recorder(tmp_path_factory.mktemp("busy") / "mill.db")) as records:
        records.db.begin()
        for run in range(30):
            unit = f"range-{run % 3}"
            records.event(run_event(str(run), f"Job {run % 4}"), unit=unit)
            for number in range(220):
                kind = chance.choice(KINDS[: 2 + run % 3])
                screen = None if kind == "stain" else chance.randint(1, 6)
                event = defect_event(number, str(run), kind=kind, screen=screen, end_mm=chance.uniform(1018, 9e4))
                records.event(event | {"state": "cleared"}, MONDAY_S + chance.randrange(30 * 24) * 3600, unit)
        for defect_id in chance.sample(range(1, 2000), 50):
            verdict = chance.choice(["dismissed", "corrected"])
            records.write("give_verdict", defect_id=defect_id, verdict=verdict, kind="smear", screen=2)
        records.db.execute("DELETE FROM defects WHERE id BETWEEN 1900 AND 1950")
        records.db.commit()
        assert records.column("SELECT block FROM ledger") == [1, 2]
        yield records


@pytest.mark.parametrize("of", ["station", "screen", "kind", "job"])
@pytest.mark.parametrize("by", ["", "shift", "week", "job"])
@pytest.mark.parametrize("only", [{}, {"kind": "streak"}, {"unit": "range-1", "screen": 2}, {"job": "Job 3"}])
def test_cost_agrees_with_sql(busy, of, by, only):
    keys = [key for key in (by, {"station": "range", "screen": "job"}.get(of), of) if key]
    where = "".join(f" AND {COLUMNS[name]} = {value!r}" for name, value in only.items())
    groups = ", ".join(COLUMNS[key] for key in keys)
    wanted = busy.db.execute(
        f"""SELECT {groups}, count(*), sum(metres) FROM defects WHERE counted AND {COLUMNS[of]} IS NOT NULL {where}
            AND time_s >= {MONDAY_S + 3.25 * DAY_S} AND time_s < {MONDAY_S + 19 * DAY_S} GROUP BY {groups}"""
    ).fetchall()
    found = busy.report("cost", of=of, by=by, since="2026-03-05T06:00", until="2026-03-20", limit="all", **only)
    totals = {tuple(row[key] for key in keys): (row["defects"], row["metres"]) for row in found}
    assert wanted
    assert totals == {row[:-2]: (row[-2], pytest.approx(row[-1], abs=0.06)) for row in wanted}


def test_a_limit_keeps_the_worst_of_each_group(busy):
    everything = busy.report("cost", by="shift", limit="all")
    worst = [
        max((row for row in everything if row["shift"] == shift), key=lambda row: row["metres"])
        for shift in ("Early", "Late", "Night")
    ]
    assert busy.report("cost", by="shift", limit=1) == worst


def test_recurring_agrees_with_sql(busy):
    day = "date(time_s, 'unixepoch')"
    wanted = busy.db.execute(
        f"""SELECT {COLUMNS["job"]}, final_screen, final_kind, count(DISTINCT {day}) AS days, max({day}) FROM defects
            WHERE counted AND final_screen GROUP BY 1, 2, 3 HAVING days > 1"""
    ).fetchall()
    found = busy.report("recurring", of="screen", limit="all")
    assert sorted(tuple(row[key] for key in ("job", "screen", "kind", "days", "last_day")) for row in found) == wanted


def test_the_log_loses_nothing_between_batches_that_share_a_time(busy):
    in_order = busy.column("SELECT id FROM defects ORDER BY time_s, id")
    assert [defect["id"] for defect in busy.report("defects")] == in_order
    for limit in (1, 500, 1234, 10**6):
        assert [defect["id"] for defect in busy.report("defects", limit=limit)] == in_order[-limit:]


def print_four_weeks(records, defects_a_day, metres_a_day=lambda day: 10_000):
    for day in range(28):
        time_s, run = MONDAY_S + day * DAY_S, str(day)
        records.event(run_event(run), time_s + 60)
        screens = [screen for screen, count in defects_a_day(day).items() for _ in range(count)]
        for number, screen in enumerate(screens):
            records.event(defect_event(number, run, screen=screen), time_s + 3600)
        records.event(progress_event(metres_a_day(day), run, type="run_end"), time_s + 7200)


def test_only_a_rising_rate_is_getting_worse(records):
    """Output trebles, and station 1's defects with it; station 2's rise ninefold."""
    print_four_weeks(
        records, lambda day: {1: 2, 2: 1} if day < 14 else {1: 6, 2: 9}, lambda day: 1e4 if day < 14 else 3e4
    )
    (found,) = records.report("worsening", until="2026-03-29")
    assert (found["station"], found["before_per_km"], found["after_per_km"], found["clear"]) == (2, 0.1, 0.3, True)


def test_work_is_judged_by_its_own_station(records):
    print_four_weeks(records, lambda day: {4: 3 if day < 14 else 0, 5: 2})
    for station in (4, 5):
        records.write("log_work", MONDAY_S + 14 * DAY_S + station, range="range-1", note="Squeegee", station=station)
    records.write("log_work", MONDAY_S + 28 * DAY_S, range="range-1", note="Just now")
    found = [(row["before_defects"], row["after_defects"], row["outcome"]) for row in records.report("work")]
    assert found == [(42, 0, "better"), (28, 28, "no clear change"), (28, 0, "nothing to compare")]


def test_a_run_is_split_between_shifts_and_cloth_seen_by_two_units_counts_once(records):
    for unit in ("left", "right"):
        records.event(run_event(range="Range 1"), unit=unit)
        for minute in range(1, 600):
            records.event(progress_event(minute * 50, inspected_mm=minute * 45_000), MONDAY_S + minute * 60 - 1, unit)
    (night,) = records.report("production", until="2026-03-02T06:00")
    (early,) = records.report("production", since="2026-03-02T06:00")
    assert (night["printed_m"], night["inspected_m"], early["printed_m"]) == (18_000, 16_200, 11_950)
