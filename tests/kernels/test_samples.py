import numpy as np
import pytest

from kernels.scenes import cut, in_every_layout, noise, view_of
from strikeoff_kernels.samples import ERROR, INK, MOST_VISITS, OWNER, VISIT, Sampler, X, Y
from strikeoff_kernels.view import LEVEL_PEDESTAL

PERIOD, SHAPE, CORNER = (31, 23), (50, 70), (-40, 1000)
EXEMPLAR = 40 + noise(0, 23, 31, 3) // 2
SITES = np.intc([(x, y) for y in range(1, 23, 3) for x in range(0, 31, 4)])
LEVELS = EXEMPLAR[SITES[:, 1], SITES[:, 0]] + float(LEVEL_PEDESTAL)
FILTERS, OWNERS = np.random.default_rng(1).normal(size=(len(SITES), 3)), np.arange(len(SITES)) % 3


def sampler_of(sites=SITES, levels=LEVELS, filters=FILTERS, owners=OWNERS):
    sampler = Sampler(4)
    sampler.use(sites, levels, filters, owners)
    return sampler


@in_every_layout
def test_each_owner_sums_the_log_errors_of_its_samples_in_view(layout):
    frame, gain, lamp = 60 + noise(2, *SHAPE, 3) // 3, np.array([0.9, 1, 1.1]), np.float32([0.02, -0.01, 0.05])
    watched = np.ones(SHAPE[1], np.uint8)
    watched[20:30] = 0
    sampler = sampler_of()
    sums = sampler.read(view_of(layout(frame), PERIOD, CORNER, gain, watched)).copy()

    site_at = np.full((23, 31, 1), -1)
    site_at[SITES[:, 1], SITES[:, 0], 0] = np.arange(len(SITES))
    site_at = cut(site_at, CORNER, SHAPE)[..., 0]
    y, x = np.nonzero((site_at >= 0) & (watched > 0) & np.pad(np.ones((47, 67), bool), (1, 2)))
    site, readings = site_at[y, x], sampler.readings
    order = np.lexsort((readings[:, X], readings[:, Y]))
    np.testing.assert_array_equal(readings[order][:, [X, Y, OWNER]], np.column_stack([x, y, OWNERS[site]]))
    np.testing.assert_array_equal(sampler.visits[readings[order, VISIT].astype(int), 0], site)
    errors = readings[order, ERROR]
    np.testing.assert_allclose(errors, np.log((frame[y, x] + LEVEL_PEDESTAL) * gain / LEVELS[site]), 0.02, 1e-6)

    owned, ones, ink = (
        OWNERS[site] == np.arange(4)[:, None],
        np.ones(len(site)),
        ((errors - lamp) * FILTERS[site]).sum(1),
    )
    np.testing.assert_allclose(sums, owned @ np.column_stack([ones, errors]), atol=1e-3)
    totals = sampler.accumulate(lamp)
    np.testing.assert_allclose(totals, owned @ np.column_stack([ones, errors - lamp, ink, ink**2]), atol=1e-3)
    np.testing.assert_allclose(readings[order, INK], ink, atol=1e-5)


@pytest.mark.parametrize(("trusted", "wanted"), [((1, 1, 1, 1), 0.1), ((1, 0, 1, 0), 0.25), ((0, 0, 0, 1), 0)])
def test_the_lamp_is_the_middle_error_of_the_trusted_owners(trusted, wanted):
    sampler = sampler_of(levels=LEVELS / np.exp([0, 0.1, 0.5])[OWNERS, None])
    sampler.read(view_of(cut(EXEMPLAR, CORNER, SHAPE), PERIOD, CORNER))
    np.testing.assert_allclose(sampler.lamp_error(np.uint8(trusted), 8), wanted, atol=1e-3)


def test_cloth_that_was_seen_before_is_known_by_its_weave():
    cloth = cut(EXEMPLAR, (0, 0), (120, 70)) + noise(3, 120, 70, 1) // 16
    sampler = sampler_of()
    sampler.read(view_of(cloth[:80], PERIOD))
    weave = sampler.weave()
    sampler.read(view_of(cloth[28:108], PERIOD, (0, 5)))
    (shared, right), (_, wrong) = sampler.share_steps(weave, 23), sampler.share_steps(weave, 0)
    assert shared > 200 and right > 0.9 * shared and abs(wrong) < 0.25 * shared
    assert sampler.share_steps(weave, 230) == (0, 0)


def test_sound_cloth_has_no_error():
    sums = sampler_of().read(view_of(cut(EXEMPLAR, CORNER, SHAPE), PERIOD, CORNER))
    assert sums[:3, 0].min() > 50
    np.testing.assert_allclose(sums[:, 1:], 0, atol=1e-4)


@pytest.mark.parametrize(("sites", "least", "most"), [(0, 0, 0), (1, MOST_VISITS // 2, MOST_VISITS)])
def test_no_sites_and_too_many_repeats_are_survived(sites, least, most):
    sampler = sampler_of(np.zeros((sites, 2), np.intc), LEVELS[:sites], FILTERS[:sites], OWNERS[:sites])
    assert least <= sampler.read(view_of(noise(0, 150, 150, 3), (1, 1)))[0, 0] <= most


def test_wrong_shapes_are_refused():
    for call in (
        lambda: sampler_of(levels=LEVELS[1:]),
        lambda: sampler_of(owners=OWNERS + 2),
        lambda: sampler_of(owners=OWNERS - 1),
        lambda: sampler_of().accumulate(np.zeros(2, np.float32)),
    ):
        with pytest.raises(ValueError):
            call()
