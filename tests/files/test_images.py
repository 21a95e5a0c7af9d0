"""Frames and scans in every common form give the same upright sRGB pixels."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import PIL.Image
import PIL.ImageCms
import PIL.ImageOps
import pytest
import pyvips

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import decode, list_frames, open_pages, read_image
from strikeoff_edge.sources.folder import read_frames

_y, _x = np.mgrid[:900, :500]
PIXELS = np.dstack([60 + _x // 4, 70 + _y // 8, 190 - (_x + _y) // 12]).astype(np.uint8)
PICTURE = PIL.Image.fromarray(PIXELS)


def error(pixels, expected=PIXELS):
    assert pixels.dtype == np.uint8
    assert pixels.shape == expected.shape
    return np.abs(pixels.astype(int) - expected).mean()


@pytest.mark.parametrize(
    ("name", "mode", "levels"),
    [
        *((name, "RGB", 0) for name in ("a.png", "A.TIF", "a.bmp", "a.ppm", "a [1].png", "é 空.png", "\udce9.png")),
        *((name, "RGBA", 0) for name in ("a.png", "a.tif", "a.bmp")),
        *((name, "L", 0) for name in ("a.png", "a.tif", "a.bmp")),
        ("a.JPG", "RGB", 1),
        ("a.jpeg", "L", 1),
        ("a.tif", "CMYK", 0),
        ("a.jpg", "CMYK", 1),
        ("a.png", "LA", 0),
        ("a.png", "P", 0),
        ("a.gif", "P", 0),
        ("a.tif", "LAB", 0),
    ],
)
def test_forms(tmp_path, name, mode, levels):
    PICTURE.convert(mode).save(tmp_path / name, **({"quality": 95} if "j" in name.lower() else {}))
    assert error(read_image(tmp_path / name).pixels, np.asarray(PICTURE.convert(mode).convert("RGB"))) <= levels


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_16_bits(tmp_path, name):
    pyvips.Image.new_from_array(PIXELS * np.uint16(257), interpretation="rgb16").write_to_file(tmp_path / name)
    assert error(read_image(tmp_path / name).pixels) == 0


@pytest.mark.parametrize("options", [{"compression": "lzma"}, {"compression": "tiff_lzw"}, {"big_tiff": True}], ids=str)
def test_kinds_of_tiff(tmp_path, options):
    PICTURE.rotate(90, expand=True).save(tmp_path / "a.tif", dpi=(600, 300), tiffinfo={274: 6}, **options)
    image = read_image(tmp_path / "a.tif")
    assert (error(image.pixels), image.dpi) == (0, (300, 600))


def test_bmp_with_padded_rows(tmp_path):
    PICTURE.crop((0, 0, 37, 20)).save(tmp_path / "a.bmp")
    assert error(read_image(tmp_path / "a.bmp").pixels, PIXELS[:20, :37]) == 0


def test_bmp_cut_off_after_its_header(tmp_path):
    PICTURE.save(path := tmp_path / "a.bmp")
    path.write_bytes(path.read_bytes()[:54])
    with pytest.raises(InputError, match="cut short"):
        read_image(path)


QUIRKS = {
    "bytes after the end": lambda data: data + bytes(500),
    "padding before the end": lambda data: data[:-2] + bytes(40) + data[-2:],
    "a gap in the header": lambda data: data[:20] + b"ab" * 9 + data[20:],
    "an unknown version": lambda data: data[:11] + b"\2" + data[12:],
    "unreadable exif": lambda data: data[:20] + b"\xff\xe1\0\x0cExif\0\0junk" + data[20:],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_camera_s_quirks_are_no_damage_and_hide_none(tmp_path, quirk):
    PICTURE.save(path := tmp_path / "a.jpg")
    clean, data = read_image(path).pixels, QUIRKS[quirk](path.read_bytes())
    path.write_bytes(data)
    assert error(read_image(path).pixels, clean) == 0
    path.write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match="cut short"):
        read_image(path)


def test_transparency_shows_white(tmp_path):
    PIL.Image.new("RGBA", (4, 4), (0, 100, 255, 51)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").pixels[0, 0].tolist() == [204, 224, 255]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.tif", "a.png"])
def test_exif_rotation(tmp_path, name, orientation):
    exif = PIL.Image.Exif()
    exif[274] = orientation
    PICTURE.resize((50, 90)).save(tmp_path / name, exif=exif, dpi=(300, 600))
    image = read_image(tmp_path / name)
    with (tmp_path / name).open("rb") as file:
        assert error(image.pixels, np.asarray(PIL.ImageOps.exif_transpose(PIL.Image.open(file)))) < 0.5
    assert image.dpi == ((300, 600) if orientation < 5 else (600, 300))


@pytest.mark.parametrize(
    ("profile", "name", "levels"), [("p3", "a.png", 0.6), ("p3", "a.jpg", 1.5), ("cmyk", "a.tif", 6)]
)
def test_embedded_profile_is_applied(tmp_path, profile, name, levels):
    converted = pyvips.Image.new_from_array(PIXELS, interpretation="srgb").icc_transform(profile, input_profile="srgb")
    converted.write_to_file(tmp_path / name)
    assert error(converted.numpy()[..., :3]) > 2 * levels
    assert error(read_image(tmp_path / name).pixels) < levels


def test_srgb_profile_changes_nothing(tmp_path):
    PICTURE.save(
        tmp_path / "a.png", icc_profile=PIL.ImageCms.ImageCmsProfile(PIL.ImageCms.createProfile("sRGB")).tobytes()
    )
    assert error(read_image(tmp_path / "a.png").pixels) == 0


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.jpg", "a.bmp"])
def test_dpi_is_exact_or_absent(tmp_path, name):
    PICTURE.resize((8, 8)).save(tmp_path / name)
    assert read_image(tmp_path / name).dpi is None
    PICTURE.resize((8, 8)).save(tmp_path / name, dpi=(360, 600))
    assert read_image(tmp_path / name).dpi == (360, 600)


def test_a_bare_ratio_of_sides_is_no_dpi(tmp_path):
    PICTURE.resize((8, 8)).save(path := tmp_path / "a.png")
    data, chunk = path.read_bytes(), b"pHYs" + struct.pack(">IIB", 1, 1, 0)
    path.write_bytes(data[:33] + struct.pack(">I13sI", 9, chunk, zlib.crc32(chunk)) + data[33:])
    assert read_image(path).dpi is None


@pytest.mark.parametrize("name", ["scan.PDF", "scan.tif"])
def test_pages_of_a_scan_keep_their_pixels_and_dpi(tmp_path, name):
    PICTURE.save(tmp_path / name, save_all=True, append_images=[PICTURE.rotate(90, expand=True)], dpi=(600, 600))
    first, second = map(decode, open_pages(tmp_path / name))
    assert first.dpi == second.dpi == (600, 600)
    assert max(error(first.pixels), error(second.pixels, np.rot90(PIXELS))) < 1.5
    assert np.array_equal(read_image(tmp_path / name).pixels, first.pixels)


def test_pdf_scan_is_not_resampled(tmp_path):
    dots = np.random.default_rng(0).random((701, 503)) < 0.5
    PIL.Image.fromarray(dots).save(tmp_path / "scan.pdf", dpi=(300, 300))
    assert np.array_equal(read_image(tmp_path / "scan.pdf").pixels[..., 0], 255 * dots)


@pytest.mark.parametrize(("name", "unused"), [("a.png", "PIL"), ("a.jpg", "pyvips"), ("a.bmp", "pyvips")])
def test_an_ordinary_photo_loads_one_library(tmp_path, name, unused):
    PICTURE.resize((8, 8)).save(tmp_path / name)
    code = f"import sys, strikeoff_edge.files.images as images; images.read_image('{name}'); print(*sys.modules)"
    assert unused not in subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()


def test_frames_come_in_natural_order_without_clutter(tmp_path):
    names = ["frame_1.jpg", "Frame_2.PNG", "frame_009.tif", "frame_10.png"]
    for name in [*names, "Thumbs.db", "._frame_1.jpg", ".DS_Store", "notes.txt", "meadow.job.png"]:
        (tmp_path / name).touch()
    (tmp_path / "old.png").mkdir()
    assert [path.name for path in list_frames(tmp_path)] == names


def test_folders_that_hold_no_run(tmp_path):
    with pytest.raises(InputError, match="no frames"):
        list_frames(tmp_path)
    with pytest.raises(InputError, match="lost: No such file"):
        list_frames(tmp_path / "lost")
    for name in ("1.png", "1.jpg"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="the same frame"):
        list_frames(tmp_path)


def test_a_broken_frame_keeps_its_place(tmp_path, capfd):
    for number in range(12):
        PIL.Image.new("RGB", (64, 64), (number, 0, 0)).save(tmp_path / f"{number}.png")
    (tmp_path / "5.png").write_bytes((tmp_path / "5.png").read_bytes()[:70])
    frames = list(read_frames(list_frames(tmp_path)))
    assert "5.png: damaged" in str(frames.pop(5))
    assert [frame[0, 0, 0] for frame in frames] == [0, 1, 2, 3, 4, 6, 7, 8, 9, 10, 11]
    assert capfd.readouterr().err == ""


def test_a_stack_of_frames_is_not_taken_for_its_first(tmp_path):
    PICTURE.save(tmp_path / "run.tif", save_all=True, append_images=[PICTURE])
    assert "run.tif: holds 2 pages" in str(*read_frames([tmp_path / "run.tif"]))


def test_only_a_few_frames_are_read_ahead(tmp_path):
    PIL.Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    paths = iter([tmp_path / "a.png"] * 100)
    next(read_frames(paths))
    assert len(list(paths)) > 90
