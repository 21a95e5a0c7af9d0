"""Plants each fault on the simulated range, and looks for it in the report."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from printing import Watcher
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_firmware.diagnosis.remedies import KINDS


def named(report):
    return [(defect["kind"], defect["screen"]) for defect in report["defects"]]


def test_sound_cloth_raises_nothing_and_is_all_inspected(watcher):
    report = watcher.run(10).finish()
    assert watcher.events == [] and report["defects"] == [] and report["interval_mm"] is None
    assert report["inspected_mm"] == report["length_mm"] > 3200


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_named_once_with_its_screen(watcher, kind):
    fault = watcher.run(1).line.start(kind, screen=4)
    report = watcher.run(4).finish()
    assert named(report) == [(kind, fault.screen)]
    defect = report["defects"][0]
    assert defect["category"] == fault.category and defect["remedy"]
    assert defect["start_mm"] == pytest.approx(fault.start_mm, abs=3 if kind in ("stick_in", "stain", "seam") else 200)


@pytest.mark.parametrize("offset_mm", [(0.32, 0), (0.45, 1.2), (-3.5, -2)])
def test_a_misfit_is_measured_and_clears_when_put_right(watcher, offset_mm):
    fault = watcher.run(1).line.start("misfit", screen=3, offset_mm=offset_mm)
    watcher.run(4).line.put_right(fault)
    (defect,) = watcher.run(3).finish()["defects"]
    assert (defect["screen"], defect["state"]) == (3, "cleared")
    assert defect["offset_mm"] == pytest.approx(offset_mm, abs=0.08)
    assert defect["end_mm"] == pytest.approx(fault.end_mm, abs=160)


def test_a_misfit_comes_with_both_hypotheses_and_a_picture(watcher):
    watcher.line.start("misfit", screen=3, offset_mm=(0.45, 1.2))
    raised = watcher.run(3).events[0]
    assert set(raised["hypotheses"]) == {"I", "II", "published"}
    assert np.argmax(raised["hypotheses"]["I"]) == 2 and sum(raised["hypotheses"]["II"]) == pytest.approx(1, abs=0.01)
    good, bad = np.split(raised["picture"].astype(int), 2, axis=1)
    assert np.median(np.abs(good - bad)) < 8 < 40 < np.abs(good - bad).max()


def test_faults_under_the_tolerances_are_silent_but_measured(watcher):
    watcher.line.start("misfit", screen=1, offset_mm=(0.0, 0.12))
    watcher.line.start("off_shade", screen=4, delta_e=1.2, shade="lighter")
    screens = watcher.run(6).inspector.status()["screens"]
    assert screens[0]["offset_mm"] == pytest.approx((0, 0.12), abs=0.04)
    assert screens[3]["delta_e"] == pytest.approx(1.2, abs=0.5)
    assert watcher.finish()["defects"] == []


def test_a_drifting_screen_warns_before_it_is_out(watcher):
    watcher.line.start("misfit", screen=2, offset_mm=(0.21, 0))
    assert watcher.run(5).inspector.status()["screens"][1]["state"] == "drifting"
    assert [(event["code"], event["screen"]) for event in watcher.events] == [("drift", 2)]


def test_a_diagonal_error_is_measured(watcher):
    watcher.line.start("diagonal", screen=2, diagonal_mm=0.9)
    (defect,) = watcher.run(4).finish()["defects"]
    assert (defect["kind"], defect["screen"]) == ("misfit", 2) and "diagonal" in defect["remedy"]
    assert defect["diagonal_mm"] == pytest.approx(0.9, abs=0.25)


def test_several_faults_at_once_from_the_first_frame(watcher):
    watcher.line.start("misfit", screen=1, offset_mm=(2, 0.5), start_mm=0)
    watcher.line.start("misfit", screen=4, offset_mm=(-1, 3), start_mm=0)
    watcher.line.start("off_shade", screen=2, start_mm=0)
    watcher.run(2).line.start("stick_in", screen=5)
    assert sorted(named(watcher.run(4).finish())) == [("misfit", 1), ("misfit", 4), ("off_shade", 2), ("stick_in", 5)]


def test_tolerances_masks_and_stations_are_the_users(job, new_range):
    settings = replace(job.settings, misfit_mm=1, masks_mm=((40, 90),), stations=(2, 3, 5, 8, 9))
    watcher = Watcher(job, new_range(), settings=settings)
    watcher.line.start("misfit", screen=1, offset_mm=(0.4, 0))
    watcher.line.start("stain", x_mm=65, start_mm=400)
    watcher.line.start("missing", screen=4, start_mm=700)
    (defect,) = watcher.run(4).finish()["defects"]
    assert defect["station"] == 8 and defect["remedy"].startswith("Station 8 ")


def test_a_roller_is_measured_and_is_no_defect(watcher):
    watcher.line.start("bands", interval_mm=211)
    report = watcher.run(9).finish()
    assert report["interval_mm"] == pytest.approx(211, rel=0.01) and report["defects"] == []


def test_another_colourway_is_one_question(watcher, design):
    watcher.run(1).line.change_colourway(design.recoloured(1))
    report = watcher.run(5).finish()
    assert [notice["code"] for notice in report["notices"]] == ["wrong_job"] and report["defects"] == []


def test_a_stain_is_found_beside_a_misfit_and_nothing_else(watcher):
    watcher.line.start("misfit", screen=1, offset_mm=(0.8, 1.5), start_mm=200)
    watcher.run(3).line.start("stain")
    assert named(watcher.run(3).finish()) == [("misfit", 1), ("stain", None)]


@pytest.mark.parametrize("start_mm", [150, 175, 200, 225])
def test_a_misfit_that_begins_within_a_frame_is_measured_on_the_part_that_shows_it(watcher, start_mm):
    watcher.line.start("misfit", screen=3, offset_mm=(1.3, -2.1), start_mm=start_mm)
    raised = watcher.run(2).events[0]
    assert raised["offset_mm"] == pytest.approx((1.3, -2.1), abs=0.12)


def test_a_seam_that_was_sewn_askew_is_one_seam(watcher):
    frames = watcher.line.frames(6)
    cv2.line(frames[3], (0, 140), (480, 200), (70, 60, 50), 5)
    for frame in frames:
        watcher.feed(frame)
    assert named(watcher.finish()) == [("seam", None)]


def test_gear_play_between_two_colours_is_no_mark(watcher):
    for screen, across_mm in enumerate((0.07, -0.07, 0.07, -0.07), 1):
        watcher.line.start("misfit", screen=screen, offset_mm=(across_mm, 0))
    assert watcher.run(5).finish()["defects"] == []


def test_the_reference_knows_where_a_moved_screen_has_changed_it(job):
    reference = Reference(job)
    reference.set_stencil(1, Stencil((4, 0)))
    changed = np.abs(reference.covers[1].astype(int) - job.covers[1]) > 200
    far = cv2.erode((reference.covers[1] == job.covers[1]).astype(np.uint8), np.ones((7, 7))) > 0
    assert all(reference.moved_near(x + job.period[0], y) for y, x in np.argwhere(changed)[::200])
    assert not any(reference.moved_near(x, y) for y, x in np.argwhere(far)[::2000])


def test_a_stain_in_the_frame_where_a_misfit_begins_is_kept(watcher):
    frame_mm = watcher.run(1).line.position_mm
    watcher.line.start("stain", start_mm=frame_mm + 40)
    watcher.line.start("misfit", screen=1, offset_mm=(0.5, 0.4), start_mm=frame_mm + 95)
    assert sorted(named(watcher.run(4).finish()), key=str) == [("misfit", 1), ("stain", None)]
