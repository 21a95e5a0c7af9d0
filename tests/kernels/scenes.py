"""Frames and views for the kernels' tests, which need only NumPy so that they run on emulated Arm too."""

import numpy as np
import pytest

from strikeoff_kernels.view import View


def padded(image):
    """Rows further apart than they are long, as a camera's buffer has them."""
    rows, columns, _ = image.shape
    buffer = np.full((rows, 3 * columns + 29), 255, np.uint8)
    frame = buffer[:, : 3 * columns].reshape(image.shape)
    frame[:] = image
    return frame


def bottom_up(image):
    return image[::-1].copy()[::-1]


def blue_first(image):
    return image[..., ::-1].copy()[..., ::-1]


in_every_layout = pytest.mark.parametrize("layout", [np.copy, padded, bottom_up, blue_first, np.asfortranarray])


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def patches(seed, rows, columns, side=7):
    """Squares of flat colour."""
    return noise(seed, rows // side + 1, columns // side + 1, 3).repeat(side, 0).repeat(side, 1)[:rows, :columns].copy()


def cut(exemplar, corner, shape):
    """What a frame of this shape shows from `corner` (x, y) of the endless print."""
    rows, columns = (corner[1] + np.arange(shape[0])) % len(exemplar), corner[0] + np.arange(shape[1])
    return np.ascontiguousarray(exemplar[rows][:, columns % exemplar.shape[1]])


def view_of(frame, period, shift=(0, 0), gain=1, watched=None, nodes=(3, 4)):
    field, gains = np.empty((*nodes, 2), np.float32), np.empty((*nodes, 3), np.float32)
    field[:], gains[:] = shift, gain
    return View(frame, field, gains, np.ones(frame.shape[1], np.uint8) if watched is None else watched, period)


def bilinear(grid, x, y):
    column, row = np.clip(x.astype(int), 0, grid.shape[1] - 2), np.clip(y.astype(int), 0, len(grid) - 2)
    across, along = (x - column)[..., None], (y - row)[..., None]
    upper, lower = ((1 - across) * grid[each, column] + across * grid[each, column + 1] for each in (row, row + 1))
    return (1 - along) * upper + along * lower


def between_nodes(nodes, shape, x, y):
    """A grid of nodes, spread evenly over a frame of this shape, at frame positions."""
    return bilinear(nodes, x * (nodes.shape[1] - 1) / (shape[1] - 1), y * (len(nodes) - 1) / (shape[0] - 1))


def neighbours(image, periodic):
    """The nine images that hold each pixel's 3 x 3 neighbourhood."""
    wide = np.pad(image, ((1, 1), (1, 1), (0, 0)), "wrap" if periodic else "edge")
    return np.array([wide[y : y + len(image), x : x + image.shape[1]] for y in range(3) for x in range(3)])
