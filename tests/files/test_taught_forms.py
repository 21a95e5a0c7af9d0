"""Separations in every form that engravers send teach the same job as the clean form."""

import json
from dataclasses import replace

import cv2
import numpy as np
import PIL.Image
import pytest
from click.testing import CliRunner

from files.film_forms import EXACT, NEAR
from films import NAMES, save_films, save_plain
from strikeoff_edge import Inspector, load_job
from strikeoff_edge.sources.simulator import Mount, Range, make_design, write_frames
from strikeoff_host.cli import main

HEAD = 'name = "A"\ncircumference_mm = 160\n[camera]\nmm_per_pixel = 0.4\n'
MISFIT_MM = (0.5, 0.9)


class Mill:
    """A range that prints this design, its good frames, and a run with a misfit."""

    def __init__(self, folder, design):
        line = Range(design, Mount(columns=256, rows=192), seed=1)
        self.good = write_frames(line.frames(5), folder / "good", ".bmp")
        line.start("misfit", screen=2, offset_mm=MISFIT_MM)
        self.run = line.frames(6)

    def teach(self, folder, screens):
        (folder / "job.toml").write_text(HEAD + screens, encoding="utf-8")
        words = ["teach", folder / "job.toml", "--frames", self.good, "--output", folder / "a.job", "--json"]
        return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)

    def job(self, folder, screens):
        done = self.teach(folder, screens)
        assert done.exit_code == 0, done.output
        assert json.loads(done.output)["warnings"] == []
        return load_job(folder / "a.job")

    def assert_alike(self, job, clean):
        assert job.screen_names == clean.screen_names
        assert job.mm_per_pixel == pytest.approx(clean.mm_per_pixel, rel=0.003)
        assert np.abs(swatches(job) - swatches(clean)).max() <= 6
        assert self.misfit_mm(job) == pytest.approx(self.misfit_mm(clean), abs=0.08)

    def misfit_mm(self, job):
        inspector = Inspector(job)
        for frame in self.run:
            inspector.feed(frame)
        (defect,) = inspector.finish()["defects"]
        assert (defect["kind"], defect["screen"]) == ("misfit", 2)
        return defect["offset_mm"]


def swatches(job):
    return np.array([list(bytes.fromhex(swatch[1:])) for swatch in job.swatches])


def stored(folder):
    with np.load(folder / "a.job") as job:
        return {name: np.asarray(job[name]).tobytes() for name in job}


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    """A half-drop design without overprints, which every form can hold."""
    folder, design = tmp_path_factory.mktemp("flat"), make_design("half_drop", 2, 3, 160, 2)
    rows, half = design.covers.shape[1], design.covers.shape[2] // 4 * 2
    left = np.vstack([np.full((1, rows, half), 127), design.covers[..., :half]]).argmax(0)
    labels = np.hstack([left, np.roll(left, rows // 2, 0)])
    covers = np.uint8([255 * (labels == screen) for screen in (1, 2, 3)])
    mill = Mill(folder, replace(design, covers=covers))
    mill.films = [cover.repeat(2, 0).repeat(2, 1) > 0 for cover in covers]
    mill.clean, mill.stored = mill.job(folder, save_films(folder, save_plain, ".png", mill.films)), stored(folder)
    return mill


def test_the_clean_form_finds_the_misfit(flat):
    assert flat.misfit_mm(flat.clean) == pytest.approx(MISFIT_MM, abs=0.12)


@pytest.mark.parametrize("form", EXACT)
def test_a_form_that_loses_nothing_gives_the_very_same_job(flat, tmp_path, form):
    flat.job(tmp_path, EXACT[form](tmp_path, flat.films))
    assert [name for name, data in stored(tmp_path).items() if data != flat.stored[name]] == []


@pytest.mark.parametrize("form", NEAR)
def test_a_form_that_moves_edges_a_little_gives_the_same_verdict(flat, tmp_path, form):
    flat.assert_alike(flat.job(tmp_path, NEAR[form](tmp_path, flat.films)), flat.clean)


@pytest.mark.parametrize("negatives", [[0], [1], [2], [0, 2], [0, 1, 2]], ids=str)
def test_an_undeclared_negative_is_named(flat, tmp_path, negatives):
    films = [~film if index in negatives else film for index, film in enumerate(flat.films)]
    done = flat.teach(tmp_path, save_films(tmp_path, save_plain, films=films))
    assert done.exit_code == 1 and "negative = true" in done.output
    assert [index for index, name in enumerate(NAMES) if name in done.output] == negatives


def test_halftones_give_the_job_of_their_grey_films(tmp_path):
    design = make_design("tonal", 2, 3, 160, 2)
    mill, screens = Mill(tmp_path, design), "".join(f'[[screen]]\nfile = "{name}.tif"\n' for name in NAMES)
    for name, cover in zip(NAMES, design.covers, strict=True):
        PIL.Image.fromarray(~cover).save(tmp_path / f"{name}.tif", dpi=(127, 127))
    clean = mill.job(tmp_path, screens)
    # Round dots at 45 degrees and 55 lines an inch, engraved at 508 dpi.
    y, x = np.indices(4 * np.array(design.covers.shape[1:])) * (2 * np.pi * 55 / 508 / np.sqrt(2))
    dots = np.cos(x + y) + np.cos(x - y)
    thresholds = 255 * (dots.ravel().argsort().argsort().reshape(dots.shape) + 0.5) / dots.size
    for name, cover in zip(NAMES, design.covers, strict=True):
        film = PIL.Image.fromarray(cv2.resize(cover, None, fx=4, fy=4) < thresholds)
        film.save(tmp_path / f"{name}.tif", dpi=(508, 508), compression="group4")
    mill.assert_alike(mill.job(tmp_path, screens), clean)
