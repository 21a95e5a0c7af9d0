import numpy as np
import pytest

from strikeoff_kernels.drape import Drape

RNG = np.random.default_rng(0)
USUAL, BENT = RNG.normal(size=(2, 3, 4, 2)).astype(np.float32)
TERMS, GAUGES = np.linalg.qr(RNG.normal(size=(12, 3)))[0], RNG.normal(size=(2, 24)).astype(np.float32)


def bent_drape():
    drape = Drape(USUAL, TERMS, GAUGES)
    drape.start_at(30, -7)
    drape.field[...] += BENT
    return drape


def test_the_prior_adopts_only_the_broad_part():
    drape = bent_drape()
    assert drape.adopt() == pytest.approx(np.abs(BENT).max(), abs=1e-4)
    broad = (TERMS @ TERMS.T @ BENT.reshape(-1, 2)).reshape(BENT.shape)
    np.testing.assert_allclose(drape.prior, USUAL + np.array([30, -7]) + broad, atol=1e-4)


def test_the_usual_shape_comes_to_the_fields_but_not_to_its_place():
    drape = bent_drape()
    mean = drape.field.mean((0, 1))
    assert drape.mean() == pytest.approx(mean, abs=1e-4)
    assert [drape.settle() for _ in range(30)][-1] == pytest.approx(mean[0], abs=1e-4)
    np.testing.assert_allclose(drape.usual, drape.field - mean, atol=0.1 * np.abs(BENT).max())


def test_a_shape_that_no_frame_bears_out_fades():
    drape = bent_drape()
    for _ in range(400):
        drape.settle()
        drape.start_at(0, 0)
    np.testing.assert_allclose(drape.usual - drape.usual.mean((0, 1)), USUAL - USUAL.mean((0, 1)), atol=1e-3)


def test_gauges_measure_the_field():
    drape = bent_drape()
    assert drape.gauge() == pytest.approx(GAUGES @ drape.field.ravel(), abs=1e-3)


def test_wrong_shapes_are_refused():
    with pytest.raises(ValueError):
        Drape(USUAL, TERMS[1:], GAUGES)
