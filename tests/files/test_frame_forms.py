"""Frames, photos and scans in every form give the clean form's result through each command that takes them."""

import json
from functools import partial

import cv2
import numpy as np
import PIL.Image
import pytest
import pyvips
from click.testing import CliRunner

from bands.scans import roller, scan
from films import save_channels_tiff
from planting import BLUE, drawn_print, with_grain
from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_frames, write_job
from strikeoff_host.cli import main

DPI = 120


def by_pillow(pixels, path, mode="RGB", **options):
    PIL.Image.fromarray(pixels).convert(mode).save(path, dpi=(DPI, DPI), **options)


def turned(pixels, path):
    exif = PIL.Image.Exif()
    exif[274] = 6
    by_pillow(np.rot90(pixels), path, exif=exif, quality=95)


def by_libvips(convert, **options):
    def save(pixels, path):
        image = pyvips.Image.new_from_array(pixels, interpretation="srgb").copy(xres=DPI / 25.4, yres=DPI / 25.4)
        convert(image).write_to_file(path, **options)

    return save


def in_profile(profile, depth=8):
    return lambda image: image.icc_transform(profile, input_profile="srgb", depth=depth)


FORMS = {
    "jpeg": (".JPG", partial(by_pillow, quality=95)),
    "progressive jpeg": (".jpeg", partial(by_pillow, quality=95, progressive=True)),
    "png": (".PNG", partial(by_pillow, compress_level=1)),
    "raw tiff": (".TIF", by_pillow),
    "bmp": (".Bmp", by_pillow),
    "alpha": (".png", partial(by_pillow, mode="RGBA", compress_level=1)),
    "cmyk tiff": (".tiff", partial(by_pillow, mode="CMYK")),
    "cmyk jpeg": (".jpg", partial(by_pillow, mode="CMYK", quality=95)),
    "exif rotation": (".jpg", turned),
    "16-bit tiff": (".tif", by_libvips(lambda image: image.colourspace("rgb16"))),
    "16-bit png with a profile": (".png", by_libvips(in_profile("p3", 16), compression=1)),
}
# These change the colours or the grain, so a job must be taught from the same form.
ALL_FORMS = FORMS | {
    "grey": (".png", partial(by_pillow, mode="L", compress_level=1)),
    "jpeg with a profile": (".jpg", by_libvips(in_profile("p3"), Q=95)),
}


def run(*words):
    done = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.output)


def save_run(frames, folder, form):
    suffix, save = ALL_FORMS[form]
    folder.mkdir()
    for number, frame in enumerate(frames, 8):
        save(frame, folder / f"frame_{number}{suffix}")
    for clutter in ("Thumbs.db", f"._frame_8{suffix}", "desktop.ini"):
        (folder / clutter).write_bytes(b"\0\5\26\7")
    return folder


