import cv2
import numpy as np
import pytest

from planting import BLUE, RED, drawn_print, with_grain
from strikeoff_edge.compare.align import align
from strikeoff_edge.compare.field import spread
from strikeoff_edge.compare.photos import compare_photos
from strikeoff_edge.errors import InputError

SPOT = np.array([190, 170])


@pytest.fixture
def pair():
    rng = np.random.default_rng(0)
    good = cv2.circle(drawn_print(7, (360, 360)), SPOT.tolist(), 20, BLUE, -1)
    return with_grain(good, rng), with_grain(cv2.circle(good.copy(), SPOT.tolist(), 3, (240, 240, 235), -1), rng)


def assert_one_stick_in(comparison, centre, within_px=3):
    (defect,) = comparison.defects
    assert defect.kind == "stick_in"
    assert np.reshape(defect.box, (2, 2)).mean(0) == pytest.approx(centre, abs=within_px)


def test_the_field_follows_a_change_of_line_speed(pair):
    across, along = np.meshgrid(np.arange(360.0), np.arange(360.0))
    true = np.dstack([across + 6 + 0.01 * along, along + 9 * np.sin(along / 70)]).astype(np.float32)
    field = align(pair[0], cv2.remap(pair[1], true, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)).field
    error_px = np.linalg.norm(spread(field, true.shape) - true, axis=2)[20:-20, 20:-20]
    assert np.percentile(error_px, 90) < 1


def test_photos_that_overlap_in_part_say_how_much_was_inspected(pair):
    comparison = compare_photos(pair[0][:260, :250], pair[1][100:, 110:])
    assert_one_stick_in(comparison, SPOT - (110, 100))
    assert comparison.inspected_share == pytest.approx(160 * 140 / (260 * 250), abs=0.02)


def test_a_detail_is_found_in_a_larger_photo(pair):
    assert_one_stick_in(compare_photos(pair[0], pair[1][100:240, 120:280]), SPOT - (120, 100))


@pytest.mark.parametrize(("angle_deg", "zoom"), [(4, 1), (25, 1), (180, 1), (0, 1.3)])
def test_a_photo_at_another_angle_or_distance(pair, angle_deg, zoom):
    turn = cv2.getRotationMatrix2D((180, 180), angle_deg, zoom)
    suspect = cv2.warpAffine(pair[1], turn, (360, 360), flags=cv2.INTER_CUBIC)[55:-55, 55:-55]
    assert_one_stick_in(compare_photos(pair[0], suspect), turn @ (*SPOT, 1) - 55)


def test_boxes_on_a_large_soft_photo_are_in_its_own_pixels(pair):
    good, suspect = (cv2.resize(photo, None, fx=6, fy=6, interpolation=cv2.INTER_CUBIC) for photo in pair)
    assert_one_stick_in(compare_photos(good, suspect), 6 * SPOT + 3, within_px=8)


def test_a_large_sharp_photo_keeps_its_small_spots():
    rng = np.random.default_rng(1)
    good = cv2.circle(drawn_print(8, (1000, 1400)), (1200, 800), 20, BLUE, -1)
    suspect = cv2.circle(good.copy(), (1200, 800), 2, (240, 240, 235), -1)
    assert_one_stick_in(compare_photos(with_grain(good[30:, 17:], rng), with_grain(suspect, rng)), (1200, 800))


def test_a_grey_photo_against_one_in_colour(pair):
    assert_one_stick_in(compare_photos(cv2.merge([cv2.cvtColor(pair[0], cv2.COLOR_RGB2GRAY)] * 3), pair[1]), SPOT)


def test_less_light_or_focus_is_no_defect(pair):
    assert_one_stick_in(compare_photos(pair[0], (0.7 * pair[1]).astype(np.uint8)), SPOT)
    assert_one_stick_in(compare_photos(pair[0], cv2.GaussianBlur(pair[1], (0, 0), 2)), SPOT)


@pytest.mark.parametrize("seed", range(4))
def test_another_part_of_the_design_is_refused(pair, seed):
    other = with_grain(drawn_print(20 + seed), np.random.default_rng(seed))
    assert compare_photos(pair[0], other).report() == {"matched": False, "inspected_share": 0, "defects": []}


def test_plain_cloth_against_print_or_another_colour_is_refused(pair):
    plain, red = drawn_print(0, inks=()), drawn_print(0, inks=(), ground=RED)
    assert not any(compare_photos(*photos).matched for photos in [(plain, pair[1]), (pair[0], plain), (plain, red)])


@pytest.mark.parametrize("level", [0, 255])
def test_blank_photos_agree(level):
    blank = np.full((64, 500, 3), level, np.uint8)
    assert compare_photos(blank, blank).report() == {"matched": True, "inspected_share": 1, "defects": []}


def test_a_stain_over_much_of_the_photo_is_one_defect():
    rng = np.random.default_rng(2)
    good = drawn_print(0, inks=())
    suspect = cv2.circle(good.copy(), (160, 160), 80, (70, 60, 40), -1)
    (defect,) = compare_photos(with_grain(good, rng), with_grain(suspect, rng)).defects
    assert defect.kind == "stain"
    assert defect.box == pytest.approx((80, 80, 241, 241), abs=4)


def test_arrays_that_are_no_photo_are_refused(pair):
    with pytest.raises(InputError, match="suspect photo: expected uint8"):
        compare_photos(pair[0], pair[1] / 255)


def test_a_lone_stick_in_needs_no_match(pair):
    comparison = compare_photos(with_grain(drawn_print(30), np.random.default_rng(0)), pair[1])
    assert not comparison.matched
    assert_one_stick_in(comparison, SPOT)
    assert_one_stick_in(compare_photos(pair[0][:, :160], pair[1]), SPOT)


def test_dots_that_the_design_has_elsewhere_are_no_stick_ins(pair):
    dotted = cv2.circle(cv2.circle(drawn_print(30), (90, 90), 20, BLUE, -1), (90, 90), 3, (240, 240, 235), -1)
    assert compare_photos(with_grain(dotted, np.random.default_rng(0)), pair[1]).defects == []
