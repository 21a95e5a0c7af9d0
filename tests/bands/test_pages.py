from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from bands.scans import TONERS, Flaw, roller, scan
from strikeoff_edge.bands.page import measure_page
from strikeoff_edge.bands.report import judge_pages
from strikeoff_edge.bands.visibility import load_visibility
from strikeoff_edge.colour import to_lab
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.raster import Raster


def measure(pixels, dpi=(120, 120), direction="down"):
    raster = Raster(Path("scan"), pixels.shape[1], len(pixels), dpi, lambda: iter(np.array_split(pixels, 7)))
    return measure_page(raster, None, direction, load_visibility())


def report(pixels, method="auto", **options):
    return judge_pages([measure(pixels, **options)], method)[0].report


def places(found):
    return [band["position_mm"] for band in found["bands"] if not band["synthetic"]]


def test_a_band_is_measured_in_its_own_units():
    pixels = np.full((2000, 1000, 3), 150, np.uint8)
    pixels[800:820], pixels[820:830] = 140, 158
    dark, light = report(pixels, dpi=(254, 254))["bands"]
    height = to_lab([150] * 3)[0] - to_lab([140] * 3)[0]
    assert (dark["polarity"], light["polarity"]) == ("dark", "light")
    assert (dark["position_mm"], light["position_mm"]) == pytest.approx((81, 82.5), abs=0.1)
    assert (dark["delta_e"], dark["width_mm"], dark["area"]) == pytest.approx((height, 2, 2 * height), rel=0.08)
    assert dark["sharpness_mm"] < 0.25


@pytest.mark.parametrize("toner", TONERS)
def test_each_toner_is_named_and_its_bands_found(toner):
    flaws = [*roller(34, missing=[3]), Flaw(70, -0.07, 2), Flaw(240, 0.08, 0.6)]
    found = report(scan(flaws, toner, skew_deg=0.4))
    assert (found["colour"], found["interval_mm"]) == (toner, pytest.approx(34, abs=0.05))
    assert places(found) == pytest.approx(sorted(flaw.position_mm for flaw in flaws), abs=0.2)
    assert [round(band["position_mm"]) for band in found["bands"] if band["synthetic"]] == [127]
    assert [round(band["position_mm"]) for band in found["bands"] if band.get("polarity") == "light"] == [70]
    assert (found["statistics"]["periodic"]["count"], found["statistics"]["aperiodic"]["count"]) == (7, 2)
    assert found["repeats"][0]["side"] is None


@pytest.mark.parametrize("method", ["synthetic", "cost", "histogram"])
def test_the_published_methods_take_the_stronger_polarity(method):
    flaws = roller(34, depth=-0.08) + roller(20, first_mm=17, depth=0.05)
    assert report(scan(flaws), method)["interval_mm"] == pytest.approx(34, abs=0.1)


@pytest.mark.parametrize(("skew_deg", "lid"), [(0, None), (-2.5, 0.02), (1.2, 0.45), (0.3, 1.0)])
def test_margins_fiducials_and_bar_codes_are_no_bands(skew_deg, lid):
    found = report(scan(skew_deg=skew_deg, lid=lid))
    assert (found["bands"], found["interval_mm"], found["message"]) == ([], None, "No bands.")
    assert found["skew_deg"] == pytest.approx(skew_deg, abs=0.06)


def test_skew_is_taken_from_the_bands_when_the_margins_are_cropped():
    found = report(scan(roller(34), skew_deg=1.5, furniture=False)[80:-80, 80:-80])
    assert (found["skew_deg"], found["interval_mm"]) == pytest.approx((1.5, 34), abs=0.08)


@pytest.mark.parametrize("screen", [(106, 0), (141, 45), (120, 15)])
def test_a_halftone_screen_makes_no_bands(screen):
    pixels = scan([Flaw(30), Flaw(55)], dpi=600, screen=screen, size_mm=(70, 80), furniture=False)
    assert places(report(pixels, dpi=(600, 600))) == pytest.approx([30, 55], abs=0.2)