@pytest.fixture(scope="module")
def mill(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mill")
    line = Range(make_design("scatter", 1, 3, 160, 2), Mount(columns=400, rows=300), seed=1)
    good = line.frames(4)
    line.start("misfit", screen=1, offset_mm=(0.5, 0.9))
    write_job(line, folder)
    run("teach", folder / "job.toml", "--frames", write_frames(good, folder / "good"), "--output", folder / "a.job")
    return folder, good, line.frames(6)


def assert_only_the_misfit(report):
    (defect,) = report["defects"]
    assert (defect["kind"], defect["screen"]) == ("misfit", 1)
    assert defect["offset_mm"] == pytest.approx([0.5, 0.9], abs=0.15)


@pytest.mark.parametrize("form", FORMS)
def test_inspect_against_a_job_taught_from_the_clean_form(mill, tmp_path, form):
    folder, _, bad = mill
    report = run("inspect", folder / "a.job", save_run(bad, tmp_path / "bad", form))
    assert (report["frames"], report["uninspected"]) == (6, [])
    assert_only_the_misfit(report)


@pytest.mark.parametrize("form", ALL_FORMS)
def test_teach(mill, tmp_path, form):
    folder, good, bad = mill
    frames = save_run(good, tmp_path / "good", form)
    assert run("teach", folder / "job.toml", "--frames", frames, "--output", tmp_path / "b.job")["warnings"] == []
    assert_only_the_misfit(run("inspect", tmp_path / "b.job", save_run(bad, tmp_path / "bad", form)))


@pytest.mark.parametrize("form", ["jpeg", "png", "raw tiff", "bmp"])
@pytest.mark.parametrize("kept_share", [0, 0.6])
def test_one_broken_frame_is_uninspected_cloth(mill, tmp_path, form, kept_share, capfd):
    folder, _, bad = mill
    (broken,) = save_run(bad, tmp_path / "bad", form).glob("frame_11.*")
    broken.write_bytes(broken.read_bytes()[: int(kept_share * broken.stat().st_size)])
    report = run("inspect", folder / "a.job", tmp_path / "bad")
    assert [stretch["reason"] for stretch in report["uninspected"]] == ["unreadable"]
    assert broken.name in report["unreadable"][0] and capfd.readouterr().err == ""
    assert_only_the_misfit(report)


def test_teaching_passes_over_a_broken_frame(mill, tmp_path):
    folder, good, bad = mill
    (save_run(good, tmp_path / "good", "jpeg") / "frame_11.JPG").write_bytes(b"")
    taught = run("teach", folder / "job.toml", "--frames", tmp_path / "good", "--output", tmp_path / "b.job")
    assert "frame_11.JPG" in taught["warnings"][0]
    assert_only_the_misfit(run("inspect", tmp_path / "b.job", save_run(bad, tmp_path / "bad", "jpeg")))


def test_teaching_replaces_an_earlier_job_and_no_other_file(mill, tmp_path):
    folder, output = mill[0], tmp_path / "b.job"
    words = ["teach", folder, "--frames", folder / "good", "--output", output]
    output.write_text("a year of defects")
    assert "not a taught job" in CliRunner().invoke(main, list(map(str, words))).output
    assert output.read_text() == "a year of defects"
    output.write_bytes((folder / "a.job").read_bytes()[:999])
    run(*words)
    assert output.stat().st_size > 999


@pytest.fixture(scope="module")
def page():
    return scan(roller(24, last_mm=135, depth=0.1), "black", DPI, furniture=False, size_mm=(105, 148))


@pytest.mark.parametrize("form", [*ALL_FORMS, "pdf"])
def test_bands(page, tmp_path, form):
    suffix, save = ALL_FORMS.get(form, (".PDF", partial(by_pillow, quality=95)))
    save(page, tmp_path / f"scan{suffix}")
    result = run("bands", tmp_path / f"scan{suffix}")
    assert result["interval_mm"] == pytest.approx(24, abs=0.2)
    assert [band["position_mm"] for band in result["bands"]] == pytest.approx([25, 49, 73, 97, 121], abs=0.3)


@pytest.mark.parametrize("form", [*ALL_FORMS, "saved selection"])
def test_compare(tmp_path, form):
    def with_selection(pixels, path):
        save_channels_tiff(path, "srgb", [*np.moveaxis(pixels, 2, 0), 0 * pixels[..., 0]], [("Alpha 1", 0)])

    (suffix, save), good = (
        ALL_FORMS.get(form, (".tif", with_selection)),
        cv2.circle(drawn_print(0), (100, 200), 20, BLUE, -1),
    )
    save(
        with_grain(cv2.circle(good.copy(), (100, 200), 3, (240,) * 3, -1), np.random.default_rng(1)),
        tmp_path / f"b{suffix}",
    )
    by_pillow(with_grain(good, np.random.default_rng(0)), tmp_path / "a.bmp", "L" if form == "grey" else "RGB")
    (defect,) = run("compare", tmp_path / "a.bmp", tmp_path / f"b{suffix}")["defects"]
    assert defect["box"] == pytest.approx([97, 197, 104, 204], abs=3)
