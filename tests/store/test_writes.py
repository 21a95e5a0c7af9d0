import tracemalloc

import pytest

from store.recording import DAY_S, MONDAY_S, bands_event, defect_event, run_event
from strikeoff_edge.errors import InputError
from strikeoff_host.queries import plant
from strikeoff_host.queries.filters import open_scope


@pytest.fixture(autouse=True)
def one_defect(records):
    records.event(run_event())
    records.event(defect_event())


def test_a_correction_stands_beside_the_machines_word_and_moves_the_cost(records):
    records.write("give_verdict", defect_id=1, verdict="corrected", kind="smear", screen=5, note="dragged")
    records.event(defect_event(state="cleared"))
    (defect,) = records.report("defects", screen=5, kind="smear")
    assert (defect["kind"], defect["screen"], defect["verdict_by"]) == ("misfit", 3, "asha")
    assert defect["acknowledged_by"] == "asha"
    assert [row["station"] for row in records.report("cost")] == [5]


def test_a_dismissed_defect_is_listed_but_costs_nothing(records):
    records.write("give_verdict", defect_id=1, verdict="dismissed")
    assert [defect["verdict"] for defect in records.report("defects")] == ["dismissed"]
    assert records.report("cost") == []


def test_a_confirmation_is_of_what_the_operator_saw(records):
    records.write("give_verdict", defect_id=1, verdict="confirmed")
    records.event(defect_event(state="updated", screen=4))
    (defect,) = records.report("defects")
    assert (defect["screen"], defect["verdict_screen"]) == (4, 3)


def test_the_first_acknowledgement_stands(records):
    records.event({"type": "acknowledged", "run": "r1", "ids": [1], "by": None})
    records.write("acknowledge", defect_id=1)
    assert records.report("defects")[0]["acknowledged_by"] == "button"


def test_findings_stay_with_the_roller_that_was_fitted_at_the_time(records):
    for day in (0, 7, 14):
        records.event(bands_event(day, strength=1 + day), MONDAY_S + day * DAY_S)
    assert [finding["roller"] for finding in records.report("bands")] == [None] * 3

    old = records.write("add_roller", machine="range-1", name="Glue roller", diameter_mm=95.5)
    new = records.write(
        "add_roller", machine="RANGE-1", name="glue roller", interval_mm=301, fitted_s=MONDAY_S + 9 * DAY_S
    )
    weeks = {(row["roller_id"], row["week"]): row["strength"] for row in records.report("rollers")}
    assert weeks == {(old, "2026-03-02"): 1, (old, "2026-03-09"): 8, (new, "2026-03-16"): 15}
    assert [(row["roller"], row["metres"]) for row in records.report("cost", of="roller")] == [
        ("Glue roller", 100),
        ("glue roller", 50),
    ]

    with pytest.raises(InputError, match="was in place on those dates"):
        records.write("add_roller", machine="range-1", name="Glue roller", interval_mm=300)
    records.write("delete_roller", roller_id=new)
    assert records.report("bands")[-1]["roller"] is None


def test_moving_a_unit_leaves_its_past_where_it_was(records):
    records.write("assign_unit", unit="range-1", range="Zimmer")
    records.event(run_event("r2"))
    records.event(defect_event(run="r2"))
    assert [defect["range"] for defect in records.report("defects")] == ["range-1", "Zimmer"]


def test_changes_are_audited_without_passwords(records):
    records.write("add_user", user=" Ravi ", role="viewer", password_hash="secret")
    (change,) = records.report("changes")
    assert (change["person"], change["action"], set(change["detail"])) == ("asha", "add_user", {"user", "role"})
    assert records.column("SELECT name FROM users") == ["ravi"]


@pytest.mark.parametrize(
    ("write", "arguments", "cause"),
    [
        ("acknowledge", {"defect_id": 9}, "no defect 9"),
        ("give_verdict", {"defect_id": 1, "verdict": "corrected", "kind": "smear", "screen": 7}, "no screen 7"),
        ("give_verdict", {"defect_id": 1, "verdict": "maybe"}, "confirmed, corrected or dismissed"),
        ("add_roller", {"machine": "new", "name": "x"}, "diameter"),
        (
            "add_roller",
            {"machine": "new", "name": "x", "interval_mm": 9, "fitted_s": 9, "removed_s": 1},
            "removed after",
        ),
        ("log_work", {"range": "range-1", "note": "x", "at_s": MONDAY_S + DAY_S}, "still to come"),
        ("log_work", {"range": "range-1", "note": "  "}, "Give a note"),
        ("set_site", {"name": "Mill", "zone": "Mars/Olympus"}, "not a time zone"),
        ("set_site", {"shifts": [["A", "06:00"], ["B", "06:00"]]}, "share a name or a start"),
        ("set_priors", {"range_id": 1, "priors": [0.5, 0]}, "above 0"),
        ("remove_user", {"user": "nobody"}, "no user called nobody"),
    ],
)
def test_a_refused_write_names_its_cause_and_changes_nothing(records, write, arguments, cause):
    before = list(records.db.conn.iterdump())
    with pytest.raises(InputError, match=cause):
        records.write(write, **arguments)
    assert list(records.db.conn.iterdump()) == before


def test_a_long_record_of_changes_comes_in_order_and_in_little_memory(records):
    entries = [(MONDAY_S + n, f'{{"n": {n}}}') for n in range(20_000)]
    with records.db.atomic():
        records.db.conn.executemany("INSERT INTO audit VALUES (NULL, ?, 'asha', 'acknowledge', ?)", entries)
    assert [row["detail"]["n"] for row in records.report("changes", limit=600)] == list(range(19_400, 20_000))
    tracemalloc.start()
    try:
        with open_scope(records.path) as scope:
            assert sum(1 for _ in plant.changes(scope, None)) == 20_000
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_an_id_too_large_for_the_database_is_refused(records):
    with pytest.raises(InputError, match="too large"):
        records.write("remove_work", work_id=10**25)
