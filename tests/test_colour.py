import numpy as np
import pytest

from strikeoff_edge.colour import ciede2000, describe_shift, to_hex, to_lab, to_linear, to_srgb

# Test values of Sharma, Wu and Dalal (2005): the blue rotation, a neutral, both sides of the hue's jump, a far pair.
PUBLISHED = [
    ((50, 2.6772, -79.7751), (50, 0, -82.7485), 2.0425),
    ((50, -1.3802, -84.2814), (50, 0, -82.7485), 1.0),
    ((50, 0, 0), (50, -1, 2), 2.3669),
    ((50, 2.49, -0.001), (50, -2.49, 0.0009), 7.1792),
    ((50, 2.49, -0.001), (50, -2.49, 0.0011), 7.2195),
    ((50, -0.001, 2.49), (50, 0.0009, -2.49), 4.8045),
    ((50, -0.001, 2.49), (50, 0.0011, -2.49), 4.7461),
    ((50, 2.5, 0), (50, 0, -2.5), 4.3065),
    ((50, 2.5, 0), (73, 25, -18), 27.1492),
]


@pytest.mark.parametrize(("first", "second", "difference"), PUBLISHED)
def test_ciede2000_gives_the_published_values_both_ways(first, second, difference):
    assert ciede2000(first, second) == pytest.approx(difference, abs=1e-4)
    assert ciede2000(second, first) == pytest.approx(difference, abs=1e-4)


def test_ciede2000_takes_arrays():
    first, second, differences = map(np.array, zip(*PUBLISHED, strict=True))
    np.testing.assert_allclose(ciede2000(first[:, None], second).diagonal(), differences, atol=1e-4)
    assert not ciede2000(first, first).any()


@pytest.mark.parametrize(
    ("srgb", "lab"),
    [
        ((0, 0, 0), (0, 0, 0)),
        ((255, 255, 255), (100, 0, 0)),
        ((255, 0, 0), (53.24, 80.09, 67.20)),
        ((0, 255, 0), (87.73, -86.18, 83.18)),
        ((0, 0, 255), (32.30, 79.19, -107.86)),
    ],
)
def test_the_corners_of_srgb_in_lab(srgb, lab):
    np.testing.assert_allclose(to_lab(srgb), lab, atol=0.02)


def test_every_level_survives_linear_light():
    levels = np.arange(256, dtype=np.uint8)
    np.testing.assert_allclose(to_srgb(to_linear(levels)), levels, atol=1e-6)
    assert to_linear(128) == pytest.approx(0.2159, abs=1e-4)
    np.testing.assert_allclose(to_srgb([-1, 2]), [0, 255])


def test_swatches_are_rounded_and_clipped():
    assert to_hex([-3, 15.6, 300]) == "#0010ff"


@pytest.mark.parametrize(
    ("change", "words"),
    [((4, 3, 0.5), "lighter, redder"), ((-3, 0, -5), "bluer, darker"), ((0, -2, 1.5), "greener, yellower")],
)
def test_a_shift_is_told_largest_change_first(change, words):
    assert describe_shift((50, 10, 10), np.add((50, 10, 10), change)) == words
