import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from printing import Watcher
from strikeoff_edge import Settings, load_job
from strikeoff_edge.colour import ciede2000, to_lab
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.sources.simulator import Cloth, Mount, Range, make_design, small_range, write_frames, write_job
from strikeoff_edge.teach.teaching import teach
from strikeoff_edge.teach.without_cad.light import find_flat
from strikeoff_edge.teach.without_cad.separate import separate
from strikeoff_host.commands.teach import command

SMALL = Mount(columns=320, rows=240)
CLOTH = (215, 212, 203)


@pytest.fixture
def taught(tmp_path):
    def taught(line, frames=None, **changes):
        job_file = read_job_file(write_job(line, tmp_path, separations=False))
        return teach(replace(job_file, **changes), line.frames(9) if frames is None else frames)

    return taught


def colour_of(job, line, screen):
    """The number of the job's colour that is nearest to this screen's paste."""
    swatches = to_lab(np.array([list(bytes.fromhex(swatch[1:])) for swatch in job.swatches]))
    return 1 + int(ciede2000(swatches, to_lab(line.design.colours[screen - 1])).argmin())


@pytest.mark.parametrize(
    "family", ["scatter", "blotch", "sparse", "half_drop", "tonal", "stripes_along", "stripes_across"]
)
def test_sound_cloth_raises_nothing(taught, family):
    line = small_range(family, seed=3)
    report = Watcher(taught(line), line).run(10).finish()
    assert report["defects"] == []
    assert report["inspected_mm"] > 0.95 * report["length_mm"]


@pytest.mark.parametrize(("repeats", "scale", "tilt_deg"), [(1, 0.975, -2.0), (4, 1.025, 1.0)])
def test_the_repeat_gives_the_scale_and_tilt(taught, repeats, scale, tilt_deg):
    line = Range(make_design("scatter", 1, 4, 240, repeats), replace(SMALL, scale=scale, tilt_deg=tilt_deg))
    job = taught(line, line.frames(12), frame_advance_mm=None)
    assert job.design_mm[1] == pytest.approx(240 / repeats)
    assert job.mm_per_pixel == pytest.approx(0.4 * scale, rel=0.006)
    assert job.mount.tilt_deg == pytest.approx(tilt_deg, abs=0.25)


@pytest.mark.parametrize("kind", ["misfit", "missing", "off_shade", "stick_in", "streak"])
def test_a_fault_is_blamed_on_its_colour(taught, kind):
    line = small_range(seed=1)
    job = taught(line)
    watcher = Watcher(job, line).run(2)
    line.start(kind, 2)
    (defect,) = watcher.run(6).finish()["defects"]
    assert (defect["kind"], defect["screen"]) == (kind, colour_of(job, line, 2))
    assert defect["remedy"].startswith(f"The {job.screen_names[defect['screen'] - 1]} colour: ")


@pytest.mark.parametrize("quarter_turns", [1, 2, 3])
def test_a_turned_camera_knows_which_way_the_web_runs(taught, quarter_turns):
    line = small_range(seed=1, mount=replace(SMALL, quarter_turns=quarter_turns))
    watcher = Watcher(taught(line), line).run(2)
    line.start("misfit", 2, offset_mm=(0, 1.5))
    (defect,) = watcher.run(4).finish()["defects"]
    assert defect["offset_mm"] == pytest.approx([0, 1.5], abs=0.2)


def test_columns_never_seen_do_not_alarm(taught):
    job = taught(small_range(seed=1))
    moved = small_range(seed=1, mount=replace(SMALL, across_mm=9))
    report = Watcher(job, moved).run(8).finish()
    assert report["defects"] == []
    assert report["inspected_mm"] > 0.95 * report["length_mm"]


def test_overprints_and_bare_cloth_are_not_colours(taught):
    line = small_range(seed=1)
    job = taught(line)
    assert sorted(colour_of(job, line, screen) for screen in range(1, 5)) == list(range(1, len(job.covers) + 1))
    assert (job.covers.sum(0) > 500).any()


def test_the_blanket_is_not_watched(taught):
    line = small_range(seed=1, mount=replace(SMALL, columns=440, across_mm=-20), cloth=Cloth(width_mm=400))
    job = taught(line)
    assert (job.mount.printed[0] - job.mount.left) * job.mm_per_pixel == pytest.approx(21, abs=4)
    assert Watcher(job, line).run(6).finish()["defects"] == []


def test_a_stain_and_a_blurred_frame_stay_out_of_the_exemplar(taught):
    line = small_range(seed=1)
    frames = [*line.frames(3), line.frame(blur_mm=6)]
    line.start("stain")
    job = taught(line, frames + line.frames(8))
    assert any("stain" in warning for warning in job.warnings)
    assert Watcher(job, line).run(8).finish()["defects"] == []


def test_a_screen_that_is_put_right_is_drawn_as_taught(taught):
    reference = Reference(taught(small_range("tonal", seed=3)))
    reference.set_stencil(0, Stencil((5.0, -3.0)))
    assert (reference.expected != reference.taught).any()
    reference.set_stencil(0, Stencil())
    assert np.array_equal(reference.expected, reference.taught)


def test_the_flat_field_undoes_a_planted_shadow():
    frames = small_range(mount=replace(SMALL, vignetting=0)).frames(8)
    ramp = np.linspace(0.85, 1, SMALL.columns)[:, None]
    plain, shaded = (
        find_flat(each, 0.4) for each in (frames, [((f + 14.0) * ramp - 14).clip(0).astype(np.uint8) for f in frames])
    )
    change = shaded / plain
    assert (change[:, -1] / change[:, 0]).mean() == pytest.approx(0.85, abs=0.015)


