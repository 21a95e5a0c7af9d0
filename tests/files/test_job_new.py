"""`strikeoff job new` writes a job file that loads what is in the folder."""

import json

import numpy as np
import PIL.Image
from click.testing import CliRunner

from films import NAMES, grey, openings, save_films, save_plain, save_psd
from strikeoff_edge.files.jobfile import read_job_file
from strikeoff_edge.files.separations import load_separations
from strikeoff_host.cli import main


def job_new(folder, *options):
    return CliRunner().invoke(main, ["job", "new", str(folder), *options], catch_exceptions=False)


def assert_loads(folder, names=NAMES):
    separations = load_separations(read_job_file(folder / "job.toml"), 0.01)
    assert separations.names == names
    assert np.array_equal(separations.covers, 255 * np.array(openings()))


def test_folder_of_films_with_clutter(tmp_path):
    save_films(tmp_path, lambda image, path: image.save(path, dpi=(50.8, 50.8)))
    (tmp_path / "Thumbs.db").touch()
    (tmp_path / "._01 navy.tif").touch()
    PIL.Image.fromarray(np.dstack([grey(opening) for opening in openings()])).save(tmp_path / "preview.jpg")
    result = job_new(tmp_path, "--name", 'The "big" one\\')
    assert "2 around a 640 mm screen" in result.output
    assert "Left out preview.jpg" in result.output
    assert read_job_file(tmp_path / "job.toml").name == 'The "big" one\\'
    assert_loads(tmp_path)


def test_photoshop_file(tmp_path):
    save_psd(tmp_path / "all.psd", 7, [grey(opening) for opening in openings()], [(name, 2) for name in NAMES])
    report = json.loads(job_new(tmp_path, "--circumference", "640", "--json").output)
    assert report["screens"][1] == {"name": "rosé", "file": "all.psd", "channel": "rosé"}
    assert_loads(tmp_path)


def test_a_process_plate_beside_spot_channels_is_not_dropped_in_silence(tmp_path):
    planes = [grey(opening) for opening in openings()]
    blank = np.full_like(planes[0], 255)
    save_psd(tmp_path / "all.psd", 4, [blank, planes[0], blank, blank, *planes], [(name, 2) for name in NAMES])
    assert "Left out Magenta of all.psd, as a preview" in job_new(tmp_path, "--circumference", "640").output
    assert_loads(tmp_path)


def test_indexed_image_without_dpi(tmp_path):
    image = PIL.Image.fromarray(sum(number * opening for number, opening in enumerate(openings(), 1)).astype(np.uint8))
    image.putpalette([255, 255, 255, 200, 0, 0, 0, 200, 0, 0, 0, 200])
    image.save(tmp_path / "flat.png")
    assert "--dpi" in job_new(tmp_path).output
    assert "give --circumference" in job_new(tmp_path, "--dpi", "254").output
    assert not (tmp_path / "job.toml").exists()
    job_new(tmp_path, "--dpi", "254", "--circumference", "640")
    assert_loads(tmp_path, ["#c80000", "#00c800", "#0000c8"])


def test_an_edited_job_file_is_kept(tmp_path):
    save_films(tmp_path, save_plain)
    (tmp_path / "job.toml").write_text("mine")
    assert job_new(tmp_path, "--circumference", "640").exit_code == 1
    assert (tmp_path / "job.toml").read_text() == "mine"
    assert job_new(tmp_path, "--circumference", "640", "--force").exit_code == 0
    assert_loads(tmp_path)


def test_empty_folder(tmp_path):
    result = job_new(tmp_path)
    assert result.exit_code == 1
    assert "no separations in this folder" in result.output
