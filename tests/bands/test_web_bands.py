import json
import pickle

import numpy as np
import pytest

from bands.residuals import frames, marks, strays
from strikeoff_edge.bands.web import WebBands


def run(source, circumference_mm=640, repeat_mm=320):
    web = WebBands(circumference_mm, repeat_mm)
    events = [event for frame in source for event in web.feed(*frame)] + web.close()
    json.dumps(events, allow_nan=False)
    return web.interval_mm, events


def states(events, kind="bands"):
    return [event["state"] for event in events if event["type"] == kind]


@pytest.mark.parametrize(("interval_mm", "change", "width_mm"), [(52, 0.04, 1.5), (251, -0.035, 5), (471, 0.045, 2)])
def test_a_roller_is_found_on_a_short_run(interval_mm, change, width_mm):
    cloth = marks(interval_mm, 40, 3800, change, width_mm, printed=0.85) + strays(2, 3800, change)
    found, events = run(frames(3800, cloth))
    assert found == pytest.approx(interval_mm, rel=0.002)
    assert states(events) == ["raised", "closed"]
    assert events[-1]["source"] == "roller"
    assert events[-1]["strength"] == pytest.approx(60 * abs(change), rel=0.35)
    assert 0 < len(events[0]["profile"]["delta_e"]) <= 400


def test_a_blanket_is_found_among_strays():
    found, _ = run(frames(60_000, marks(7310, 900, 60_000) + strays(10, 60_000)))
    assert found == pytest.approx(7310, abs=1)


@pytest.mark.parametrize("noise", [0.002, 0.01])
def test_sound_cloth_with_slubs_says_nothing(noise):
    assert run(frames(300_000, strays(300, 300_000), noise)) == (None, [])


def test_a_repeat_at_the_circumference_points_to_the_screens():
    for repeat_mm in (160, 640):
        found, events = run(frames(6000, marks(640, 100, 6000)), repeat_mm=repeat_mm)
        assert (found, events[0]["source"]) == (pytest.approx(640, abs=0.5), "screens")


@pytest.mark.parametrize(("interval_mm", "repeat_mm"), [(320, 320), (160, 320), (80, 640), (640, 640)])
def test_leftovers_locked_to_the_design_are_no_bands(interval_mm, repeat_mm):
    cloth = marks(interval_mm, 30, 20_000, 0.02) + marks(interval_mm, 61, 20_000, 0.03, seed=1)
    assert run(frames(20_000, cloth, 0.003), repeat_mm=repeat_mm) == (None, [])


def test_a_roller_is_found_among_leftovers():
    cloth = marks(320, 30, 9000) + marks(320, 170, 9000, seed=1) + marks(411, 90, 9000, seed=2)
    assert run(frames(9000, cloth))[0] == pytest.approx(411, abs=0.5)


def test_two_rollers_are_two_episodes():
    _, events = run(frames(9000, marks(190, 30, 9000) + marks(411, 90, 9000, seed=1)))
    assert sorted(round(event["interval_mm"]) for event in events if event["state"] == "closed") == [190, 411]


def test_a_band_that_comes_and_goes_is_raised_and_cleared():
    cloth = marks(230, 40_000, 46_000, printed=0.85) + strays(12, 40_000)
    found, events = run(frames(60_000, cloth))
    assert states(events) == ["raised", "cleared"]
    assert found == pytest.approx(230, abs=0.2)
    assert (events[1]["start_mm"], events[1]["end_mm"]) == pytest.approx((40_000, 46_000), abs=500)


@pytest.mark.parametrize("masked", [False, True])
def test_uninspected_cloth_does_not_clear_a_band(masked):
    source = []
    for start_mm, step_mm, residual, weight, time_s in frames(30_000, marks(230, 10, 30_000)):
        hidden = 5000 < start_mm < 25_000
        if masked or not hidden:
            source.append((start_mm, step_mm, residual, weight * (not hidden), time_s))
    assert states(run(source)[1]) == ["raised", "closed"]


def test_a_crawling_range_gives_the_same_interval():
    assert run(frames(2500, marks(251, 40, 2500), advance_mm=6))[0] == pytest.approx(251, abs=0.3)


def test_a_line_fixed_to_the_camera_is_no_roller():
    def lint(inside_mm, time_s):
        return -0.05 * np.exp(-((inside_mm - 100) ** 2) / 3)

    assert run(frames(20_000, lamp=lint, steady=True)) == (None, [])


@pytest.mark.parametrize("steady", [False, True])
@pytest.mark.parametrize("pitch_mm", [9, 31, 70])
def test_flicker_raises_a_notice_and_no_band(pitch_mm, steady):
    def lamp(inside_mm, time_s):
        return 0.04 * np.sin(2 * np.pi * (inside_mm / pitch_mm + 100 * time_s)) * (time_s < 12)

    found, events = run(frames(30_000, lamp=lamp, steady=steady))
    assert (found, states(events), states(events, "notice")) == (None, [], ["raised", "cleared"])


def test_sharp_flicker_in_step_with_the_frames_is_no_band():
    def lamp(inside_mm, time_s):
        return -0.06 * ((inside_mm / 50 + 100 * time_s) % 1 < 0.06)

    found, events = run(frames(30_000, lamp=lamp, steady=True))
    assert (found, states(events)) == (None, [])


def test_mains_ripple_is_known_by_its_pitch_where_frames_do_not_overlap():
    def lamp(inside_mm, time_s):
        return 0.03 * np.sin(2 * np.pi * 100 * (time_s + inside_mm / 1000))

    found, events = run(frames(9000, lamp=lamp, advance_mm=218, steady=True))
    assert (found, states(events, "notice")) == (None, ["raised"])


def test_frames_of_any_length_and_place_are_taken():
    web = WebBands(640, 640)
    for start_mm, count in ((-50, 300), (100, 0), (-4000, 300), (200, 20_000), (9e9, 1), (9e9 + 50, 400)):
        assert web.feed(start_mm, 0.7, np.full(count, np.nan, np.float32), np.ones(count, np.float32)) == []
    assert web.close() == []
    assert WebBands(640, 640).close() == []


def test_memory_stays_bounded():
    lap = list(frames(23_000, marks(230, 10, 23_000) + strays(20, 23_000)))
    web, sizes = WebBands(640, 320), []
    for number in range(24):
        for start_mm, *rest in lap:
            web.feed(start_mm + 23_000 * number, *rest)
        sizes.append(len(pickle.dumps(web)))
    assert max(sizes[12:]) < max(sizes[:12]) + 10_000


@pytest.mark.parametrize("turns", [2, 3])
def test_a_faint_leftover_that_seldom_shows_is_no_band_at_a_multiple_of_the_repeat(turns):
    def found(**looks):
        return run(frames(150_000, marks(320 * turns, 30, 150_000, **looks), 0.002), repeat_mm=320)[0]

    assert found(change=-0.02, printed=0.12) is None
    assert [found(change=-0.02), found(change=-0.05, printed=0.12)] == pytest.approx([320 * turns] * 2, abs=0.1)
