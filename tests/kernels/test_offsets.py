import numpy as np
import pytest

from strikeoff_kernels.offsets import Offsets

PIXEL_MM = (0.4, 0.5)


def feed(offsets, across_along, frames=1, information=1e4):
    errors = np.pad(np.array(across_along, float), ((0, 0), (0, 2)))
    for _ in range(frames):
        offsets.update(errors, np.ones_like(errors) * information, np.full((len(errors), 2), 100, np.float32))


def test_errors_count_from_the_largest_group_that_agrees():
    offsets = Offsets(5, PIXEL_MM)
    feed(offsets, [(3, 1), (3, 1), (0, 0), (-4, 2), (9, 9)], 3)
    np.testing.assert_allclose(offsets.values[:, :2], [(0, 0), (0, 0), (-1.2, -0.5), (-2.8, 0.5), (2.4, 4)], atol=0.01)
    assert offsets.reading_um(2)[0] == pytest.approx([-1200, -500, 0], abs=10)


def test_a_screen_is_measured_from_where_it_is_drawn():
    offsets = Offsets(3, PIXEL_MM)
    offsets.drawn[1] = (2, -2)
    feed(offsets, [(0, 0), (0.5, 0), (0, 0)], 3)
    assert offsets.known(1) == pytest.approx((1, -1, 0), abs=0.01)


def test_noise_is_smoothed_and_a_jump_is_followed_at_once():
    offsets = Offsets(3, PIXEL_MM)
    feed(offsets, [(0, 0)] * 3, 30)
    feed(offsets, [(0, 0), (0.1, 0), (0, 0)])
    assert 0 < offsets.values[1, 0] < 0.015 and not any(offsets.jumped)
    feed(offsets, [(0, 0), (2, 0), (0, 0)])
    assert offsets.values[1, 0] == pytest.approx(0.8, abs=0.01) and offsets.jumped == [False, True, False]


def test_a_screen_that_is_unusable_or_hardly_seen_stays_unknown():
    offsets = Offsets(4, PIXEL_MM)
    offsets.usable[0] = False
    feed(offsets, [(1, 1)] * 4, information=np.array([[1e4], [1], [1e4], [1e4]]))
    assert offsets.measured == [False, False, True, True]
    assert [offsets.known(screen) for screen in range(3)] == [None, None, (0, 0, 0)]


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError):
        feed(Offsets(3, PIXEL_MM), [(0, 0)] * 2)
    with pytest.raises(IndexError):
        Offsets(3, PIXEL_MM).reading_um(3)
