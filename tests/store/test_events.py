import math

import pytest

from store.recording import MISFIT, MONDAY_S, SCREENS, defect_event, progress_event, run_event
from strikeoff_edge.errors import InputError
from strikeoff_host.store.events import store_picture


def test_an_episode_is_one_row_in_its_latest_state(records):
    records.event(run_event())
    records.event(defect_event(kind="stain", screen=None, end_mm=1018.0), MONDAY_S + 1)
    records.event(defect_event(state="cleared"), MONDAY_S + 60)
    (defect,) = records.report("defects")
    assert {key: defect[key] for key in MISFIT} == MISFIT
    assert (defect["state"], defect["time"], defect["unit"]) == ("cleared", "2026-03-02T00:00:01+00:00", "range-1")


def test_a_withdrawn_defect_leaves_lists_and_totals(records):
    records.event(defect_event())
    records.event(defect_event(state="withdrawn"))
    assert records.report("defects") == records.report("cost") == []


def test_open_defects_grow_with_the_run_and_a_restart_closes_them(records):
    for event in (run_event(), defect_event(1), defect_event(2, state="cleared"), defect_event(3, kind="stain")):
        records.event(event)
    records.event(progress_event(101.018))
    records.event(run_event("r2"))
    found = [(defect["state"], defect["metres"]) for defect in records.report("defects")]
    assert found == [("closed", 100), ("cleared", 3.54), ("closed", 1)]


def test_a_run_whose_start_was_lost_is_filled_in_if_it_comes(records):
    records.event(defect_event())
    assert records.report("defects")[0]["job"] == "(unknown)"
    records.event(run_event())
    assert records.report("cost", of="job")[0]["job"] == "Meadow"


def test_history_follows_the_station_that_held_the_screen(records):
    records.event(run_event(screens=[screen | {"station": 2 * screen["screen"]} for screen in SCREENS]))
    records.event(defect_event(1))
    records.event({"type": "settings", "run": "r1", "at_mm": 5, "settings": {"stations": [1, 2, 9]}, "by": "asha"})
    records.event(defect_event(2))
    assert [defect["station"] for defect in records.report("defects", screen=3)] == [6, 9]
    assert records.column("SELECT changed_by FROM run_settings") == [None, "asha"]


def test_units_side_by_side_share_a_roll_which_outlasts_a_restart(records):
    for unit in ("left", "right"):
        records.event(run_event(range="Range 1"), unit=unit)
        records.event({"type": "roll", "run": "r1", "at_mm": 500, "roll": "a", "order": "PO-7"}, unit=unit)
    records.event(run_event("r2"), unit="left")
    records.event({"type": "roll", "run": "r2", "at_mm": 900}, unit="left")
    assert records.column("SELECT order_number FROM rolls ORDER BY id") == ["PO-7", None]
    parts = records.db.execute("SELECT roll_id, run_id, start_mm, end_mm FROM roll_parts").fetchall()
    assert parts == [(1, 1, 500, None), (1, 2, 500, None), (1, 3, 0, 900), (2, 3, 900, None)]


def test_a_seam_seen_by_two_units_begins_one_roll(records):
    seam = {"type": "roll", "run": "r1", "at_mm": 500, "cause": "seam"}
    for unit in ("left", "right"):
        records.event(run_event(range="Range 1"), unit=unit)
    for unit, after_s in (("left", 0), ("left", 3), ("right", 1), ("right", 4), ("right", 600)):
        records.event(seam, MONDAY_S + after_s, unit)
    assert records.column("SELECT roll_id FROM roll_parts ORDER BY id") == [1, 2, 1, 2, 3]


def test_the_latest_picture_wins_and_one_without_a_defect_is_reported(records):
    records.event(defect_event())
    assert all(store_picture(records.db, "range-1", "r1", 1, jpeg, MONDAY_S) for jpeg in (b"first", b"second"))
    assert not store_picture(records.db, "range-1", "r1", 2, b"stray", MONDAY_S)
    assert not store_picture(records.db, "range-2", "r1", 1, b"stray", MONDAY_S)
    assert records.column("SELECT jpeg FROM pictures") == [b"second"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"type": "gossip"}, "Unknown type"),
        ({"kind": None}, "kind is missing"),
        ({"start_mm": "far"}, "start_mm must be a number"),
        ({"end_mm": math.nan}, "end_mm is out of range"),
        ({"id": 1 << 70}, "id is out of range"),
        ({"offset_mm": [1]}, "offset_mm must have 2 items"),
        ({"hypotheses": {"I": ["likely"]}}, "I must be a number"),
        ({"screen": 0}, "CHECK"),
        ({"state": "pondered"}, "CHECK"),
        ({"remedy": "\ud800"}, "Cannot be stored"),
        ({"remedy": "x" * 5000}, "remedy is longer"),
    ],
)
def test_an_event_that_cannot_be_stored_names_its_cause_and_leaves_nothing(records, changes, cause):
    with pytest.raises(InputError, match=cause):
        records.event(defect_event(**changes))
    assert records.column("SELECT count(*) FROM runs UNION ALL SELECT count(*) FROM defects") == [0, 0]


def test_a_colour_taught_without_separations_is_given_no_station(records):
    records.event(run_event(screens=[screen | {"station": None} for screen in SCREENS]))
    records.event(defect_event(station=None))
    records.write("give_verdict", defect_id=1, verdict="corrected", kind="smear", screen=2)
    (defect,) = records.report("defects")
    assert (defect["station"], defect["verdict_station"], defect["verdict_screen"]) == (None, None, 2)
