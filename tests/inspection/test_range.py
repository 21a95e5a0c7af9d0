"""What a real range does that is no defect of the print."""

import gc
import weakref
from dataclasses import replace

import cv2
import numpy as np
import pytest

from printing import Watcher, teach_on
from strikeoff_edge import Inspector
from strikeoff_edge.errors import InputError
from strikeoff_edge.sources.simulator import Cloth, Mount, Range, make_design


def true_length_mm(watcher):
    """To the bottom of the last frame."""
    line = watcher.line
    return (
        line.position_mm - line.advance_mm + watcher.inspector.job.mount.shape[0] * watcher.inspector.job.mm_per_pixel
    )


@pytest.mark.parametrize("timed", [False, True])
def test_it_stops_crawls_and_runs_on_without_losing_count(watcher, timed):
    line, full = watcher.line, watcher.line.speed_m_min
    for share in [1] * 4 + [0.7, 0.4, 0.1] + [0] * 5 + [0.05] * 12 + [0.3, 0.6] + [1] * 4 + [0] * 3 + [1] * 4:
        line.speed_m_min, time_s = share * full, line.time_s
        watcher.feed(line.frame(), time_s=time_s if timed else None)
    report = watcher.finish()
    assert watcher.events == []
    assert report["length_mm"] == pytest.approx(true_length_mm(watcher), rel=0.01)


@pytest.mark.parametrize(("reason", "spoil"), [("blurred", {"blur_mm": 6}), ("dark", {"light": 0.03})])
def test_spoilt_frames_are_recorded_as_not_inspected(watcher, reason, spoil):
    start_mm = watcher.run(2).line.position_mm
    for _ in range(3):
        watcher.feed(watcher.line.frame(**spoil))
    end_mm = watcher.line.position_mm
    report = watcher.run(2).finish()
    (stretch,) = report["uninspected"]
    assert stretch["reason"] == reason and report["defects"] == []
    assert (stretch["start_mm"], stretch["end_mm"]) == pytest.approx((start_mm + 29, end_mm), abs=15)


@pytest.mark.parametrize("announced", [False, True])
def test_a_stick_in_stays_one_defect_across_dropped_frames(watcher, announced):
    watcher.line.start("stick_in", screen=2)
    watcher.run(3).line.drop(2)
    for _ in range(2 * announced):
        watcher.inspector.skip()
    report = watcher.run(4).finish()
    assert [(defect["kind"], defect["screen"]) for defect in report["defects"]] == [("stick_in", 2)]
    assert [stretch["reason"] for stretch in report["uninspected"]] == ["dropped"]


def test_one_step_back_does_not_stop_inspection(watcher):
    frames = watcher.line.frames(12)
    for frame in [*frames[:4], frames[2], *frames[4:]]:
        watcher.feed(frame)
    assert watcher.finish()["inspected_mm"] > 0.9 * true_length_mm(watcher)


def test_an_encoder_settles_a_long_gap(watcher):
    for gap in (0, 0, 0, 7, 0, 0):
        watcher.line.drop(gap)
        travel_mm = watcher.line.position_mm
        watcher.feed(watcher.line.frame(), travel_mm=travel_mm)
    assert watcher.finish()["length_mm"] == pytest.approx(true_length_mm(watcher), rel=0.01)


def test_blank_leader_is_not_inspected_and_lock_comes_by_itself(watcher):
    watcher.line.start("blank", start_mm=0, end_mm=600)
    report = watcher.run(5).finish()
    assert report["defects"] == [] and report["uninspected"][0]["reason"] == "blank"
    assert report["uninspected"][-1]["end_mm"] == pytest.approx(600, abs=150)


def test_lint_on_the_lens_asks_for_cleaning(watcher):
    watcher.run(1).line.start("lens_lint")
    report = watcher.run(5).finish()
    assert [notice["code"] for notice in report["notices"]] == ["dirty_lens"] and report["defects"] == []


@pytest.mark.parametrize(
    ("family", "mount", "cloth"),
    [
        ("scatter", {"quarter_turns": 1}, {}),
        ("scatter", {"quarter_turns": 2, "tilt_deg": 2.5}, {}),
        ("scatter", {"mirror": True, "scale": 0.975}, {}),
        ("blotch", {"across_mm": -25}, {"width_mm": 900}),
        ("half_drop", {}, {}),
        ("sparse", {}, {}),
        ("tonal", {}, {}),
        ("stripes_along", {}, {}),
        ("stripes_across", {}, {}),
    ],
)
def test_other_mounts_and_designs_are_silent_until_a_screen_fails(family, mount, cloth):
    design = make_design(family, seed=5, screens=4, circumference_mm=320, repeats=2)
    line = Range(design, Mount(**{"columns": 480, "rows": 360} | mount), Cloth(**cloth), seed=2)
    job = teach_on(line, turns=3)
    watcher = Watcher(job, line).run(4)
    assert job.warnings == () and watcher.events == []
    line.start("missing", screen=3)
    assert [(defect["kind"], defect["screen"]) for defect in watcher.run(2).finish()["defects"]] == [("missing", 3)]


