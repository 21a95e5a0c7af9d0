"""How the readers size, order, name and average separations. `test_taught_forms` takes each form on to a job."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pytest

from films import DPI, NAMES, grey, load, openings, save_channels_tiff, save_films, save_plain, save_psd
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.averaging import AreaAverage

CLEAN = np.stack([255 * opening.reshape(160, 4, 120, 4).mean((1, 3)) for opening in openings()])
INKS = [(20, 30, 90), (230, 120, 150), (40, 60, 150)]
REAL = Path(__file__).parents[3] / "shared/real/formats/psd-tools"


def assert_clean(separations, levels=0.6):
    assert (separations.width_mm, separations.height_mm) == pytest.approx((48, 64), abs=0.05)
    assert np.abs(separations.covers - CLEAN).max() <= levels


@pytest.mark.parametrize("dpi", [(300, 300), (360, 720), (508, 254)])
def test_other_resolutions_and_repeats_of_no_whole_pixels(tmp_path, dpi):
    films = openings(round(64 / 25.4 * dpi[1]), round(48 / 25.4 * dpi[0]))
    separations = load(tmp_path, save_films(tmp_path, lambda image, path: image.save(path, dpi=dpi), ".png", films))
    assert separations.height_mm == 64
    assert_clean(separations, levels=50)
    assert np.abs(separations.covers - CLEAN).mean() < 0.3


def test_screens_may_differ_in_resolution(tmp_path):
    def save(image, path):
        scale = int(path.name[:2])
        image.resize((480 * scale, 640 * scale), PIL.Image.Resampling.NEAREST).save(path, dpi=(254 * scale,) * 2)

    assert_clean(load(tmp_path, save_films(tmp_path, save)))


def test_orientation_tag_turns_the_film_and_its_dpi(tmp_path):
    def save(image, path):
        image.resize((960, 640), 0).rotate(90, expand=True).save(path, dpi=(254, 508), tiffinfo={274: 6})

    assert_clean(load(tmp_path, save_films(tmp_path, save)))


def test_halftone_gives_the_tones_of_the_grey_film(tmp_path):
    ramp = PIL.Image.fromarray(np.tile(np.linspace(0, 255, 960).astype(np.uint8), (1280, 1)))
    ramp.save(tmp_path / "grey.tif", dpi=(508, 508))
    ramp.convert("1").save(tmp_path / "dots.tif", dpi=(508, 508), compression="group4")
    tones, dots = load(tmp_path, '[[screen]]\nfile = "grey.tif"\n[[screen]]\nfile = "dots.tif"').covers
    assert np.abs(tones.astype(int) - dots).mean() < 3


def test_dpi_from_the_job_file(tmp_path):
    screens = save_films(tmp_path, lambda image, path: image.save(path), ".png")
    with pytest.raises(InputError, match=r"01 navy\.png.*dpi = 254"):
        load(tmp_path, screens)
    assert_clean(load(tmp_path, screens, "dpi = 254"))


def test_negative_for_the_job_or_one_screen(tmp_path):
    def save(image, path):
        save_plain(image if "navy" in path.name else PIL.ImageOps.invert(image), path)

    screens = save_films(tmp_path, save)
    assert_clean(load(tmp_path, screens.replace('name = "navy"', "negative = false"), "negative = true"))


def entries(file, keys=("", "", "")):
    return "".join(
        f'[[screen]]\nname = "{name}"\nfile = "{file}"\n{key}\n' for name, key in zip(NAMES, keys, strict=True)
    )


def test_multi_page_tiff(tmp_path):
    first, *others = (PIL.Image.fromarray(~opening) for opening in openings())
    first.save(tmp_path / "all.tif", save_all=True, append_images=others, dpi=DPI, compression="group4")
    assert_clean(load(tmp_path, '[[screen]]\nfile = "all.tif"'))
    assert_clean(load(tmp_path, entries("all.tif")))
    reversed_order = load(tmp_path, entries("all.tif", ["page = 3", "page = 2", "page = 1"]))
    assert np.abs(reversed_order.covers[::-1] - CLEAN).max() <= 0.6


@pytest.mark.parametrize(("mode", "own"), [(7, 0), (1, 1), (3, 3), (4, 4)], ids=["multichannel", "grey", "rgb", "cmyk"])
@pytest.mark.parametrize(
    ("packed", "version", "depth"), [(True, 1, np.uint8), (False, 1, np.uint16), (True, 2, np.uint8)]
)
def test_photoshop_spot_channels(tmp_path, mode, own, packed, version, depth):
    blank = np.zeros((640, 480), bool)
    planes = [(~opening * np.iinfo(depth).max).astype(depth) for opening in [blank] * own + openings() + [~blank]]
    save_psd(tmp_path / "all.psd", mode, planes, [*((name, 2) for name in NAMES), ("Alpha 1", 0)], packed, version)
    separations = load(tmp_path, '[[screen]]\nfile = "all.psd"')
    assert separations.names == NAMES
    assert_clean(separations)


def test_photoshop_channels_are_matched_by_name(tmp_path):
    save_psd(
        tmp_path / "all.psd",
        7,
        [grey(opening) for opening in openings()[::-1]],
        [(name.upper(), 2) for name in NAMES[::-1]],
    )
    assert_clean(load(tmp_path, entries("all.psd")))
    assert_clean(load(tmp_path, entries("all.psd", ["channel = 3", 'channel = "Rosé"', "channel = 1"])))
    with pytest.raises(InputError, match=r"no channel is called 'teal'.*NAVY"):
        load(tmp_path, '[[screen]]\nfile = "all.psd"\nchannel = "teal"')


@pytest.mark.parametrize(("space", "own"), [("b-w", 1), ("srgb", 3), ("cmyk", 4)])
def test_tiff_spot_channels_are_named_and_a_selection_is_left_out(tmp_path, space, own):
    preview = [grey(openings()[0])] * own
    planes = preview + [grey(opening) for opening in openings()] + [preview[0]]
    save_channels_tiff(tmp_path / "all.tif", space, planes, [*((name, 2) for name in NAMES), ("Alpha 1", 0)])
    separations = load(tmp_path, '[[screen]]\nfile = "all.tif"')
    assert separations.names == NAMES
    assert_clean(separations)
    assert_clean(load(tmp_path, entries("all.tif", [f"channel = {own + 1}", 'channel = "ROSÉ"', 'channel = "空"'])))


def test_a_selection_saved_in_a_tiff_is_no_transparency(tmp_path):
    def save(image, path):
        save_channels_tiff(path, "b-w", [np.asarray(image), grey(openings()[0])], [("Alpha 1", 0)])

    assert_clean(load(tmp_path, save_films(tmp_path, save)))


def test_photoshop_transparency_shows_white(tmp_path):
    def save(image, path):
        save_psd(path, 1, [np.zeros((640, 480), np.uint8), ~np.asarray(image)], [("Transparency", 0)])

    assert_clean(load(tmp_path, save_films(tmp_path, save, ".psd")))


def test_process_plates_by_name_or_without_the_blank_one(tmp_path):
    plates = [grey(opening) for opening in (*openings(), np.zeros((640, 480), bool))]
    PIL.Image.merge("CMYK", [PIL.Image.fromarray(~plate) for plate in plates]).save(tmp_path / "all.tif", dpi=DPI)
    assert_clean(load(tmp_path, entries("all.tif", [f'channel = "{ink}"' for ink in ("cyan", "magenta", "yellow")])))
    save_psd(tmp_path / "all.psd", 4, plates)
    assert load(tmp_path, '[[screen]]\nfile = "all.psd"').names == ["Cyan", "Magenta", "Yellow"]


@pytest.mark.skipif(not REAL.exists(), reason="needs the sample files of psd-tools")
def test_spot_channels_saved_by_photoshop_match_the_library(tmp_path):
    from psd_tools.psd import PSD

    with (REAL / "cmyk-spot.psd").open("rb") as file:
        document = PSD.read(file)
    planes = document.image_data.get_data(document.header)[4:]
    separations = load(
        tmp_path, f"[[screen]]\nfile = '{REAL}/cmyk-spot.psd'", "dpi = 254\nhalf_drop = false", 0.01, 63.7
    )
    assert separations.names == ["blue", "fluorescent pink", "yellow"]
    assert (255 - separations.covers).tobytes() == b"".join(planes)


@pytest.mark.parametrize(("suffix", "mode"), [(".png", "P"), (".tif", "P"), (".bmp", "P"), (".png", "RGB")])
def test_one_indexed_image(tmp_path, suffix, mode):
    image = PIL.Image.fromarray(sum(number * opening for number, opening in enumerate(openings(), 1)).astype(np.uint8))
    image.putpalette([255, 255, 255, *np.ravel(INKS).tolist(), 1, 2, 3])
    image.convert(mode).save(tmp_path / f"flat{suffix}", dpi=DPI)
    assert_clean(load(tmp_path, entries(f"flat{suffix}", [f'colour = "#{bytes(ink).hex()}"' for ink in INKS])))
    found = load(tmp_path, f'[[screen]]\nfile = "flat{suffix}"')
    order = [0, 1, 2] if mode == "P" else [0, 2, 1]
    assert found.names == [f"#{bytes(INKS[index]).hex()}" for index in order]
    assert np.abs(found.covers - CLEAN[order]).max() <= 0.6


@pytest.mark.parametrize("top", ["half_drop = true", ""])
def test_half_drop_is_unfolded(tmp_path, top):
    straight = [np.roll(np.hstack([opening, np.roll(opening, 320, 0)]), 148, 1) for opening in openings()]
    expected = load(tmp_path, save_films(tmp_path, save_plain, films=straight))
    unfolded = load(tmp_path, save_films(tmp_path, save_plain, films=[film[:, :480] for film in straight]), top)
    assert (expected.half_drop, unfolded.half_drop, unfolded.width_mm) == (False, True, pytest.approx(96))
    assert np.array_equal(unfolded.covers, expected.covers)


def test_films_are_never_enlarged(tmp_path):
    assert np.array_equal(
        load(tmp_path, save_films(tmp_path, save_plain), mm_per_pixel=0.05).covers, 255 * np.array(openings())
    )


@pytest.mark.parametrize("seed", range(20))
def test_averaging_in_bands_equals_averaging_whole(seed):
    rng = np.random.default_rng(seed)
    source = rng.integers(0, 256, rng.integers(1, 700, 2), np.uint8)
    out = np.zeros([rng.integers(1, size + 1) for size in source.shape], np.uint8)
    average = AreaAverage(len(source), out)
    for band in np.array_split(source, rng.integers(1, len(source) + 1)):
        average.add(band)
    assert (
        np.abs(out - cv2.resize(source.astype(np.float32), out.shape[::-1], interpolation=cv2.INTER_AREA)).max() < 0.7
    )
