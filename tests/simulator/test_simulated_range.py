"""The simulated range moves and looks as its truth says."""

import cv2
import numpy as np
import pytest

from strikeoff_edge.colour import ciede2000, to_lab
from strikeoff_edge.files.images import list_frames
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.separations import load_separations
from strikeoff_edge.sources.folder import read_frames
from strikeoff_edge.sources.simulator import (
    FAMILIES,
    KINDS,
    Cloth,
    Mount,
    Range,
    make_design,
    meadow,
    small_range,
    write_frames,
    write_job,
)

STILL = Cloth(wander_mm=0, stretch=0, skew_deg=0, bow_mm=0, weave=0, slubs_per_m2=0, specks_per_m2=0)
IDEAL = {"columns": 320, "rows": 240, "scale": 1, "tilt_deg": 0, "vignetting": 0, "lamp_drift": 0, "noise_levels": 0}


def ideal(family="scatter", screens=3, mount=None, **options):
    """Frames of 128 x 96 mm that abut, so that stacked they are the web at 0.4 mm a pixel."""
    return small_range(
        family, 0, screens, **{"mount": Mount(**IDEAL | (mount or {})), "cloth": STILL, "speed_m_min": 28.8} | options
    )


def web(line, frames=5):
    return np.vstack(line.frames(frames)).astype(int)


def changed(line, frames=5):
    return np.abs(web(line, frames) - web(ideal(), frames)).max(2) > 6


def shift_mm(before, after):
    """Across and along."""
    before, after = (cv2.GaussianBlur(picture[..., 1].astype(np.float32), (0, 0), 3) for picture in (before, after))
    _, warp = cv2.findTransformECC(before, after, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION)
    return 0.4 * warp[:, 2]


def test_a_seed_gives_the_same_frames():
    assert np.array_equal(small_range().frames(3), small_range().frames(3))
    assert not np.array_equal(small_range().frame(), small_range(seed=1).frame())


def test_print_repeats_each_revolution_and_weave_does_not():
    assert np.abs(np.subtract(*web(ideal())[:800].reshape(2, 400, -1))).max() <= 1
    first, second = web(ideal(cloth=Cloth(wander_mm=0, stretch=0, skew_deg=0, bow_mm=0)))[:800].reshape(2, 400, -1)
    assert 2 < (first - second).std() < 8


def test_stopping_dropping_and_speed():
    whole, line = web(ideal()), ideal()
    line.drop(2)
    line.speed_m_min = 0
    assert np.array_equal(line.frames(2), [whole[480:720]] * 2)
    line.speed_m_min = 1.2
    assert np.abs(line.frames(2)[1] - whole[490:730]).max() <= 1
    assert (line.position_mm, line.time_s) == pytest.approx((200, 1.2))


def test_dark_and_blurred_frames():
    sharp = ideal().frame().astype(int)
    assert ideal().frame(light=0.02).max() < 40
    assert (
        np.abs(np.diff(ideal().frame(blur_mm=8).astype(int), axis=0)).max() < np.abs(np.diff(sharp, axis=0)).max() / 5
    )


def test_turned_and_mirrored_mount():
    turned = ideal(mount={"columns": 240, "rows": 320, "quarter_turns": 1, "mirror": True}).frame()
    assert np.array_equal(turned, np.rot90(ideal().frame()[:, ::-1]))


def test_two_cameras_see_the_same_cloth():
    line = ideal()
    other = line.camera(Mount(**IDEAL, across_mm=100))
    line.start("stain", x_mm=115, start_mm=140)
    assert np.abs(line.frames(2)[1][:, 250:].astype(int) - other.frame()[:, :70]).max() <= 1


def test_selvedge_and_blanket():
    frame = ideal("blotch", cloth=Cloth(width_mm=100, wander_mm=0)).frame()
    assert frame[:, 260:].max() < 70
    assert frame[:, 230:245].mean() > 220


def test_misfit_moves_the_screen_by_its_offset():
    line = ideal(screens=1)
    line.start("misfit", 1, offset_mm=(-0.35, 0.9))
    assert shift_mm(web(ideal(screens=1)), web(line)) == pytest.approx((-0.35, 0.9), abs=0.02)


def test_diagonal_misfit_and_drift():
    sound, line = web(ideal(screens=1)), ideal(screens=1)
    line.start("diagonal", 1, diagonal_mm=1.2)
    askew = web(line)
    assert shift_mm(sound[:, 160:], askew[:, 160:])[1] == pytest.approx(0.3, abs=0.08)
    assert shift_mm(sound[:, :160], askew[:, :160])[1] == pytest.approx(-0.3, abs=0.08)
    line = ideal(screens=1)
    line.start("drift", 1, offset_mm=(0.2, 0))
    line.drop(25)
    assert shift_mm(sound[:240], line.frame()) == pytest.approx((0.49, 0), abs=0.02)
    assert line.register_mm(1) == pytest.approx((0.49, 0, 0))