def test_twin_shades_and_a_thin_outline_each_get_a_layer():
    picture = np.full((720, 720, 3), CLOTH, np.uint8)
    fills = [(190, 165, 125), (176, 152, 115), (50, 80, 150)]
    for number, centre in enumerate((x, y) for x in range(90, 720, 180) for y in range(90, 720, 180)):
        cv2.circle(picture, centre, 70, fills[number % 3], -1)
        if number % 2:
            cv2.circle(picture, centre, 70, (35, 33, 35), 6)
    picture = cv2.GaussianBlur(cv2.resize(picture, (360, 360), interpolation=cv2.INTER_AREA), (0, 0), 0.7)
    colours = separate(picture, slice(0, 360))
    assert len(colours.names) == 4
    assert np.array_equal(colours.covers[:, [45, 135, 225, 135, 0], [45, 45, 45, 80, 0]] > 200, np.eye(4, 5))


def test_a_ground_that_covers_all_the_cloth_is_a_colour():
    picture = np.full((200, 200, 3), (200, 180, 80), np.uint8)
    cv2.circle(picture, (100, 100), 50, (110, 25, 25), -1)
    assert separate(cv2.GaussianBlur(picture, (0, 0), 0.7), slice(0, 200)).names == ["yellow", "dark red"]


def shaded_discs(pairs, ground):
    """A disc for each pair of colours, shaded from the first at its left to the second at its right."""
    picture = np.full((360, 360, 3), ground, np.float32)
    for number, (x, y) in enumerate((x, y) for x in range(0, 360, 90) for y in range(0, 360, 90)):
        disc = cv2.circle(np.zeros((90, 90), np.uint8), (45, 45), 38, 1, -1) > 0
        ends = np.log(np.array(pairs[number % len(pairs)]) + 14.0)
        ramp = np.exp(np.linspace(*ends, 60)[np.arange(-10, 80).clip(0, 59)]) - 14
        picture[y : y + 90, x : x + 90][disc] = np.broadcast_to(ramp, (90, 90, 3))[disc]
    return cv2.GaussianBlur(picture, (0, 0), 0.7).astype(np.uint8)


def test_shaded_screens_of_like_hue_and_a_wash_of_two_each_get_a_layer():
    lemon, orange, sand, pale_sand = (208, 186, 80), (200, 115, 62), (180, 155, 118), (207, 199, 182)
    colours = separate(shaded_discs([(lemon, orange), (pale_sand, sand), (orange, lemon)], CLOTH), slice(0, 360))
    assert colours.names == ["beige", "yellow", "orange"]
    assert np.array_equal(colours.covers[:, [135, 45, 45], [76, 11, 76]] > 200, np.eye(3))
    assert (colours.covers[:, 45, 40] > 60).tolist() == [False, True, True]


def test_a_pale_tint_is_not_taken_for_cloth_that_never_shows():
    picture = shaded_discs([((185, 202, 183), (125, 170, 135)), ((190, 200, 185), (125, 170, 135))], (210, 185, 80))
    picture[:60, :120] = (185, 202, 183)
    assert len(separate(picture, slice(0, 360)).names) == 2


def test_less_than_a_repeat_is_refused(taught):
    line = Range(make_design("scatter", 1, 4, 640, 1), SMALL)
    with pytest.raises(InputError, match=r"does not come round again.*1920 mm"):
        taught(line, line.frames(5))


def test_a_wrong_circumference_is_refused(taught):
    with pytest.raises(InputError, match=r"repeats every 1[56]\d mm, which does not divide circumference_mm = 200"):
        taught(small_range(), circumference_mm=200)


@pytest.mark.parametrize("scene", ["blank", "black", "stopped", "other designs"])
def test_frames_with_no_repeat_are_refused(taught, scene):
    line = small_range(speed_m_min=0 if scene == "stopped" else None)
    if scene == "blank":
        line.start("blank", start_mm=-100)
    frames = [small_range(seed=seed).frame() for seed in range(6)] if scene == "other designs" else line.frames(9)
    with pytest.raises(InputError, match="is black" if scene == "black" else "no repeat was found"):
        taught(line, [frame * (scene != "black") for frame in frames])


def test_the_command_names_the_colours_and_warns(tmp_path):
    line = small_range(seed=1)
    job_file, good = write_job(line, tmp_path, separations=False), write_frames(line.frames(9), tmp_path / "good")
    result = CliRunner().invoke(
        command, [str(job_file), "--frames", str(good), "--output", str(tmp_path / "a.job"), "--json"]
    )
    summary, job = json.loads(result.output), load_job(tmp_path / "a.job")
    assert [screen["name"] for screen in summary["screens"]] == list(job.screen_names)
    assert "cannot be checked" in summary["warnings"][0]
    assert not job.from_cad
    assert job.correction.any()


def test_stations_given_for_the_colours_appear_in_remedies(taught):
    line = small_range(seed=1)
    job = taught(line, settings=Settings(stations=(7, 5, 8, 6)))
    watcher = Watcher(job, line).run(2)
    line.start("missing", 2)
    (defect,) = watcher.run(4).finish()["defects"]
    assert defect["remedy"].startswith(f"Station {(7, 5, 8, 6)[colour_of(job, line, 2) - 1]} (")
