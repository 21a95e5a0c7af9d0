import pytest

from mill.plant import SETTINGS, stain, start_range
from store.recording import MONDAY_S, defect_event, run_event

THREE = ("left", "middle", "right")


def misfit(along_mm=1.0, across_mm=0.0, **changes):
    return defect_event(offset_mm=[across_mm, along_mm], screen_name="poppy", **changes)


def alarms(records):
    return records.column("SELECT id FROM defects WHERE counted AND state = 'open'")


def test_one_misfit_seen_by_three_units_is_one_alarm_with_its_diagonal_part(records, visitor):
    start_range(records, THREE)
    for seconds, (unit, along_mm) in enumerate(zip(THREE, (0.5, 1.0, 1.5), strict=True)):
        records.event(misfit(along_mm), MONDAY_S + 20 * seconds, unit)
    assert alarms(records) == [1]
    assert [row["defects"] for row in records.report("cost")] == [1]
    assert [row["offset_mm"] for row in records.report("defects", unit="right")] == [[0, 1.5]]
    page = visitor.get("/defects/1").text
    assert "Station 3 (poppy): advance 1.0 mm and advance the far end 1.5 mm on the diagonal" in page
    assert "seen by 3 units" in page


def test_a_mirrored_unit_does_not_cancel_its_neighbour(records, visitor):
    start_range(records, ["left"])
    start_range(records, ["middle"], settings=SETTINGS | {"operator_side": "right"})
    records.event(misfit(0, 0.8), unit="left")
    records.event(misfit(0, -0.8), unit="middle")
    assert "(poppy): move 0.80 mm toward the operator side" in visitor.get("/defects/1").text


@pytest.mark.parametrize("ending", [misfit(state="cleared"), misfit(state="withdrawn"), run_event("r2")])
def test_the_alarm_lasts_while_any_unit_sees_the_fault(records, ending):
    start_range(records)
    for unit in ("left", "right"):
        records.event(misfit(), unit=unit)
    records.write("acknowledge", defect_id=1)
    records.event(ending, unit="left")
    assert alarms(records) == [2]
    records.event(misfit(state="cleared"), unit="right")
    assert alarms(records) == []
    assert [(row["state"], row["acknowledged_by"]) for row in records.report("defects")] == [("cleared", "asha")]


def test_a_unit_that_changes_its_mind_has_an_alarm_of_its_own(records):
    start_range(records, THREE)
    for unit in THREE:
        records.event(misfit(), unit=unit)
    records.event(misfit(state="updated", kind="smear"), unit="left")
    assert alarms(records) == [1, 2]


def test_other_screens_ranges_and_later_faults_stay_apart(records):
    start_range(records)
    start_range(records, ["middle"], range="Range 2")
    records.event(misfit(), unit="left")
    records.event(misfit(), unit="middle")
    records.event(misfit(screen=2), unit="right")
    records.event(misfit(state="cleared"), MONDAY_S + 10, "left")
    records.event(misfit(number=2), MONDAY_S + 60, "right")
    assert len(records.report("defects")) == 4


def test_a_mark_where_two_views_overlap_counts_once(records):
    start_range(records, ["left", "middle"])
    for number, unit, x_mm in ((1, "left", 510), (1, "middle", 11), (2, "middle", 510)):
        records.event(stain(number, 3000, x_mm=x_mm), unit=unit)
    assert [(row["unit"], row["x_mm"]) for row in records.report("defects")] == [("left", 510), ("middle", 510)]
