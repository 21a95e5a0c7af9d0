import numpy as np
import pytest

from strikeoff_kernels.surprise import DARKEST, GAMMA, WHITE, surprise


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 5), (4, 700), (2, 3, 17)])
def test_surprise_grows_with_lightness_and_chroma_each_on_its_own_scale(shape):
    rng = np.random.default_rng(0)
    light, colours = rng.uniform(-0.05, 1.2, (3, *shape)), rng.uniform(14, 280, (shape[-1], 3))
    lightness_sigma = rng.uniform(0.02, 0.3, shape[-1])
    error = np.log(WHITE * np.maximum(np.moveaxis(light, 0, -1), DARKEST) ** (1 / GAMMA) / colours)
    wanted = np.log1p((error.mean(-1) / lightness_sigma) ** 2 + 3 * error.var(-1) / 0.05**2)
    np.testing.assert_allclose(surprise(light, colours, lightness_sigma, 0.05), wanted, atol=2e-3)


def test_wrong_shapes_are_refused():
    for light, colours in (((2, 4), (4, 3)), ((3, 4), (5, 3)), ((3, 4), (4, 2))):
        with pytest.raises(ValueError):
            surprise(np.ones(light), np.ones(colours), 1, 1)
