"""Teaching, its file and its two commands, on a small simulated range."""

import json
import shutil
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageOps

from printing import teach_on
from strikeoff_edge import Inspector, load_job
from strikeoff_edge.colour import ciede2000, to_lab
from strikeoff_edge.errors import InputError
from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_frames, write_job
from strikeoff_host.cli import main


def new_range(family="scatter", seed=3):
    design = make_design(family, seed=seed, screens=4, circumference_mm=320, repeats=2)
    return Range(design, Mount(columns=400, rows=300, scale=1.02, tilt_deg=0.8), seed=1)


def run(*words):
    return CliRunner().invoke(main, [str(word) for word in words], catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, line = tmp_path_factory.mktemp("taught"), new_range()
    write_frames(line.frames(10), folder / "good")
    line.start("misfit", screen=2, offset_mm=(0.45, 1.2))
    write_frames(line.frames(11), folder / "bad")
    write_frames(new_range("tonal", 9).frames(5), folder / "other")
    done = run("teach", write_job(line, folder / "design"), "--frames", folder / "good", "--output", folder / "a.job")
    assert done.exit_code == 0 and "Warning" not in done.output
    return folder


def test_it_finds_scale_tilt_and_colours(folder):
    job = load_job(folder / "a.job")
    assert job.mm_per_pixel == pytest.approx(0.408, rel=0.005) and abs(job.mount.tilt_deg) == pytest.approx(
        0.8, abs=0.2
    )
    swatches = [list(bytes.fromhex(swatch[1:])) for swatch in job.swatches]
    assert ciede2000(to_lab(swatches), to_lab(new_range().design.colours)).max() < 8
    assert job.classifier.exemplar.shape == job.covers.shape[1:] and len(job.grain.palette) <= 256
    assert job.classifier.transitions.sum(1) == pytest.approx(1) and job.classifier.priors.sum() == pytest.approx(1)
    with Image.open(folder / "a.job.png") as picture:
        assert picture.width > picture.height


def test_inspect_prints_what_the_inspector_reports(folder):
    report = json.loads(run("inspect", folder / "a.job", folder / "bad", "--json").output)
    assert report["frames"] == 11 and [(each["kind"], each["screen"]) for each in report["defects"]] == [("misfit", 2)]
    assert "advance 1.2 mm and move 0.4" in run("inspect", folder / "a.job", folder / "bad").output


def test_one_broken_frame_is_uninspected_cloth(folder, tmp_path):
    frames = shutil.copytree(folder / "good", tmp_path / "frames")
    broken = sorted(frames.iterdir())[5]
    broken.write_bytes(broken.read_bytes()[:900])
    report = json.loads(run("inspect", folder / "a.job", frames, "--json").output)
    assert [stretch["reason"] for stretch in report["uninspected"]] == ["unreadable"] and report["defects"] == []
    assert broken.name in report["unreadable"][0]


@pytest.mark.parametrize(("kind", "word"), [("misfit", "misfit"), ("stick_in", "stick-in")])
def test_a_fault_in_the_good_frames_is_warned_of_and_not_learned(kind, word):
    line = new_range()
    line.start(kind, screen=3, start_mm=0)
    job = teach_on(line, turns=4)
    assert len(job.warnings) == 1 and word in job.warnings[0] and "Station 3" in job.warnings[0]
    inspector = Inspector(job)
    assert [event for frame in new_range().frames(8) for event in inspector.feed(frame)] == []


def test_less_than_a_revolution_is_warned_of():
    assert "less than one revolution" in teach_on(new_range(), turns=0.6).warnings[0]


def spoil_nothing(design, frames):
    pass


def remove_separation(design, frames):
    next(design.glob("*.tif")).unlink()


def empty_frames(design, frames):
    for frame in frames.iterdir():
        frame.unlink()


def shrink_a_frame(design, frames):
    Image.new("RGB", (64, 48)).save(sorted(frames.iterdir())[3])


def cap_the_lens(design, frames):
    for frame in frames.iterdir():
        Image.new("RGB", (400, 300)).save(frame)


def wash_out(design, frames):
    for frame in frames.iterdir():
        Image.new("RGB", (400, 300), "white").save(frame)


def mask_everything(design, frames):
    with (design / "job.toml").open("a") as job_file:
        job_file.write("\n[[mask]]\nfrom_mm = 0\nto_mm = 900\n")


def invert_separations(design, frames):
    for file in design.glob("*.tif"):
        with Image.open(file) as image:
            negative, dpi = ImageOps.invert(image.convert("L")), image.info["dpi"]
        Image.fromarray(np.asarray(negative)).save(file, dpi=dpi)


@pytest.mark.parametrize(
    ("frames", "spoil", "cause"),
    [
        ("other", spoil_nothing, "do not match the print"),
        ("good", remove_separation, ".tif"),
        ("good", empty_frames, "frames"),
        ("good", shrink_a_frame, "64 x 48"),
        ("good", cap_the_lens, "lens cap"),
        ("good", wash_out, "do not match the print"),
        ("good", mask_everything, "masks"),
        ("good", invert_separations, "negative"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_job(folder, tmp_path, frames, spoil, cause):
    design, frames = (shutil.copytree(folder / name, tmp_path / name) for name in ("design", frames))
    spoil(design, frames)
    (tmp_path / "out").mkdir()
    done = run("teach", design / "job.toml", "--frames", frames, "--output", tmp_path / "out" / "b.job")
    assert done.exit_code == 1 and cause in done.output and len(done.output.splitlines()) == 1
    assert list((tmp_path / "out").iterdir()) == []


def test_inspect_refuses_frames_of_another_design_or_size(folder, tmp_path):
    write_frames([np.zeros((48, 64, 3), np.uint8)], tmp_path)
    for frames, cause in ((folder / "other", "another design"), (tmp_path, "64 x 48")):
        done = run("inspect", folder / "a.job", frames)
        assert done.exit_code == 1 and cause in done.output and len(done.output.splitlines()) == 1


def test_a_damaged_or_newer_job_is_refused(folder, tmp_path):
    whole, path = (folder / "a.job").read_bytes(), tmp_path / "b.job"
    for damaged in (b"", whole[: len(whole) // 2], whole[:20_000] + b"\0" * 50 + whole[20_050:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not a taught job"):
            load_job(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("job.json", '{"version": 2}')
    with pytest.raises(InputError, match="newer"):
        load_job(path)
