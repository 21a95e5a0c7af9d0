import numpy as np
import pytest

from kernels.scenes import in_every_layout, neighbours, noise, patches
from strikeoff_kernels.blocks import BLOCK
from strikeoff_kernels.envelope import HEADROOM, Envelope
from strikeoff_kernels.palette import TABLE_SHAPE, palettize
from strikeoff_kernels.view import LEVEL_PEDESTAL

TABLE = noise(0, *TABLE_SHAPE)
ALLOWANCE = 3.0 + noise(1, 256, 3) // 16
EDGE_SHARE = 0.125
# The kernel rounds three terms to whole levels, and takes the floor's last bit for a flag.
ROUNDING = 3


def assert_bounds(envelope, image, periodic, allowance=ALLOWANCE, above=1, doubt=0):
    level, slack = HEADROOM * (image + float(LEVEL_PEDESTAL)), HEADROOM * allowance[palettize(image, TABLE)]
    edge = EDGE_SHARE * np.ptp(neighbours(image, periodic), axis=0)
    low = neighbours(level - slack - doubt, periodic).min(0) - edge
    high = neighbours(level + above * slack + doubt, periodic).max(0) + edge
    for found, wanted in ((envelope.low, low), (envelope.high, high)):
        np.testing.assert_allclose(found[:, : image.shape[1]], wanted.clip(0, 255), atol=ROUNDING)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (BLOCK, BLOCK), (BLOCK + 1, 2 * BLOCK + 1), (70, 3 * BLOCK - 1)])
@pytest.mark.parametrize("side", [1, 7])
def test_bounds_are_the_widened_extremes_of_each_neighbourhood(shape, periodic, side):
    image = patches(2, *shape, side)
    assert_bounds(Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, periodic, above=1.5), image, periodic, above=1.5)


@in_every_layout
def test_wide_allowances_saturate(layout):
    image, allowance = patches(3, 20, 45), 25 * ALLOWANCE
    assert_bounds(Envelope(layout(image), TABLE, allowance, EDGE_SHARE, True), image, True, allowance)


@pytest.mark.parametrize("columns", [1, 5, 64, 70])
def test_spare_columns_continue_the_repeat(columns):
    envelope = Envelope(noise(4, 6, columns, 3), TABLE, ALLOWANCE, EDGE_SHARE, True)
    for bounds in (envelope.low, envelope.high):
        np.testing.assert_array_equal(bounds, bounds[:, np.arange(bounds.shape[1]) % columns])


def test_the_floor_is_odd_on_flat_cloth_only():
    image = np.full((8, 20, 3), 100, np.uint8)
    image[:, 10:] = 181
    flat = Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, False).low[:, :20] & 1
    assert not flat[:, 9:11].any() and flat[:, :9].all() and flat[:, 11:].all()


def test_redrawing_touches_only_the_named_blocks():
    before, after, blocks = patches(5, 50, 70), patches(6, 50, 70), np.uint8([[1, 0, 0], [0, 0, 1]])
    envelope, old, new = (Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, True) for image in (before, before, after))
    envelope.redraw(after, blocks)
    named = blocks.repeat(BLOCK, 0).repeat(BLOCK, 1)[:50, np.arange(old.low.shape[1]) % 70, None]
    np.testing.assert_array_equal(envelope.low, np.where(named, new.low, old.low))
    np.testing.assert_array_equal(envelope.high, np.where(named, new.high, old.high))


def test_doubt_allows_a_share_of_the_change_since_teaching():
    before, after = patches(5, 40, 40), patches(6, 40, 40)
    envelope = Envelope(before, TABLE, ALLOWANCE, EDGE_SHARE, True)
    envelope.redraw(after, doubt_share=0.25)
    assert_bounds(envelope, after, True, doubt=np.abs(after.astype(int) - before) // 4)


def test_merging_admits_both_images():
    before, after = patches(5, 40, 40), patches(6, 40, 40)
    envelope, old, new = (Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, True) for image in (before, before, after))
    envelope.redraw(after, merge=True)
    np.testing.assert_array_equal(envelope.low | 1, np.minimum(old.low, new.low) | 1)
    np.testing.assert_array_equal(envelope.high, np.maximum(old.high, new.high))
    assert not (envelope.low & 1)[old.high != new.high].any()


def test_wrong_shapes_are_refused():
    image = noise(0, 40, 40, 3)
    for parts in ((image[..., :2], TABLE, ALLOWANCE), (image, TABLE[1:], ALLOWANCE), (image, TABLE, ALLOWANCE[1:])):
        with pytest.raises(ValueError):
            Envelope(*parts, EDGE_SHARE, True)
    envelope = Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, True)
    for parts in ((noise(0, 41, 40, 3), None), (image, np.ones((3, 2), np.uint8))):
        with pytest.raises(ValueError):
            envelope.redraw(*parts)


@pytest.mark.parametrize("columns", [20, 100])
def test_opened_pixels_pass_anything_in_every_repeat_until_they_are_redrawn(columns):
    image = patches(5, 30, columns)
    envelope = Envelope(image, TABLE, ALLOWANCE, EDGE_SHARE, True)
    low, high, opened = envelope.low.copy(), envelope.high.copy(), np.zeros((*envelope.low.shape[:2], 1), bool)
    envelope.open(np.array([(3 - columns, 37)]))
    opened[7, 3::columns] = True
    np.testing.assert_array_equal(
        [envelope.low, envelope.high], [np.where(opened, 0, low), np.where(opened, 255, high)]
    )
    envelope.redraw(image)
    np.testing.assert_array_equal([envelope.low, envelope.high], [low, high])


def test_a_widened_copy_holds_both_images_and_leaves_the_first_envelope_alone():
    image, other = patches(6, 30, 50), patches(7, 30, 50)
    first, second = (Envelope(each, TABLE, ALLOWANCE, EDGE_SHARE, True) for each in (image, other))
    before, wider = first.high.copy(), first.widened([other])
    np.testing.assert_array_equal(wider.high, np.maximum(before, second.high))
    np.testing.assert_array_equal(first.high, before)