@pytest.mark.parametrize(("side", "depth"), [("left", 0.08), ("right", -0.45)])
def test_bands_on_one_side_point_to_a_bearing(side, depth):
    found = report(scan(roller(41, side=side, depth=depth), furniture=False))
    assert found["interval_mm"] == pytest.approx(41, abs=0.1)
    assert all(side in band["regions"] and len(band["regions"]) < 3 for band in found["bands"])
    assert f"keep to the {side}: check the bearing" in found["message"]


def test_very_strong_bands_neither_hide_weak_ones_nor_pass_for_margins():
    flaws = [Flaw(40, -0.6, 3), Flaw(200, 0.6, 4), *roller(50, depth=0.03)]
    assert places(report(scan(flaws, skew_deg=1.7))) == pytest.approx(
        sorted(flaw.position_mm for flaw in flaws), abs=0.3
    )


def test_two_rollers_show_on_one_page():
    found = report(scan(roller(34) + roller(47, first_mm=35, width_mm=2)))
    assert sorted(repeat["interval_mm"] for repeat in found["repeats"]) == pytest.approx([34, 47], abs=0.1)


def test_a_flaw_that_prints_light_beside_dark_is_one_repeat():
    (repeat,) = report(scan(roller(38) + roller(38, first_mm=26.5, depth=-0.06)))["repeats"]
    assert (repeat["polarity"], repeat["bands"]) == ("both", 14)


def test_a_page_fed_sideways_with_unequal_dpi_reads_the_same():
    pixels = scan(roller(34, side="left", depth=0.1), dpi=(100, 150))
    assert report(np.rot90(pixels).copy(), dpi=(150, 100), direction="across") == report(pixels, dpi=(100, 150))


def test_a_sideways_page_read_as_upright_says_so():
    found = report(np.rot90(scan(roller(34), skew_deg=0.3)))
    assert found["interval_mm"] is None
    assert "change the direction" in found["message"]


def test_pages_pool_by_colour():
    cyan = [measure(scan(roller(150, first_mm), "cyan")) for first_mm in (20, 65, 100)]
    assert judge_pages(cyan[:1])[0].report["message"] == "Two bands: a repeat needs at least three."
    reports = [analysis.report for analysis in judge_pages([*cyan, measure(scan(toner="magenta"))])]
    assert [found["interval_mm"] for found in reports] == [pytest.approx(150, abs=0.1)] * 3 + [None]
    assert "in cyan only" in reports[0]["message"]


def lettered(paper, every_px):
    image = Image.new("RGB", (992, 1403), paper)
    for top in range(60, 1340, every_px):
        line = "The quick brown fox jumps over the lazy dog. " * 3
        ImageDraw.Draw(image).text((40, top), line, "black", ImageFont.load_default(17))
    return np.asarray(image)


def test_lines_of_text_on_a_tone_are_masked():
    assert report(lettered((170, 170, 170), 200))["bands"] == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: lettered("white", 22),
        lambda: lettered((170, 200, 230), 22),
        lambda: np.full((1403, 992, 3), 250, np.uint8),
        lambda: np.broadcast_to(np.linspace(0, 255, 1403).astype(np.uint8)[:, None, None], (1403, 992, 3)),
        lambda: np.broadcast_to(
            (np.arange(1403) % 100 // 55 * 120 + 40).astype(np.uint8)[:, None, None], (1403, 992, 3)
        ),
        lambda: np.random.default_rng(0).integers(0, 256, (14, 10, 3), np.uint8).repeat(100, 0).repeat(100, 1),
    ],
    ids=["letter", "letter on a tint", "blank", "gradient", "stripes", "picture"],
)
def test_a_page_that_is_no_flat_tone_is_refused(make):
    with pytest.raises(InputError, match="not a flat-tone page"):
        measure(make())
