"""Projects a scan onto the process direction, strip by strip, in linear light."""

from collections.abc import Iterable

import numpy as np

from strikeoff_kernels import _projection

_FULL_SCALE = 65535
_WIDEST_STRIP_PX = 65535  # keeps a strip's sum within 32 bits


def project(
    pieces: Iterable[np.ndarray],
    shape: tuple[int, int],
    light: np.ndarray,
    strip_px: int,
    sideways: bool = False,
    from_end: bool = False,
) -> np.ndarray:
    """Mean light across each strip, as float32 (rows, strips, 3), or if `sideways` (strips, columns, 3).

    The picture has `shape`, and comes from the top in uint8 pieces of whole rows, grey or RGB, with any strides.
    `light` gives each level's light from 0 to 1. What does not fill a strip is left out at the end, or with
    `from_end` at the start.
    """
    rows, columns = shape
    breadth = rows if sideways else columns
    if light.shape != (256,) or not (1 <= strip_px <= min(breadth, _WIDEST_STRIP_PX) and min(shape) > 0):
        raise ValueError("the strip must fit the picture, and each of 256 levels have a light")
    strips, margin = breadth // strip_px, breadth % strip_px if from_end else 0
    table, scratch = np.round(light * _FULL_SCALE).astype(np.uint32), np.zeros((max(shape), 3), np.uint32)
    sums = np.zeros((strips, columns, 3) if sideways else (rows, strips, 3), np.float32)
    part, top = np.empty((columns, 1, 3), np.float32), 0
    for piece in pieces:
        if piece.dtype != np.uint8 or piece.shape[1:] not in ((columns,), (columns, 3)) or top + len(piece) > rows:
            raise ValueError(f"pieces must be uint8, grey or RGB, and make up {rows} rows of {columns}")
        pixels = piece if piece.ndim == 3 else np.broadcast_to(piece[..., None], (*piece.shape, 3))
        first, top = top - margin, top + len(piece)
        if not sideways:
            _projection.project(pixels[:, margin:], table, strip_px, sums[top - len(piece) : top], scratch)
            continue
        for strip in range(max(first // strip_px, 0), min(-((margin - top) // strip_px), strips)):
            share = pixels[max(strip * strip_px - first, 0) : (strip + 1) * strip_px - first]
            _projection.project(share.swapaxes(0, 1), table, len(share), part, scratch)
            sums[strip] += part[:, 0]
    sums /= strip_px * _FULL_SCALE
    return sums


def descreen(lines: np.ndarray, blur_px: float, every: int) -> np.ndarray:
    """Blurs float32 lines down the page with a Gaussian, and keeps one in `every`, starting with the first."""
    if not (len(lines) and every >= 1 and blur_px > 0):
        raise ValueError("there must be lines, and the blur and step be positive")
    reach = int(3 * blur_px + 0.5)
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / blur_px) ** 2)
    out = np.zeros((-(-len(lines) // every), *lines.shape[1:]), np.float32)
    flat = np.ascontiguousarray(lines).reshape(len(lines), -1)
    _projection.descreen(flat, (taps / taps.sum()).astype(np.float32), every, out.reshape(len(out), -1))
    return out
