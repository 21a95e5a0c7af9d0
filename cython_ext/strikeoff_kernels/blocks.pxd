# The exemplar is redrawn in square blocks, so that moving one screen costs only the blocks that it touches.
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from ._view cimport prefetch

cdef enum:
    BLOCK = 32
    # A block's row with a pixel on each side, and room for a last copy to overrun.
    WIDE = 36


cdef inline void gather_row(const uint8_t* row, int width, int left, int columns, int depth, bint periodic, uint8_t* out) noexcept nogil:
    """Copies `columns` pixels from `left` on, and one more on each side."""
    if left > 0 and left + BLOCK < width:
        memcpy(out, row + (left - 1) * depth, (BLOCK + 2) * depth)
        prefetch(row + (left + 2 * BLOCK) * depth)
        prefetch(row + (left + 2 * BLOCK) * depth + 48)
        return
    cdef int before = left - 1 if left else (width - 1 if periodic else 0)
    cdef int after = left + columns if left + columns < width else (0 if periodic else width - 1)
    memcpy(out, row + before * depth, depth)
    memcpy(out + depth, row + left * depth, columns * depth)
    memcpy(out + (columns + 1) * depth, row + after * depth, depth)


cdef inline void put_row(const uint8_t* colours, int count, uint8_t* row) noexcept nogil:
    """Copies `count` bytes into an RGB image."""
    if count == 3 * BLOCK:
        memcpy(row, colours, 3 * BLOCK)
        prefetch(row + 6 * BLOCK)
        prefetch(row + 6 * BLOCK + 48)
    else:
        memcpy(row, colours, count)
