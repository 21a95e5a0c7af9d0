import numpy as np
import pytest

from kernels.scenes import noise, patches
from strikeoff_kernels.blocks import BLOCK
from strikeoff_kernels.palette import TABLE_SHAPE
from strikeoff_kernels.render import KEPT, SCATTER, PrintModel, changed_blocks, draw, mix, mix_variants

DYES = np.float32([(0.9, 0.5, 0.4), (0.45, 0.6, 0.85), (0.95, 0.9, 0.5)])
CAMERA = np.float32([(0.8, 0.1, 0.02), (0.05, 0.75, 0.1), (0, 0.15, 0.7)])
MODEL = PrintModel(DYES, CAMERA, 0.3, (0.15, 0.05))
ENCODE = np.round(255 * np.linspace(0, 1, 4096) ** 0.6).astype(np.uint8)
ONE_COLOUR, NO_LEFTOVER = np.zeros(TABLE_SHAPE, np.uint8), np.zeros((256, 3))


def plain_light(model, covers):
    root = np.ones((*covers.shape[1:], 3))
    for dye, cover in zip(model.dyes, covers[..., None], strict=True):
        root = (1 - cover) * root + cover * dye * (model.opacity + (1 - model.opacity) * root)
    return root**SCATTER @ model.camera.T


def covers_of(rows, columns, seed=0):
    return np.ascontiguousarray(np.moveaxis(patches(seed, rows, columns, 5), 2, 0))


def drawn(covers, model=MODEL, table=ONE_COLOUR, leftover=NO_LEFTOVER, blocks=None):
    image = np.zeros((*covers.shape[1:], 3), np.uint8)
    draw(model, covers, ENCODE, table, leftover, image, blocks)
    return image


@pytest.mark.parametrize("opacity", [0, 0.3, 1])
@pytest.mark.parametrize("shape", [(0,), (1,), (7, 3), (3001,)])
def test_pastes_filter_and_hide_in_print_order(opacity, shape):
    model, covers = MODEL._replace(opacity=opacity), np.random.default_rng(0).random((3, *shape))
    np.testing.assert_allclose(mix(model, covers), plain_light(model, covers), atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (BLOCK, BLOCK), (BLOCK + 1, 2 * BLOCK + 1), (45, 3 * BLOCK - 1)])
def test_drawing_blurs_light_round_the_repeat_and_encodes_it(shape):
    covers = covers_of(*shape)
    covers[1, :, :40] = 0
    light = plain_light(MODEL, covers / 255)
    for axis, share in zip((1, 0), MODEL.blur, strict=True):
        light = (1 - 2 * share) * light + share * (np.roll(light, 1, axis) + np.roll(light, -1, axis))
    wanted = ENCODE[np.round(light * (len(ENCODE) - 1)).astype(int)]
    np.testing.assert_allclose(drawn(covers), wanted.astype(int), atol=1)


@pytest.mark.parametrize(("scale", "level"), [(1e6, 255), (-1, 0)])
def test_light_beyond_the_encoding_is_clipped(scale, level):
    assert (drawn(covers_of(9, 9), MODEL._replace(camera=np.float32(scale * CAMERA))) == level).all()


def test_a_model_that_is_not_a_number_draws_black():
    assert not drawn(np.full((3, 9, 9), 255, np.uint8), MODEL._replace(opacity=np.nan)).any()


def test_leftovers_are_added_by_palette_colour_and_saturate():
    covers, table = covers_of(20, 50), noise(1, *TABLE_SHAPE)
    leftover, bare = np.random.default_rng(2).integers(-200, 200, (256, 3)), drawn(covers)
    wanted = (bare + leftover[table[tuple(np.moveaxis(bare >> 2, 2, 0))]]).clip(0, 255)
    np.testing.assert_array_equal(drawn(covers, table=table, leftover=leftover), wanted)


def test_only_the_named_blocks_are_drawn():
    covers, blocks = covers_of(50, 70), np.uint8([[0, 1, 0], [0, 0, 1]])
    named = blocks.repeat(BLOCK, 0).repeat(BLOCK, 1)[:50, :70, None]
    np.testing.assert_array_equal(drawn(covers, blocks=blocks), drawn(covers) * named)