def test_an_adjustment_shows_when_that_stations_cloth_arrives():
    line = ideal(station_spacing_mm=100)
    line.start("misfit", 2, offset_mm=(0, 1))
    first = line.frame()
    line.adjust(2, along_mm=-1)
    wrong = np.abs(np.vstack([first, web(line, 4)]) - web(ideal())).max((1, 2)) > 6
    assert 0.4 * np.flatnonzero(wrong)[-1] == pytest.approx(96 + 200, abs=8)
    assert (line.register_mm(2, 290), line.register_mm(2, 310)) == ((0, 1, 0), (0, 0, 0))


@pytest.mark.parametrize("kind", KINDS)
def test_every_fault_shows_from_its_start_until_put_right(kind):
    line = ideal()
    frames = line.frames(1)
    fault = line.start(kind, 1, **{"offset_mm": (0, 3)} if kind == "drift" else {})
    frames += line.frames(4)
    line.put_right(fault)
    rows_mm = 0.4 * np.flatnonzero((np.abs(np.vstack(frames + line.frames(3)) - web(ideal(), 8)) > 4).any((1, 2)))
    assert max(96, fault.start_mm - 10) <= rows_mm[0] < rows_mm[-1] <= fault.end_mm + 10
    assert (fault.screen == 1) == (fault.category in ("I", "II"))


@pytest.mark.parametrize(("kind", "count"), [("stick_in", 3), ("screen_damage", 3), ("stain", 1), ("hole", 1)])
def test_spots_fall_where_the_truth_says(kind, count):
    line = ideal()
    fault = line.start(kind, 2)
    _, _, _, centres = cv2.connectedComponentsWithStats(changed(line).astype(np.uint8))
    expected = [(fault.x_mm, fault.start_mm + 160 * turn) for turn in range(count)]
    assert 0.4 * (centres[1:] + 0.5) == pytest.approx(np.array(expected), abs=0.4)


@pytest.mark.parametrize("kind", ["streak", "scrimp", "glue"])
def test_lines_fall_where_the_truth_says(kind):
    line = ideal()
    fault = line.start(kind, 2)
    assert 0.4 * (np.flatnonzero(changed(line).any(0)).mean() + 0.5) == pytest.approx(fault.x_mm, abs=0.6)


@pytest.mark.parametrize("shade", [None, "redder", "bluer"])
def test_off_shade_is_as_far_off_as_asked(shade):
    line = ideal("blotch")
    line.start("off_shade", 3, delta_e=4, shade=shade)
    sound = web(ideal("blotch"))
    ground = np.abs(sound - line.design.colours[2]).max(2) <= 1
    assert ciede2000(to_lab(sound[ground].mean(0)), to_lab(web(line)[ground].mean(0))) == pytest.approx(4, abs=0.3)


def test_bands_repeat_at_their_interval():
    line = ideal("blotch")
    line.start("bands", interval_mm=60)
    darkening = (web(ideal("blotch")) - web(line)).mean((1, 2))
    assert 60 * 0.4 < 0.4 * darkening[:150].argmax() < 60 * 0.6
    assert np.corrcoef(darkening[:-150], darkening[150:])[0, 1] > 0.95


def test_a_new_colourway_keeps_the_pattern():
    line = ideal()
    recoloured = line.design.recoloured(1)
    line.frame()
    line.change_colourway(recoloured)
    expected = web(Range(recoloured, line.mount, STILL, speed_m_min=28.8))[480:]
    assert np.array_equal(web(line, 4)[240:], expected)
    assert np.abs(expected - web(ideal())[480:]).max() > 40


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("screens", [1, 24])
def test_every_screen_of_every_family_prints(family, screens):
    assert (make_design(family, 3, screens, 160, 1).covers.max((1, 2)) == 255).sum() == screens


def test_written_job_and_frames_read_back(tmp_path):
    line = Range(meadow(circumference_mm=320), Mount(320, 240))
    separations = load_separations(read_job_file(write_job(line, tmp_path)), 0.2)
    assert separations.names == list(line.design.screen_names)
    assert (separations.width_mm, separations.height_mm) == pytest.approx(line.design.repeat_mm)
    assert np.abs(separations.covers.astype(int) - line.design.covers).mean() < 0.5
    frames = line.frames(11)
    assert np.array_equal(list(read_frames(list_frames(write_frames(frames, tmp_path / "good")))), frames)
