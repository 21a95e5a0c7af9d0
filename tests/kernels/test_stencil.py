import numpy as np
import pytest

from kernels.scenes import noise
from strikeoff_kernels.stencil import LEVELS, covers_at, moved, try_shifts, try_trails

RNG = np.random.default_rng(0)
POINTS, COSTS = RNG.integers(-100, 100, (60, 2)).astype(np.intc), RNG.random((60, LEVELS), np.float32)
SHAPES = [(1, 1), (2, 3), (41, 29)]


def cover_at(cover, x, y):
    return cover[y % len(cover), x % cover.shape[1]].astype(float)


def plain_cost(covers):
    steps = np.linspace(0, 255, LEVELS)
    return sum(np.interp(cover, steps, costs) - costs[0] for cover, costs in zip(covers, COSTS, strict=True))


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shift_costs_what_the_moved_cover_would(shape):
    cover, shifts = noise(1, *shape), np.array([(0, 0), (3, -2), (-77, 130)])
    cover[1::3], cover[2::3] = 255, 0
    wanted = [plain_cost(cover_at(cover, *(POINTS - shift).T)) for shift in shifts]
    np.testing.assert_allclose(try_shifts(cover, POINTS, COSTS, shifts), wanted, atol=5e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("strength", [0, 0.6, 1])
def test_a_trail_costs_what_the_dragged_cover_would(shape, strength):
    cover, lengths, (x, y) = noise(2, *shape), np.array([0, 1, 5, 100]), POINTS.T
    cover[1::3] = 255
    behind = np.array([cover_at(cover, x, y - back) for back in range(101)])
    wanted = [plain_cost(np.maximum(behind[0], strength * behind[: length + 1].mean(0))) for length in lengths]
    np.testing.assert_allclose(try_trails(cover, POINTS, COSTS, lengths, [0.2, strength])[1], wanted, atol=5e-3)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("offset", [(0, 0), (3, -2), (-77, 130)])
def test_a_move_by_whole_pixels_wraps_round(shape, offset):
    cover = noise(4, *shape)
    np.testing.assert_array_equal(moved(cover, offset), np.roll(cover, offset[::-1], (0, 1)))


def test_a_move_by_part_of_a_pixel_follows_a_smooth_cover():
    def waves(x, y):
        return 128 + 60 * np.sin(2 * np.pi * x / 29) + 60 * np.cos(2 * np.pi * y / 41)

    y, x = np.indices((41, 29))
    np.testing.assert_allclose(
        moved(waves(x, y).round().astype(np.uint8), (-2.3, 0.6)), waves(x + 2.3, y - 0.6), atol=2
    )


def test_a_cover_is_not_moved_onto_itself():
    cover = noise(5, 4, 4)
    with pytest.raises(ValueError):
        moved(cover, (1, 1), cover)


def test_more_shifts_than_are_tried_at_once():
    cover, shifts = noise(6, 200, 200), np.indices((35, 35)).reshape(2, -1).T - 17
    wanted = [plain_cost(cover_at(cover, *(POINTS - shift).T)) for shift in shifts[::50]]
    np.testing.assert_allclose(try_shifts(cover, POINTS, COSTS, shifts)[::50], wanted, atol=5e-3)


def test_a_planted_shift_costs_least():
    cover, shifts = noise(3, 41, 29), np.indices((9, 9)).reshape(2, -1).T - 4
    shown = cover_at(cover, *(POINTS - (3, -2)).T)
    costs = np.float32((np.linspace(0, 255, LEVELS) - shown[:, None]) ** 2)
    assert shifts[try_shifts(cover, POINTS, costs, shifts).argmin()].tolist() == [3, -2]


@pytest.mark.parametrize("costs", [COSTS[1:], COSTS[:, 1:].copy()])
def test_wrong_shapes_are_refused(costs):
    with pytest.raises(ValueError):
        try_shifts(noise(0, 4, 4), POINTS, costs, POINTS)
    with pytest.raises(ValueError):
        try_trails(noise(0, 4, 4), POINTS, costs, np.arange(3), [1])


def test_costs_may_lie_in_any_order_in_memory():
    cover, costs = noise(6, 41, 29), np.asfortranarray(np.repeat(COSTS, 2, 0))[::2]
    np.testing.assert_array_equal(try_shifts(cover, POINTS, costs, POINTS), try_shifts(cover, POINTS, COSTS, POINTS))


@pytest.mark.parametrize("count", [0, 60, 2500])
def test_covers_are_read_in_any_repeat(count):
    covers, points = noise(7, 41, 29, 3).transpose(2, 0, 1), np.random.default_rng(7).integers(-99, 99, (count, 2))
    wanted = [cover_at(cover, *points.T) / 255 for cover in covers]
    np.testing.assert_allclose(covers_at(covers, points), wanted, atol=1e-6)