@pytest.mark.parametrize("shape", [(1, 1), (33, 65), (97, 129)])
def test_changed_blocks_are_those_within_two_pixels_of_a_change(shape):
    rng, before = np.random.default_rng(3), noise(3, *shape)
    for _ in range(40):
        y, x = (rng.choice([0, 1, 2, 29, 30, 33, 34, -3, -2, -1]) % size for size in shape)
        after = before ^ 1
        after[y, x] ^= 128
        wanted = np.zeros([-(-size // BLOCK) for size in shape], np.uint8)
        wanted[np.ix_(*(np.arange(at - 2, at + 3) % size // BLOCK for at, size in zip((y, x), shape, strict=True)))] = 1
        np.testing.assert_array_equal(changed_blocks(before, after, least=3), wanted)


def test_wrong_shapes_are_refused():
    covers = covers_of(40, 40)
    for call in (
        lambda: mix(MODEL, covers[:2]),
        lambda: mix(MODEL._replace(camera=CAMERA[:2]), covers),
        lambda: drawn(covers[:2]),
        lambda: drawn(covers, table=ONE_COLOUR[1:]),
        lambda: drawn(covers, leftover=NO_LEFTOVER[1:]),
        lambda: drawn(covers, blocks=np.ones((3, 2), np.uint8)),
        lambda: draw(MODEL, covers, ENCODE, ONE_COLOUR, NO_LEFTOVER, np.zeros((39, 40, 3), np.uint8)),
        lambda: changed_blocks(covers[0], covers[0, 1:]),
    ):
        with pytest.raises(ValueError):
            call()


def test_a_measured_overprint_is_drawn_as_it_mixes_and_outlasts_a_change_of_opacity():
    model = MODEL._replace(overprints=np.float32([(0, 2, 0.1, -0.2, 0)]), blur=(0, 0))
    covers = np.float32([(1, 1, 1, 0.4), (0, 1, 0, 0), (1, 0, 0, 1)])
    light, plain = (mix(each._replace(camera=np.eye(3, dtype=np.float32)), covers) for each in (model, MODEL))
    np.testing.assert_allclose(light / plain, (1 + np.outer([1, 0, 0, 0.4], [0.1, -0.2, 0])) ** SCATTER, rtol=1e-5)
    wanted = ENCODE[np.round(mix(model, covers) * (len(ENCODE) - 1)).astype(int)]
    np.testing.assert_allclose(drawn(np.uint8(255 * covers[:, None]), model)[0], wanted.astype(int), atol=1)
    kept, changed, _, _ = np.abs(mix(model.with_opacity(0.7), covers) - mix(model, covers)).max(1)
    assert kept < 1e-5 and changed > 0.01


def test_an_overprint_of_a_screen_that_is_not_there_is_refused():
    with pytest.raises(ValueError):
        mix(MODEL._replace(overprints=np.float32([(0, 3, 0, 0, 0)])), np.zeros((3, 4)))


def test_a_variant_stands_in_for_the_covers_that_it_does_not_keep():
    covers, variants = np.random.default_rng(4).random((3, 600)), np.float32([[KEPT] * 3, (0, KEPT, 0.4)])
    wanted = [plain_light(MODEL, np.where(each[:, None] == KEPT, covers, each[:, None])) for each in variants]
    np.testing.assert_allclose(mix_variants(MODEL, covers, variants).transpose(1, 2, 0), wanted, atol=1e-5)


def test_a_screen_is_drawn_only_in_the_blocks_that_list_it():
    covers, image = covers_of(20, 2 * BLOCK), np.zeros((20, 2 * BLOCK, 3), np.uint8)
    draw(MODEL, covers, ENCODE, ONE_COLOUR, NO_LEFTOVER, image, screens=np.uint32([[0b111, 0b101]]))
    np.testing.assert_array_equal(image[:, :BLOCK], drawn(covers)[:, :BLOCK])
    np.testing.assert_array_equal(image[:, BLOCK:], drawn(covers * np.uint8([1, 0, 1])[:, None, None])[:, BLOCK:])
