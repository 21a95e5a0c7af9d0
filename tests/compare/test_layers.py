import cv2
import numpy as np
import pytest

from planting import BLUE, GREEN, GROUND, RED, drawn_print, with_grain
from strikeoff_edge.teach.colour_names import colour_name, colour_names
from strikeoff_edge.teach.layers import find_colours, label_colours


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("inks", [(), (RED,), (RED, BLUE, GREEN)])
def test_finds_the_dyes_and_neither_weave_nor_blends(seed, inks):
    colours = find_colours(with_grain(drawn_print(seed, inks=inks), np.random.default_rng(seed), 8))
    dyes = np.array([GROUND, *inks], np.uint8)
    labels = label_colours(dyes, colours)
    assert (len(colours), labels[0]) == (len(dyes), 0)
    assert np.abs(colours[labels] - dyes.astype(int)).max() <= 6


def test_tells_sixteen_colours_apart():
    inks = np.array([(r, g, b) for r in (40, 200) for g in (30, 90, 150, 215) for b in (50, 190)], np.uint8)
    patches = np.kron(inks.reshape(4, 4, 3), np.ones((40, 40, 1), np.uint8))
    colours = find_colours(with_grain(cv2.GaussianBlur(patches, (0, 0), 0.8), np.random.default_rng(0)))
    assert sorted(label_colours(inks, colours)) == list(range(16))
    assert len(set(colour_names(colours))) == len(colours) == 16


def test_pixels_that_are_not_valid_give_no_colour():
    picture, valid = drawn_print(0, inks=(RED,)), np.ones((320, 320), bool)
    picture[:, :80], valid[:, :84] = BLUE, False
    assert colour_names(find_colours(picture, valid)) == ["beige", "red"]


def test_names():
    names = {
        (10, 10, 12): "black",
        (245, 244, 240): "white",
        (128, 128, 128): "grey",
        (110, 15, 20): "dark red",
        (240, 150, 170): "pink",
        (235, 125, 20): "orange",
        (110, 70, 35): "brown",
        (240, 210, 40): "yellow",
        (40, 140, 60): "green",
        (150, 190, 240): "light blue",
        (130, 60, 160): "purple",
    }
    assert {colour: colour_name(colour) for colour in names} == names
    assert colour_names(np.array([(200, 30, 30), (0, 0, 0), (210, 50, 40)])) == ["red", "black", "red 2"]
