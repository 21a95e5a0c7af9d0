"""`strikeoff history`, and times as people type and read them."""

import csv
import io
import json
import subprocess
import sys
import time
from zoneinfo import ZoneInfo

import pytest
from click.testing import CliRunner

from store.recording import MISFIT, at, defect_event, run_event
from strikeoff_host.cli import main
from strikeoff_host.queries.reports import REPORTS
from strikeoff_host.queries.site import read_site


@pytest.fixture
def history(records):
    return lambda *words: CliRunner().invoke(main, ["history", *words, "--db", str(records.path)])


def test_json_has_the_contracts_keys_oldest_first_in_the_sites_zone(records, history):
    records.write("set_site", zone="asia/kolkata")
    records.event(defect_event(1), at("2026-03-02T20:00Z"))
    records.event(defect_event(2), at("2026-03-02T10:00Z"))
    first, second = map(json.loads, history("defects", "--json").stdout.splitlines())
    assert first.items() >= {**MISFIT, "unit": "range-1", "time": "2026-03-02T15:30:00+05:30"}.items()
    assert second["time"] == "2026-03-03T01:30:00+05:30"
    assert [row["number"] for row in records.report("defects", since="2026-03-02", until="2026-03-02")] == [2]
    assert [row["number"] for row in records.report("defects", since="2026-03-02T19:00Z")] == [1]


def test_filters_forgive_case_and_spelling_and_point_out_an_unknown_name(records, history):
    records.event(run_event(job="Été"))
    records.event(defect_event(1, kind="stick_in"), time.time() - 3600)
    records.event(defect_event(2), time.time() - 8 * 86400)
    found = history("defects", "--since", "7D", "--job", "e\u0301TÉ ", "--kind", "Stick-in", "--screen", "3", "--json")
    assert json.loads(found.stdout)["number"] == 1
    unknown = history("defects", "--unit", "range-l", "--json")
    assert (unknown.stdout, unknown.stderr) == ("", "No unit is called 'range-l'.\n")


@pytest.mark.parametrize(
    "words",
    [
        ["--since", "03/04/2026"],
        ["--since", "3M"],
        ["--since", "1d", "--until", "2d"],
        ["--screen", "sky"],
        ["--limit", "0"],
    ],
)
def test_a_bad_filter_gets_one_line(history, words):
    result = history("defects", *words)
    assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)


@pytest.mark.parametrize("report", REPORTS)
def test_every_report_answers_on_an_empty_database(history, report):
    assert history(report).stdout.startswith("Nothing matches.")
    assert history(report, "--json").output == ""


def test_names_stay_text_in_a_spreadsheet_and_on_a_terminal(records, history):
    job = '=HYPERLINK("x"),\x1b[2J花'
    records.event(run_event(job=job, simulated=True))
    records.event(defect_event(offset_mm=[-0.5, 1]))
    (row,) = csv.DictReader(io.StringIO(history("defects", "--csv").stdout_bytes.decode("utf-8-sig")))
    assert (row["job"], row["offset_across_mm"], row["simulated"]) == (f"'{job}", "-0.5", "True")
    table = history("defects").stdout
    assert "[2J花" in table and "\x1b" not in table and "simulated history" in table


def test_shifts_follow_the_clock_through_a_change_to_summer_time(records):
    site = read_site(records.db.conn)._replace(zone=ZoneInfo("Europe/Berlin"))
    shifts = list(site.shifts_between(at("2026-03-28T14:00+01:00"), at("2026-03-29T06:00+02:00")))
    assert [(shift.name, (shift.end_s - shift.start_s) / 3600) for shift in shifts] == [
        ("Late", 8),
        ("Night", 7),
        ("Early", 8),
    ]


def test_listing_defects_loads_no_heavy_library(records):
    script = f"""
import sys
from strikeoff_host.cli import main
main(["history", "defects", "--db", {str(records.path)!r}], standalone_mode=False)
assert not {{"numpy", "flask", "sqlite_utils", "rich"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_damage_deep_in_the_file_gets_one_line(records, history):
    records.event(defect_event(1))
    records.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    (page,) = records.column("SELECT rootpage FROM sqlite_master WHERE name = 'defects'")
    (page_bytes,) = records.column("PRAGMA page_size")
    with records.path.open("r+b") as file:
        file.seek((page - 1) * page_bytes)
        file.write(b"\xff" * page_bytes)
    assert history("defects").stderr == f"Error: {records.path}: database disk image is malformed\n"


def test_text_in_another_encoding_gets_one_line(history):
    assert "the terminal's encoding" in history("rolls", "--find", "caf\udce9").stderr


def test_a_mistyped_database_is_not_made_by_changing_a_user(tmp_path):
    result = CliRunner().invoke(main, ["user", "remove", "asha", "--db", str(tmp_path / "mil.db")])
    assert "no such database" in result.stderr and not list(tmp_path.iterdir())
