"""Projects a scan onto the process direction, strip by strip, in linear light."""

import numpy as np

from strikeoff_kernels import _projection

_FULL_SCALE = 65535
_WIDEST_STRIP_PX = 65535  # keeps a strip's sum within 32 bits


def project(pixels: np.ndarray, light: np.ndarray, strip_px: int, blur_px: float, every: int) -> np.ndarray:
    """Mean light along each line of each strip, as float32 (lines, strips, 3).

    `pixels` is uint8 (rows, columns, 3) with any strides, and `light` gives each level's light from 0 to 1.
    A Gaussian of `blur_px` down the page removes the halftone screen; then one line in `every` is kept,
    starting with the first. Columns beyond the last whole strip are left out.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or light.shape != (256,):
        raise ValueError("pixels must be uint8 (rows, columns, 3), with a light for each of 256 levels")
    rows, columns, _ = pixels.shape
    if not (1 <= strip_px <= min(columns, _WIDEST_STRIP_PX) and rows and every >= 1 and blur_px > 0):
        raise ValueError("the strip must fit the image, and the blur and step be positive")
    lines = np.empty((rows, columns // strip_px, 3), np.float32)
    table = np.round(light * _FULL_SCALE).astype(np.uint32)
    _projection.project(pixels, table, strip_px, lines, np.zeros((rows, 3), np.uint32))
    reach = int(3 * blur_px + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / blur_px) ** 2)
    taps /= taps.sum() * strip_px * _FULL_SCALE
    out = np.zeros((-(-rows // every), *lines.shape[1:]), np.float32)
    _projection.descreen(lines.reshape(rows, -1), taps.astype(np.float32), every, out.reshape(len(out), -1))
    return out
