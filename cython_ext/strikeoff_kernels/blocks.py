"""Which square blocks of the exemplar a kernel should redraw."""

import numpy as np

BLOCK = 32  # as in blocks.pxd


def checked_blocks(blocks: np.ndarray | None, rows: int, columns: int) -> np.ndarray:
    """`blocks` if it fits an image of this size; with None, a map of all its blocks."""
    shape = (-(-rows // BLOCK), -(-columns // BLOCK))
    if blocks is None:
        return np.ones(shape, np.uint8)
    if blocks.shape != shape:
        raise ValueError(f"expected {shape} blocks, not {blocks.shape}")
    return blocks