def test_a_half_drop_design_keeps_its_place_across_through_dropped_frames():
    line = Range(make_design("half_drop", 47, screens=6), Mount(across_mm=-20), Cloth(width_mm=1500), seed=47)
    watcher = Watcher(teach_on(line, turns=3), line)
    for gap in [0, 0, 1, 0, 2, 0, 3, 0] * 4:
        line.drop(gap)
        watcher.feed(time_s=line.time_s, frame=line.frame())
    assert {event["reason"] for event in watcher.events} == {"dropped"}
    assert watcher.finish()["length_mm"] == pytest.approx(true_length_mm(watcher) - watcher.zero_mm, rel=0.005)


def test_padded_rows_give_the_same_report_and_the_frame_is_let_go(job, new_range):
    line = new_range()
    line.start("misfit", screen=2)
    plain, padded = Inspector(job), Inspector(job)
    for frame in line.frames(6):
        buffer = np.zeros((frame.shape[0], frame.shape[1] + 11, 3), np.uint8)
        buffer[:, :-11] = frame
        plain.feed(frame)
        padded.feed(buffer[:, :-11])
        kept = weakref.ref(buffer)
        del buffer
        gc.collect()
        assert kept() is None
    assert plain.finish() == padded.finish()


@pytest.mark.parametrize(
    "frame", [np.zeros((100, 100, 3), np.uint8), np.zeros((360, 480), np.uint8), np.zeros((360, 480, 3))]
)
def test_a_frame_of_another_form_is_refused(job, frame):
    with pytest.raises(InputError, match="frame"):
        Inspector(job).feed(frame)


@pytest.mark.parametrize("spoil", [lambda frame: frame[:, ::-1], lambda frame: frame * np.uint8([0, 1, 1])])
def test_lock_comes_back_after_frames_that_match_nothing_with_a_selvedge_in_view(job, new_range, spoil):
    job = replace(job, mount=replace(job.mount, printed=(job.mount.left + 40, job.mount.left + 1000)))
    watcher = Watcher(job, new_range()).run(1)
    for frame in watcher.line.frames(4):
        watcher.feed(spoil(frame))
    assert watcher.run(3).inspector.status()["state"] == "inspecting"
    assert all(defect["state"] == "cleared" for defect in watcher.finish()["defects"])


def test_a_lossy_recording_of_a_job_taught_on_clean_frames_asks_once_and_still_shows_a_stain(watcher):
    stain = watcher.line.start("stain", start_mm=1500)
    for frame in watcher.line.frames(18):
        watcher.feed(cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 85])[1], cv2.IMREAD_COLOR))
    report = watcher.run(8).finish()
    (defect,) = report["defects"]
    assert (defect["kind"], defect["start_mm"]) == ("stain", pytest.approx(stain.start_mm, abs=3))
    notices = [(event["code"], event["state"]) for event in watcher.events if event["type"] == "notice"]
    assert notices == [("noisy", "raised"), ("noisy", "cleared")]


def test_colour_that_a_jpeg_bleeds_across_edges_is_no_defect_and_hides_no_band():
    line = Range(make_design("sparse", 5, screens=8), Mount(728, 544, 0.4), seed=5)
    watcher = Watcher(teach_on(line, turns=3), line)
    line.start("bands", interval_mm=310)
    for frame in line.frames(24):
        watcher.feed(cv2.imdecode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR))
    report = watcher.finish()
    assert report["defects"] == [] and report["interval_mm"] == pytest.approx(310, rel=0.02)


def test_a_screen_that_jumps_is_not_taken_for_noise(job, new_range):
    line, evidence = new_range(), []
    line.start("misfit", screen=1, offset_mm=(1.5, 0.4), start_mm=290)
    Watcher(job, line, on_evidence=evidence.append).run(3)
    assert any(each["moved"] for each in evidence) and not any(each["noisy"] for each in evidence)


def test_a_rare_overprint_is_taught_as_it_prints():
    line = Range(make_design("sparse", 11, screens=7), Mount(), seed=11)
    job = teach_on(line, turns=3)
    assert len(job.model.overprints) and job.warnings == ()
    assert Watcher(job, line).run(3).finish()["defects"] == []
