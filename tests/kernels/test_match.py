import numpy as np
import pytest

from kernels.scenes import between_nodes, bilinear, cut, in_every_layout, noise, view_of
from strikeoff_kernels.match import MOST_COST, MOST_POINTS, CoarseMap, Lattice, best_slide, cheapest
from strikeoff_kernels.view import LEVEL_PEDESTAL, aligned_view


@in_every_layout
def test_a_lattice_reads_the_corrected_mean_of_four_pixels(layout):
    frame, gain = noise(0, 21, 35, 3), np.random.default_rng(0).uniform(0.7, 1.3, (3, 4, 3))
    points = np.array([(0, 0), (33, 0), (0, 19), (33, 19), (12, 7)])
    wanted = (bilinear(frame, *(points + 0.5).T) + LEVEL_PEDESTAL) * between_nodes(gain, (21, 35), *points.T)
    colours = Lattice(points, (21, 35)).read(view_of(layout(frame), (9, 9), gain=gain))
    np.testing.assert_allclose(colours, wanted, rtol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (32, 9), (33, 5), (75, 40)])
@pytest.mark.parametrize(("corner", "size"), [((0, 0), (4, 1000)), ((-50, -3), (45, 7)), ((7, 74), (1, 33))])
def test_costs_are_sums_of_capped_differences(shape, corner, size):
    rng, image = np.random.default_rng(1), noise(1, *shape, 3)
    cells, levels = rng.integers(-99, 99, (30, 2)).astype(np.intc), rng.integers(-30, 300, (30, 3))
    along = min(size[1], shape[0])
    windows = np.array([cut(image, cell + corner, (along, size[0])) for cell in cells])
    wanted = np.minimum(np.abs(windows - levels.clip(0, 255)[:, None, None]), MOST_COST).sum((0, 3)).T
    costs = CoarseMap(image).slide(cells, np.float32(levels + LEVEL_PEDESTAL), corner, size)
    np.testing.assert_array_equal(costs, wanted)


def test_a_frame_is_found_though_a_third_of_it_is_wrong():
    image, cells = noise(2, 50, 41, 3), np.indices((8, 8)).reshape(2, -1).T.astype(np.intc, "C")
    colours = cut(image, (38, 47), (8, 8))[cells[:, 1], cells[:, 0]] + np.float32(LEVEL_PEDESTAL)
    colours[::3] = 260
    costs = CoarseMap(image).slide(cells, colours, (0, 0), (41, 50))
    assert np.unravel_index(costs.argmin(), costs.shape) == (38, 47)


def test_the_cheapest_place_pays_for_its_distance():
    costs, free = np.full((3, 5), 900, np.uint16), np.zeros(5, np.float32)
    costs[0, 1], costs[2, 1], costs[1, 4] = 100, 104, 110
    assert cheapest(costs, free[:3], free) == (0, 1)
    assert cheapest(costs, np.float32([0.1, 0, 0]), free) == (2, 1)
    assert cheapest(costs, free[:3], np.float32([0, 0.2, 0, 0, 0])) == (1, 4)


def test_the_most_points_do_not_overflow():
    cells, white = np.zeros((MOST_POINTS, 2), np.intc), np.full((MOST_POINTS, 3), 300, np.float32)
    costs = CoarseMap(np.zeros((4, 4, 3), np.uint8)).slide(cells, white, (0, 0), (4, 4))
    assert (costs == 3 * MOST_COST * MOST_POINTS).all()


def test_wrong_shapes_are_refused():
    coarse, many = CoarseMap(noise(0, 4, 4, 3)), np.zeros((MOST_POINTS + 1, 2), np.intc)
    for call in (
        lambda: Lattice(np.array([(9, 0)]), (8, 10)),
        lambda: Lattice(np.array([(0, 7)]), (8, 10)),
        lambda: Lattice(np.array([(-1, 0)]), (8, 10)),
        lambda: Lattice(many, (8, 10)),
        lambda: Lattice(many[:1], (8, 10)).read(aligned_view(noise(0, 8, 9, 3))),
        lambda: coarse.slide(many, np.zeros((len(many), 3), np.float32), (0, 0), (1, 1)),
        lambda: coarse.slide(many[:3], np.zeros((2, 3), np.float32), (0, 0), (1, 1)),
    ):
        with pytest.raises(ValueError):
            call()


@pytest.mark.parametrize("corner", [(0, 0), (6, 1), (2, 4)])
def test_a_patch_is_found_in_a_larger_picture(corner):
    wanted, (x, y) = noise(5, 34, 51, 3), corner
    assert best_slide(wanted[y : y + 30, x : x + 45] ^ 7, wanted) == corner
    with pytest.raises(ValueError):
        best_slide(wanted, wanted[1:])
