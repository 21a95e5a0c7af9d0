"""Separations that cannot be used get one line with the cause, and those past a limit get it quickly."""

import struct
import subprocess
import sys
import zlib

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


def write_png_header(path, side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND"))


def run_capped(code):
    """What the code prints with 10 s of processor time and 700 MB of data."""
    caps = f"from resource import *; setrlimit(RLIMIT_DATA, {(700 << 20,) * 2}); setrlimit(RLIMIT_CPU, (10, 10))\n"
    threads = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    done = subprocess.run([sys.executable, "-c", caps + code], capture_output=True, text=True, env=threads, timeout=120)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("side", "dpi", "cause"), [(60_000, 2381, "over the limit of 3,000 million"), (50_000, 50, "--circumference")]
)
def test_oversized_film_is_refused_from_its_header(tmp_path, side, dpi, cause):
    write_png_header(tmp_path / "huge.png", side)
    said = run_capped(f"from strikeoff_host.cli import main; main(['job', 'new', '{tmp_path}', '--dpi', '{dpi}'])")
    assert cause in said
    assert len(said.splitlines()) == 1


def test_oversized_scan_is_refused_from_its_header(tmp_path):
    write_png_header(tmp_path / "huge.png", 18_000)
    said = run_capped(f"from strikeoff_edge.files.images import read_image; read_image('{tmp_path}/huge.png')")
    assert "InputError" in said
    assert "over the limit of 300 million" in said


def test_covers_too_large_to_hold_are_refused(tmp_path):
    write_png_header(tmp_path / "huge.png", 50_000)
    with pytest.raises(InputError, match=r"2\.5 GB, over the limit of 2 GB"):
        load(tmp_path, '[[screen]]\nfile = "huge.png"', "dpi = 1270", 0.02, 1000)
