"""A frame together with where it lies on the exemplar."""

import numpy as np

from strikeoff_kernels._view import LEVEL_PEDESTAL, View

__all__ = ["LEVEL_PEDESTAL", "View", "aligned_view"]


def aligned_view(image: np.ndarray) -> View:
    """A view of an image that already matches its reference pixel for pixel, and in brightness."""
    rows, columns = image.shape[:2]
    field, gain = np.zeros((2, 2, 2), np.float32), np.ones((2, 2, 3), np.float32)
    return View(image, field, gain, np.ones(columns, np.uint8), (columns, rows))
