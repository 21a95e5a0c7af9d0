import cv2
import numpy as np
import pytest

from planting import BLUE, GREEN, GROUND, RED, drawn_print, with_grain
from strikeoff_edge.teach.colour_names import colour_name, colour_names
from strikeoff_edge.teach.layers import derive_layers


def nearest(layers, colour):
    return np.abs(layers.colours - np.array(colour)).max(1).argmin()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("inks", [(), (RED,), (RED, BLUE, GREEN)])
def test_finds_the_dyes_and_neither_weave_nor_blends(seed, inks):
    layers = derive_layers(with_grain(drawn_print(seed, inks=inks), np.random.default_rng(seed), 8))
    assert len(layers.colours) == 1 + len(inks)
    assert nearest(layers, GROUND) == 0
    for ink in (GROUND, *inks):
        assert np.abs(layers.colours[nearest(layers, ink)] - np.array(ink)).max() <= 6
    assert (layers.covers.sum(0) == 255).all()


def test_tells_sixteen_colours_apart():
    inks = [(red, green, blue) for red in (40, 200) for green in (30, 90, 150, 215) for blue in (50, 190)]
    patches = np.kron(np.array(inks, np.uint8).reshape(4, 4, 3), np.ones((40, 40, 1), np.uint8))
    layers = derive_layers(with_grain(cv2.GaussianBlur(patches, (0, 0), 0.8), np.random.default_rng(0)))
    assert sorted(nearest(layers, ink) for ink in inks) == list(range(16))
    assert len(set(layers.names)) == len(layers.names) == 16


def test_an_edge_is_shared_by_its_two_sides_even_if_it_looks_like_a_third_colour():
    picture = np.full((90, 90, 3), 230, np.uint8)
    picture[:60, :45], picture[:60, 45], picture[70:] = 30, 130, 130
    layers = derive_layers(picture)
    edge = layers.covers[:, 10:50, 45].mean(1)
    assert edge[[nearest(layers, level) for level in (30, 130, 230)]] == pytest.approx([127, 0, 127], abs=3)
    assert (layers.covers[nearest(layers, 130), 80] == 255).all()


def test_pixels_that_are_not_valid_belong_to_no_layer():
    picture, valid = drawn_print(0, inks=(RED,)), np.ones((320, 320), bool)
    picture[:, :80], valid[:, :84] = BLUE, False
    layers = derive_layers(picture, valid)
    assert layers.names == ["beige", "red"]
    assert not layers.covers[:, :, :84].any()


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
