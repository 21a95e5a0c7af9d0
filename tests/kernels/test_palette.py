import numpy as np
import pytest

from kernels.scenes import in_every_layout, noise
from strikeoff_kernels.palette import TABLE_SHAPE, log_likelihoods, nearest_table, palettize


@pytest.mark.parametrize(
    "colours",
    [noise(0, 1, 3), noise(1, 7, 3), noise(2, 256, 3), np.uint8([[0] * 3, [255] * 3]), noise(4, 256, 3) // 32 + 90],
    ids=["one", "few", "many", "corners", "crowded, with twins"],
)
def test_each_cell_holds_the_colour_nearest_to_its_centre(colours):
    corners = 63 * np.indices((2, 2, 2)).reshape(3, -1).T
    cells = np.concatenate([corners, noise(3, 2000, 3) // 4])
    distances = ((4 * cells[:, None] + 1.5 - colours) ** 2).sum(2)
    np.testing.assert_array_equal(nearest_table(colours)[tuple(cells.T)], distances.argmin(1))


@in_every_layout
@pytest.mark.parametrize("shape", [(1, 1), (5, 1), (19, 67), (3, 256), (2, 777), (0, 4)])
def test_pixels_are_looked_up_by_their_top_six_bits(layout, shape):
    table, image = noise(0, *TABLE_SHAPE), noise(1, *shape, 3)
    wanted = table[tuple(np.moveaxis(image >> 2, 2, 0))]
    np.testing.assert_array_equal(palettize(layout(image), table), wanted)
    np.testing.assert_array_equal(palettize(image.reshape(-1, 3), table), wanted.ravel())


@pytest.mark.parametrize("count", [0, 1, 50_000])
def test_log_likelihoods_are_sums_that_do_not_underflow(count):
    logs, indices = np.log(np.random.default_rng(0).dirichlet(np.ones(256), 5)).astype(np.float32), noise(1, count)
    np.testing.assert_allclose(log_likelihoods(indices, logs), logs[:, indices].sum(1, float), rtol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        (nearest_table, [noise(0, 257, 3)]),
        (nearest_table, [noise(0, 0, 3)]),
        (nearest_table, [noise(0, 5, 4)]),
        (palettize, [noise(0, 5, 4), noise(0, *TABLE_SHAPE)]),
        (palettize, [noise(0, 5, 3), noise(0, 32, 32, 32)]),
        (log_likelihoods, [noise(0, 5), np.zeros((2, 255), np.float32)]),
    ],
)
def test_wrong_shapes_are_refused(kernel, arguments):
    with pytest.raises(ValueError):
        kernel(*arguments)
