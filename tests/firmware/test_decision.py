"""Eichel's MAP rule, worked by hand for two screens and three colours. test_classifier.py has equation 4."""

from math import log

from strikeoff_firmware.diagnosis.decision import by_position, likeliest, posterior

RED, PURPLE, BLUE = range(3)
TRANSITIONS = [[3 / 4, 1 / 4, 0], [0, 1 / 2, 1 / 2]]
PRIORS = [3 / 4, 1 / 4]


def scores(*pixels):
    return [sum(log(row[colour]) if row[colour] else -100 for colour in pixels) for row in TRANSITIONS]


def assert_near(found, wanted):
    assert len(found) == len(wanted) and all(abs(a - b) < 1e-5 for a, b in zip(found, wanted)), found


def test_equation_8_weighs_one_pixel_by_the_priors():
    # 3/4 x 1/4 against 1/4 x 1/2
    assert_near(posterior(scores(PURPLE), PRIORS), [3 / 5, 2 / 5])
    assert [likeliest(posterior(scores(colour), PRIORS)) for colour in (RED, PURPLE, BLUE)] == [0, 0, 1]


def test_equation_10_lets_more_pixels_outweigh_the_priors():
    # 3/4 x 1/16 against 1/4 x 1/4, then 3/4 x 1/64 against 1/4 x 1/8
    assert_near(posterior(scores(PURPLE, PURPLE), PRIORS), [3 / 7, 4 / 7])
    assert_near(posterior(scores(PURPLE, PURPLE, PURPLE), PRIORS), [3 / 11, 8 / 11])


def test_equation_11_is_equation_10_with_equal_priors():
    # 1/16 against 1/4
    assert_near(posterior(scores(PURPLE, PURPLE)), [1 / 5, 4 / 5])
    assert_near(posterior(scores(PURPLE, PURPLE), [7, 7]), [1 / 5, 4 / 5])


def test_thousands_of_pixels_do_not_underflow():
    assert_near(posterior([-50_000 + log(3), -50_000, -90_000]), [3 / 4, 1 / 4, 0])


def test_a_prior_of_zero_yields_to_plain_evidence():
    assert likeliest(posterior(scores(BLUE), [1, 0])) == 1


def test_type_two_goes_by_where_the_wrong_pixels_lie():
    assert_near(by_position([30, 10, 0]), [3 / 4, 1 / 4, 0])
    assert_near(by_position([0, 0]), [1 / 2, 1 / 2])
