"""Separations that cannot be used get one line with the cause."""

import numpy as np
import PIL.Image
import pytest

from films import DPI, grey, load, openings, save_films, save_plain, save_psd
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import read_image

ONE = '[[screen]]\nfile = "01 navy.tif"\n'


@pytest.mark.parametrize(
    ("screens", "options", "cause"),
    [
        ('[[screen]]\nfile = "lost.tif"', {}, r"lost\.tif: No such file"),
        ('[[screen]]\nfile = "job.toml"', {}, "not a picture"),
        ('[[screen]]\nfile = "."', {}, "Is a directory"),
        (ONE, {"circumference_mm": 150}, r"64\.0 mm does not go a whole number of times into circumference_mm = 150"),
        (ONE, {"circumference_mm": 144}, "turn the files"),
        (ONE, {"circumference_mm": 25}, "does not go a whole number"),
        (ONE + ONE + "dpi = 300", {}, "every separation must show the same repeat"),
        (ONE + "page = 2", {}, "no page or channel 2"),
        (ONE + 'colour = "#123456"', {}, "no pixel has the colour #123456"),
        (ONE, {"top": "stations = [1, 2]"}, "2 stations for 1 screens"),
        (ONE * 25, {}, "25 screens is over the limit of 24"),
    ],
)
def test_job_that_does_not_fit_its_files(tmp_path, screens, options, cause):
    save_films(tmp_path, save_plain)
    with pytest.raises(InputError, match=cause):
        load(tmp_path, screens, **options)


def test_blank_film(tmp_path):
    save_plain(PIL.Image.new("L", (480, 640), 255), tmp_path / "01 navy.tif")
    with pytest.raises(InputError, match="nothing prints on screen 'navy'"):
        load(tmp_path, ONE)


def test_photoshop_file_saved_with_layers_only(tmp_path):
    save_psd(tmp_path / "a.psd", 1, [grey(openings()[0])], flattened=False)
    with pytest.raises(InputError, match="Maximize Compatibility"):
        load(tmp_path, '[[screen]]\nfile = "a.psd"')


def test_photograph_is_no_separation(tmp_path):
    save_plain(
        PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (640, 480, 3), np.uint8)),
        tmp_path / "01 navy.tif",
    )
    with pytest.raises(InputError, match="in several colours"):
        load(tmp_path, ONE)


def test_placeholder_dpi_is_not_believed(tmp_path):
    """At 72 dpi, five repeats drawn at 360 would pass for one."""
    save_films(tmp_path, lambda image, path: image.save(path, dpi=(72, 72)))
    with pytest.raises(InputError, match="no dpi"):
        load(tmp_path, ONE, circumference_mm=225.8)


def test_damage_inside_group_4_data(tmp_path):
    save_films(tmp_path, lambda image, path: image.convert("1").save(path, dpi=DPI, compression="group4"))
    data = bytearray((tmp_path / "01 navy.tif").read_bytes())
    data[60:160] = range(100)
    (tmp_path / "01 navy.tif").write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path, ONE)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".bmp", ".jpg", ".gif", ".psd", ".pdf"])
def test_broken_files_never_crash_and_cut_ones_never_pass(tmp_path, suffix):
    path, film, rng = tmp_path / f"film{suffix}", grey(openings(64, 48)[2]), np.random.default_rng(1)
    if suffix == ".psd":
        save_psd(path, 7, [film], [("navy", 2)])
    else:
        save_plain(PIL.Image.fromarray(film), path)
    whole = path.read_bytes()

    def outcome(data):
        path.write_bytes(data)
        try:
            read_image(path) if suffix == ".pdf" else load(tmp_path, f'[[screen]]\nfile = "{path.name}"', "dpi = 25.4")
        except InputError as error:
            return str(error)
        return "read"

    assert outcome(whole) == "read"
    for share in (0, 0.01, 0.1, 0.5, 0.7):
        assert outcome(whole[: int(share * len(whole))]).startswith(str(path))
    for _ in range(40):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(0, min(len(data), 200), 3)] = rng.integers(0, 256, 3)
        assert "\n" not in outcome(data.tobytes())
