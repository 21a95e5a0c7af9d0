"""Nearest-palette lookup, and the product accumulators of Eichel's section 4."""

import numpy as np

from strikeoff_kernels import _palette

TABLE_SHAPE = (64, 64, 64)


def nearest_table(colours: np.ndarray) -> np.ndarray:
    """For up to 256 uint8 RGB colours, the index of the one nearest to each cell of four levels a side."""
    if colours.ndim != 2 or colours.shape[1] != 3 or not 1 <= len(colours) <= 256:
        raise ValueError("a palette is 1 to 256 RGB colours")
    table = np.empty(TABLE_SHAPE, np.uint8)
    _palette.build_table(np.ascontiguousarray(colours), table)
    return table


def palettize(pixels: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The palette index of each uint8 RGB pixel of an image or a list. Rows may be padded."""
    if pixels.ndim not in (2, 3) or pixels.shape[-1] != 3 or table.shape != TABLE_SHAPE:
        raise ValueError("expected RGB pixels and a table from nearest_table()")
    image = pixels if pixels.ndim == 3 else pixels[None]
    indices = np.empty(image.shape[:2], np.uint8)
    if indices.size:
        _palette.look_up(image if image.strides[1:] == (3, 1) else np.ascontiguousarray(image), table, indices)
    return indices.reshape(pixels.shape[:-1])


def log_likelihoods(indices: np.ndarray, log_transitions: np.ndarray) -> np.ndarray:
    """For each screen, the log of the product in equation 11, from float32 log P(colour | screen)."""
    if log_transitions.shape[1] != 256:
        raise ValueError("transition probabilities have 256 columns")
    totals = np.zeros(len(log_transitions))
    _palette.accumulate(indices, log_transitions, totals)
    return totals
