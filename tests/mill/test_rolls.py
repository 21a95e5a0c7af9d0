from html import unescape

import pytest
from werkzeug.security import generate_password_hash

from mill.plant import SETTINGS, roll_event, stain, start_range
from store.recording import DAY_S, MONDAY_S, defect_event, progress_event
from strikeoff_host.store import pruning
from strikeoff_host.store.events import store_picture
from web.stage import Visitor, jpeg

TWO = ("left", "middle")


def tell(records, *events, units=("left",), time_s=MONDAY_S):
    for event in events:
        for unit in units:
            records.event(event, time_s, unit)


def gap(start_m, end_m, reason="dark"):
    return {"type": "uninspected", "run": "r1", "start_mm": 1000 * start_m, "end_mm": 1000 * end_m, "reason": reason}


@pytest.mark.parametrize(("points", "yards", "inches", "grade"), [(24, 120, 46, 15.65), (30, 135, 58, 13.79)])
def test_a_recorded_roll_gives_the_trades_check_values(records, visitor, points, yards, inches, grade):
    start_range(records, ["left"], width_mm=inches * 25.4)
    marks = [stain(n, 5000 + 3000 * n, 100) for n in range(points // 2)]
    tell(records, roll_event(4000), *marks, progress_event(4 + yards * 0.9144))
    (roll,) = records.report("rolls")
    assert (roll["points"], roll["per_100_yd2"], roll["grade"], roll["inspected_share"]) == (points, grade, "pass", 1)
    assert str(grade) in visitor.get("/rolls/1").text


def test_cloth_that_was_not_seen_lowers_the_share_and_never_the_points(records):
    start_range(records, ["left"], width_mm=1000)
    tell(records, roll_event(), stain(1, 80_000), gap(0, 20, "setup"), gap(30, 40))
    # The last 20 m are in the unit's counters, and not yet in any record of a gap.
    tell(records, progress_event(100, inspected_mm=50_000))
    (roll,) = records.report("rolls")
    assert (roll["inspected_share"], roll["per_100_m2"], roll["setup_m"], roll["grade"]) == (0.5, 2, 20, "pass_in_part")
    records.write("label_roll", roll_id=1, width_mm=2000, limit=1)
    assert [(roll["inspected_share"], roll["grade"]) for roll in records.report("rolls")] == [(0.25, "fail")]


def test_a_roll_that_nobody_saw_has_no_grade(records):
    start_range(records, ["left"])
    tell(records, roll_event(), progress_event(100, inspected_mm=0))
    assert [(roll["per_100_yd2"], roll["grade"]) for roll in records.report("rolls")] == [(None, "not_graded")]


def test_a_fault_is_shared_between_the_rolls_that_it_spans_and_a_dismissed_one_scores_nothing(records):
    start_range(records, TWO)
    misfit = defect_event(start_mm=47_000, end_mm=52_000, state="cleared")
    tell(records, roll_event(), misfit, roll_event(50_000, "b"), progress_event(100), units=TWO)
    assert [(roll["points"], roll["defects"], roll["width_mm"]) for roll in records.report("rolls")] == [
        (12, 1, 1020),
        (8, 1, 1020),
    ]
    records.write("give_verdict", defect_id=1, verdict="dismissed")
    assert [roll["points"] for roll in records.report("rolls")] == [0, 0]


def test_a_unit_that_was_away_leaves_a_gap_and_its_later_defects_keep_their_place(records, visitor):
    start_range(records, TWO)
    tell(records, roll_event(), progress_event(20), units=TWO)
    start_range(records, ["middle"], MONDAY_S + 60, run="r2")
    tell(records, stain(1, 10_000) | {"run": "r2"}, progress_event(30, "r2"), units=["middle"], time_s=MONDAY_S + 90)
    tell(records, progress_event(100))
    assert [(roll["length_m"], roll["inspected_share"]) for roll in records.report("rolls")] == [(100, 0.75)]
    page = visitor.get("/rolls/1").text
    assert "Stain at 80.0 m" in page and "50.0 m from 20.0 m" in page and "middle was off for 60 s" in page


def test_the_report_says_who_widened_a_tolerance_or_masked_a_strip(records, visitor):
    start_range(records, ["left"], by="asha")
    changed = {"type": "settings", "run": "r1", "at_mm": 50_000, "by": "ravi"}
    changed["settings"] = SETTINGS | {"misfit_mm": 0.9, "masks_mm": [[0, 104]]}
    tell(records, roll_event(), changed, roll_event(100_000, "b"), progress_event(150))
    first, second = (visitor.get(f"/rolls/{n}").text.partition('id="in-force"')[2] for n in (1, 2))
    assert all(text in first for text in ("Misfit 0.30", "asha", "Misfit 0.90", "0 to 104 mm", "ravi"))
    assert "ravi" in second and "Misfit 0.30" not in second
    assert [roll["inspected_share"] for roll in records.report("rolls")] == [0.9, 0.8]

    # The next order's operator inherits them, and is not the one who set them.
    start_range(records, ["left"], MONDAY_S + DAY_S, "r2", settings=changed["settings"], by="meera")
    tell(records, roll_event(0, "c", "r2"), time_s=MONDAY_S + DAY_S)
    assert visitor.get("/rolls/3").text.count("as set by ravi on 2026-03-02") == 2


def test_every_label_is_searchable_and_stays_text(records, visitor):
    start_range(records, ["left"])
    labels = {"number": "R_17", "order": "SO-4471", "customer": "Müller <b x>", "lot": "100%"}
    tell(records, roll_event(**labels), roll_event(9000, "b", number="RX17", order="SO-9"), progress_event(20))
    for typed in ("r_17", " so-44 ", "MU\u0308LLER", "%", "müller 4471"):
        assert [roll["id"] for roll in records.report("rolls", find=typed)] == [1], typed
    assert records.report("rolls", find="müller so-9") == []
    for page in (visitor.get("/rolls?find=4471").text, visitor.get("/rolls/1").text):
        assert "<b x" not in page and labels["customer"] in unescape(page) and "RX17" not in page


def test_a_seam_begins_one_roll_of_the_same_order(records):
    start_range(records, TWO)
    tell(records, roll_event(number="1", order="SO-1"), units=TWO)
    tell(records, roll_event(9000, None, cause="seam"), units=TWO, time_s=MONDAY_S + 10)
    assert [(roll["number"], roll["order"]) for roll in records.report("rolls")] == [("1", "SO-1"), (None, "SO-1")]


def test_a_hold_keeps_a_rolls_pictures_and_is_on_its_report(records, visitor):
    start_range(records, ["left"])
    tell(records, roll_event(), stain(1, 500), roll_event(9000, "b"), stain(2, 9500), progress_event(20))
    for number in (1, 2):
        store_picture(records.db, "left", "r1", number, jpeg(), MONDAY_S)
    assert visitor.post("/rolls/1/hold", reason="Claim 88").status_code == 200
    pruning.prune_pictures(records.db, MONDAY_S + DAY_S, 100)
    assert records.column("SELECT defect_id FROM pictures") == [1]
    assert "Held: Claim 88" in visitor.get("/rolls/1").text
    visitor.post("/rolls/1/release")
    assert pruning.prune_pictures(records.db, MONDAY_S + DAY_S, 100) == 1


def test_labels_can_be_put_right_and_bad_ones_change_nothing(records, visitor):
    start_range(records, ["left"])
    tell(records, roll_event(number="71"))
    assert "from 100 to 10,000" in visitor.post("/rolls/1/labels", number="17", width_mm="1,5").json["error"]
    assert visitor.post("/rolls/1/labels", number=" 17 ", width_mm="1500 mm").status_code == 200
    assert [(roll["number"], roll["width_mm"]) for roll in records.report("rolls", find="17")] == [("17", 1500)]


def test_cloth_that_was_not_the_taught_job_does_not_pass_as_inspected(records):
    start_range(records, ["left"])
    notice = {"type": "notice", "run": "r1", "code": "wrong_job"}
    doubt = (notice | {"state": "raised", "at_mm": 10_000}, notice | {"state": "cleared", "at_mm": 50_000})
    tell(records, roll_event(), *doubt, progress_event(100))
    assert [(roll["inspected_share"], roll["grade"]) for roll in records.report("rolls")] == [(0.6, "pass_in_part")]


def test_an_operator_may_label_and_hold_a_roll_but_not_regrade_or_release_it(records):
    start_range(records, ["left"])
    tell(records, roll_event())
    records.write(
        "add_user", user="asha", role="operator", password_hash=generate_password_hash("x", "pbkdf2:sha256:1")
    )
    operator = Visitor(records.path, bind="0.0.0.0")  # No socket is opened.
    operator.post("/login", name="asha", password="x")
    asked = [("labels", {"number": "17"}), ("hold", {}), ("labels", {"limit": "400"}), ("release", {})]
    assert [operator.post(f"/rolls/1/{what}", **fields).status_code for what, fields in asked] == [200, 200, 403, 403]
