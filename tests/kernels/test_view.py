import numpy as np
import pytest

from kernels.scenes import between_nodes, bilinear, in_every_layout, noise, view_of
from strikeoff_kernels.view import LEVEL_PEDESTAL, View, aligned_view

SHAPE = (37, 53)


@in_every_layout
def test_reading_undoes_the_field_and_applies_the_gain(layout):
    rng, frame = np.random.default_rng(0), noise(0, *SHAPE, 3)
    shift, gain = rng.uniform(-0.3, 0.3, (3, 4, 2)) + np.array([-40.5, 211.25]), rng.uniform(0.8, 1.2, (3, 4, 3))
    view = view_of(layout(frame), (20, 30), shift, gain)
    x, y = rng.uniform(0.1, SHAPE[1] - 1.1, 200), rng.uniform(0.1, SHAPE[0] - 1.1, 200)
    points = np.column_stack([x, y]) + between_nodes(shift, SHAPE, x, y)

    colours, places, seen = view.read(points.astype(np.float32))

    assert seen.all()
    assert view.to_exemplar(x[0], y[0]) == pytest.approx(points[0], abs=1e-3)
    np.testing.assert_allclose(places, np.column_stack([x, y]), atol=2e-3)
    expected = (bilinear(frame, x, y) + LEVEL_PEDESTAL) * between_nodes(gain, SHAPE, x, y)
    np.testing.assert_allclose(colours, expected, atol=0.3)


def test_points_outside_the_frame_or_under_a_mask_are_not_seen():
    watched = np.ones(SHAPE[1], np.uint8)
    watched[10:20] = 0
    view = view_of(noise(0, *SHAPE, 3), (9, 9), watched=watched)
    inside = [(0, 0), (51.9, 35.9), (9.9, 5), (20, 5)]
    outside = [(-0.1, 5), (5, -0.1), (52, 5), (5, 36), (10, 5), (19.9, 5), (1e6, -1e6)]
    colours, _, seen = view.read(np.float32(inside + outside))
    assert seen.tolist() == [True] * len(inside) + [False] * len(outside)
    assert not colours[~seen].any()


def test_a_view_follows_changes_to_its_field():
    view = aligned_view(noise(0, 2, 2, 3))
    view.field[:] += (3, -4)
    assert view.to_exemplar(1, 1) == (4, -3)


@pytest.mark.parametrize("period", [(1, 1), (3, 2), (17, 90), (200, 11)])
@pytest.mark.parametrize("shift", [(0, 0), (-61.5, -7.25), (1000, 4321)])
def test_every_repeat_of_a_site_in_view_is_visited_once(period, shift):
    sites = np.unique(np.random.default_rng(1).integers(0, period[::-1], (60, 2)), axis=0)[:, ::-1].astype(np.intc, "C")
    visits, margin = np.zeros((4000, 3), np.intc), 4
    count = view_of(noise(0, *SHAPE, 3), period, shift).visit(sites, margin, visits)

    def repeats(at, axis):
        low, high = shift[axis] + margin, shift[axis] + SHAPE[1 - axis] - margin
        return [each for each in range(int(np.ceil(low)), int(np.ceil(high))) if each % period[axis] == at]

    wanted = [[n, x, y] for n, site in enumerate(sites) for x in repeats(site[0], 0) for y in repeats(site[1], 1)]
    assert sorted(visits[:count].tolist()) == wanted


@pytest.mark.parametrize("shift", [np.inf, -np.inf, np.nan, 3e9])
def test_a_field_that_has_diverged_shows_no_site(shift):
    view = view_of(noise(0, *SHAPE, 3), (9, 9), shift)
    assert view.visit(np.zeros((1, 2), np.intc), 0, np.zeros((10, 3), np.intc)) == 0


def test_visits_stop_at_the_end_of_their_array():
    memory = np.full((11, 3), -1, np.intc)
    assert view_of(noise(0, *SHAPE, 3), (2, 2)).visit(np.zeros((1, 2), np.intc), 0, memory[:10]) == 10
    assert (memory[10] == -1).all()


@pytest.mark.parametrize(
    "wrong",
    [
        {"frame": np.zeros((4, 5), np.uint8)},
        {"frame": np.zeros((4, 5, 4), np.uint8)},
        {"frame": np.zeros((4, 5, 3), np.uint16)},
        {"frame": np.zeros((1, 5, 3), np.uint8)},
        {"field": np.zeros((2, 2, 1), np.float32)},
        {"field": np.zeros((1, 2, 2), np.float32), "gain": np.ones((1, 2, 3), np.float32)},
        {"gain": np.ones((3, 2, 3), np.float32)},
        {"watched": np.ones(4, np.uint8)},
        {"period": (0, 4)},
    ],
)
def test_parts_that_do_not_fit_are_refused(wrong):
    sound = aligned_view(np.zeros((4, 5, 3), np.uint8))
    parts = {name: getattr(sound, name) for name in ("frame", "field", "gain", "watched")} | {"period": (5, 4)}
    with pytest.raises(ValueError):
        View(*(parts | wrong).values())
