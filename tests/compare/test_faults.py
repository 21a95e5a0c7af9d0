import cv2
import numpy as np
import pytest

import planting
from planting import BLUE, GREEN, GROUND, RED, drawn_print, photograph_again, with_grain
from strikeoff_edge.compare.defects import gap_px
from strikeoff_edge.compare.photos import compare_photos

BARE = (238, 236, 230)


def defects(good, suspect, seed=0):
    rng = np.random.default_rng(seed)
    comparison = compare_photos(photograph_again(good, rng), with_grain(suspect, rng))
    assert comparison.matched
    return comparison.defects


@pytest.mark.parametrize("seed", range(8))
def test_sound_print_that_is_stretched_and_relit_has_no_defect(seed):
    assert defects(drawn_print(seed), drawn_print(seed), seed) == []


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["stick_in", "stain", "hole", "lint", "seam"])
@pytest.mark.parametrize("inks", [(), (RED, BLUE, GREEN)], ids=["plain", "printed"])
def test_a_planted_fault_is_found_and_named(inks, kind, seed):
    good = drawn_print(seed, inks=inks)
    suspect, box = planting.PLANTERS[kind](good, np.random.default_rng(seed))
    surest = defects(good, suspect, seed)[0]
    assert surest.kind == kind
    assert gap_px(surest.box, box) < 0
    assert (surest.colour is not None) == (kind == "stick_in")


def test_a_stick_in_blames_the_colour_that_it_interrupts():
    good = cv2.circle(drawn_print(1), (70, 240), 22, BLUE, -1)
    (defect,) = defects(good, cv2.circle(good.copy(), (70, 240), 2, BARE, -1))
    assert (defect.kind, defect.colour) == ("stick_in", "dark blue")
    assert list(bytes.fromhex(defect.swatch[1:])) == pytest.approx(BLUE, abs=8)
    assert defect.box == pytest.approx((68, 238, 73, 243), abs=3)


def test_a_spot_scores_the_same_wherever_it_lies():
    good = drawn_print(0, inks=(), ground=BLUE)
    places = (160, 160), (14, 20), (300, 170), (90, 305)
    found = [defects(good, cv2.circle(good.copy(), place, 2, BARE, -1))[0].confidence for place in places]
    assert np.ptp(found) < 0.03


def test_an_extra_dot_of_a_dye_is_screen_damage():
    good = cv2.circle(drawn_print(2), (200, 100), 30, GROUND, -1)
    (defect,) = defects(good, cv2.circle(good.copy(), (200, 100), 4, RED, -1))
    assert (defect.kind, defect.colour) == ("screen_damage", "red")


def test_a_line_along_the_web_is_a_streak_and_a_broad_pale_patch_a_resist():
    good = drawn_print(3, ground=(120, 90, 50))
    streak = cv2.line(good.copy(), (100, 0), (102, 319), BARE, 3)
    patch = cv2.addWeighted(good, 0.4, cv2.circle(good.copy(), (200, 150), 45, BARE, -1), 0.6, 0)
    assert [defects(good, suspect)[0].kind for suspect in (streak, patch)] == ["streak", "resist"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("ink", "name", "offset_px"), [(RED, "red", (0, 5)), (BLUE, "dark blue", (-4, 2)), (GREEN, "green", (9, -8))]
)
def test_a_colour_moved_over_the_ground_is_named_and_measured(seed, ink, name, offset_px):
    (defect,) = defects(drawn_print(seed), drawn_print(seed, moved={ink: offset_px}), seed)
    assert (defect.kind, defect.colour) == ("misfit", name)
    assert defect.offset_px == pytest.approx(offset_px, abs=1.5)


def outlined(offset_px):
    rng, picture = np.random.default_rng(0), np.full((320, 320, 3), BARE, np.uint8)
    petals = [(centre, (14, 26), rng.uniform(0, 180)) for centre in rng.uniform(0, 320, (40, 2))]
    for petal in petals:
        cv2.ellipse(picture, petal, (200, 120, 130), -1, cv2.LINE_AA)
    for centre, *shape in petals:
        cv2.ellipse(picture, (centre + offset_px, *shape), (30, 30, 40), 1, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.7)


def test_a_fill_that_peeps_out_from_under_its_outline_is_a_misfit():
    assert [defect.kind for defect in defects(outlined(0), outlined((2.5, -1.5)))] == ["misfit"]
    assert defects(outlined(0), outlined((0.7, -0.7))) == []


def hatched(offset_px):
    """A panel of lines in two inks, six pixels from one red line to the next."""
    picture = drawn_print(7)
    for top in range(60, 260, 6):
        picture[top : top + 2, 100:200] = (30, 30, 40)
        picture[top + 3 + offset_px : top + 5 + offset_px, 100:200] = (215, 90, 90)
    return cv2.GaussianBlur(picture, (0, 0), 0.6)


def test_one_ink_of_a_fine_hatching_moved_onto_the_other_is_a_misfit():
    assert "misfit" in [defect.kind for defect in defects(hatched(0), hatched(3))]
    assert defects(hatched(0), hatched(0)) == []


def test_slight_misfit_is_sound():
    assert defects(drawn_print(4), drawn_print(4, moved={BLUE: (1, -1)})) == []


@pytest.mark.parametrize("seed", range(3))
def test_slivers_of_bare_cloth_are_one_misfit_and_no_stick_ins(seed):
    good = drawn_print(seed)
    suspect, _ = planting.misfit(good, np.random.default_rng(seed), sliver=True)
    assert [defect.kind for defect in defects(good, suspect, seed)] == ["misfit"]


def test_slivers_that_line_up_across_the_web_are_no_seam():
    def row_of_leaves(sliver_px):
        picture = np.full((320, 320, 3), BLUE, np.uint8)
        for colour, down in ((BARE, 0), (RED, sliver_px)):
            for x in range(15, 320, 30):
                cv2.ellipse(picture, (x, 150 + down + x % 4), (13, 22), 0, 0, 360, colour, -1)
        return cv2.GaussianBlur(picture, (0, 0), 0.7)

    assert [defect.kind for defect in defects(row_of_leaves(0), row_of_leaves(4))] == ["misfit"]


def test_a_stick_in_is_reported_beside_a_misfit():
    good, suspect = (cv2.circle(drawn_print(5, moved={RED: shift}), (60, 60), 25, GREEN, -1) for shift in (0, (4, 0)))
    found = defects(good, cv2.circle(suspect, (60, 60), 3, BARE, -1))
    assert {(defect.kind, defect.colour) for defect in found} == {("misfit", "red"), ("stick_in", "green")}


@pytest.mark.parametrize(("ink", "kind"), [(GROUND, "missing"), ((110, 120, 30), "off_shade")])
def test_a_whole_colour_absent_or_changed_is_one_defect(ink, kind):
    (defect,) = defects(drawn_print(6), drawn_print(6, inks=(RED, BLUE, ink)))
    assert (defect.kind, defect.colour) == (kind, "green")


def test_fine_pattern_that_has_faded_is_found_though_it_stays_in_the_envelope():
    dashes = np.random.default_rng(0).random((54, 107)) < 0.4
    good = cv2.merge([cv2.resize(np.uint8(150 + 45 * dashes), (320, 320), interpolation=cv2.INTER_NEAREST)] * 3)
    suspect = good.copy()
    suspect[100:180, 60:150] = 168
    (defect,) = defects(good, suspect)
    assert defect.box == pytest.approx((60, 100, 150, 180), abs=14)
