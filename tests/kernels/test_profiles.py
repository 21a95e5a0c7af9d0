"""The two kernels behind bands: a page's projection, and the web's joined profile."""

import numpy as np
import pytest

from kernels.scenes import in_every_layout, noise
from strikeoff_kernels.profile import Track
from strikeoff_kernels.projection import descreen, project

LIGHT = np.linspace(0, 1, 256) ** 2.2


@in_every_layout
@pytest.mark.parametrize("sideways", [False, True])
@pytest.mark.parametrize("from_end", [False, True])
@pytest.mark.parametrize(("shape", "strip_px", "pieces"), [((1, 1), 1, 1), ((41, 67), 13, 9), ((35, 30), 30, 40)])
def test_projection_is_the_mean_light_of_each_strip(layout, sideways, from_end, shape, strip_px, pieces):
    page = noise(0, *shape, 3)
    light = LIGHT[page.swapaxes(0, 1) if sideways else page]
    strips, spare = divmod(light.shape[1], strip_px)
    wanted = light[:, spare * from_end :][:, : strips * strip_px].reshape(-1, strips, strip_px, 3).mean(2)
    wanted = wanted.swapaxes(0, 1) if sideways else wanted
    found = project(np.array_split(layout(page), pieces), shape, LIGHT, strip_px, sideways, from_end)
    np.testing.assert_allclose(found, wanted, atol=1e-5)
    np.testing.assert_array_equal(
        project([page[..., 1]], shape, LIGHT, strip_px, sideways, from_end)[..., 2], found[..., 1]
    )


def test_the_widest_white_strip_does_not_overflow():
    np.testing.assert_allclose(project([np.full((1, 65535), 255, np.uint8)], (1, 65535), LIGHT, 65535), 1, rtol=1e-5)


@pytest.mark.parametrize(("rows", "every"), [(1, 1), (41, 3), (5, 9)])
def test_descreening_is_a_gaussian_down_the_page(rows, every):
    lines, reach = np.float32(noise(0, rows, 5, 3) / 255), np.arange(-9, 10)
    taps, near = np.exp(-0.5 * (reach / 1.5) ** 2), np.arange(0, rows, every)[:, None] + reach
    wanted = np.einsum("t,rtsc->rsc", taps / taps.sum(), lines[near.clip(0, rows - 1)])
    np.testing.assert_allclose(descreen(lines, 1.5, every), wanted, atol=1e-3)


def banded_track(bands):
    track, rng = Track(600), np.random.default_rng(0)
    for start_mm in np.arange(0, 390, 95.3):
        at_mm = start_mm + 0.5 * np.arange(400)
        residual = sum(height * np.exp(-0.5 * ((at_mm - centre) / 1.2) ** 2) for centre, height in bands)
        lamp = rng.normal(0, 0.1)
        track.add(start_mm, 0.5, np.float32(residual + rng.normal(lamp, 0.002, 400)), np.ones(400, np.float32))
    return track


def test_bands_are_found_across_overlapping_frames_whatever_their_lamps():
    marks, spans, _ = banded_track([(150.4, 0.05), (333, -0.04)]).find_marks(0, 600, 5, 0.01)
    np.testing.assert_allclose([mark[0] for mark in marks], [150.4, 333], atol=0.3)
    np.testing.assert_allclose([mark[1] for mark in marks], [0.05, -0.04], rtol=0.2)
    assert [mark[2] for mark in marks] == [2, 2] and len(spans) == 1


def test_advancing_moves_the_marks_up():
    track = banded_track([(150, 0.05), (333, 0.05)])
    track.advance(200)
    assert [round(mark[0]) for mark in track.find_marks(-5, 900, 5, 0.01)[0]] == [133]
    track.advance(1000)
    assert track.find_marks(0, 600, 5, 0.01)[:2] == ([], [])


def test_wrong_shapes_are_refused():
    page, ones = noise(0, 4, 4, 3), np.ones(10, np.float32)
    for call in (
        lambda: project([page[..., :2]], page.shape[:2], LIGHT, 2),
        lambda: project([page], page.shape[:2], LIGHT[1:], 2),
        lambda: project([page], page.shape[:2], LIGHT, 5),
        lambda: project([page, page], page.shape[:2], LIGHT, 2),
        lambda: descreen(np.float32(page), 1, 0),
        lambda: Track(50).add(0, 1, ones, ones[1:]),
        lambda: Track(50).add(-1, 1, ones, ones),
        lambda: Track(50).add(45, 1, ones, ones),
        lambda: Track(50).add(0, float("nan"), ones, ones),
    ):
        with pytest.raises(ValueError):
            call()
