# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Nearest-palette table and lookup."""

from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from ._view cimport prefetch
from .simd cimport vectorised

cdef enum:
    SIDE = 8  # of a block of the table, in cells
    QUADS = 64  # groups of four pixels that are looked up together
    AHEAD_BYTES = 3072


# Levels are doubled, to put a cell's centre on a whole number. A distance carries its colour's index in the low byte.
cdef struct Palette:
    int count
    int red[256]
    int green[256]
    int blue[256]


cdef inline int square(int value) noexcept nogil:
    return value * value


cdef inline int find_rivals(const Palette* palette, int red, int green, int blue, int* rivals) noexcept nogil:
    """Lists the colours that, somewhere in the block around this centre, beat the colour nearest to the centre."""
    cdef int distances[256]
    cdef int leads[256]
    cdef int n, count = 0, least = 0x7FFFFFFF
    for n in range(palette.count):
        distances[n] = square(red - palette.red[n]) + square(green - palette.green[n]) + square(blue - palette.blue[n])
        least = min(least, distances[n] << 8 | n)
    red, green, blue = palette.red[least & 255], palette.green[least & 255], palette.blue[least & 255]
    # The difference of two squared distances is linear, so it is greatest in a corner.
    for n in range(palette.count):
        leads[n] = (least >> 8) - distances[n] + 8 * (SIDE - 1) * (
            abs(red - palette.red[n]) + abs(green - palette.green[n]) + abs(blue - palette.blue[n])
        )
    for n in range(palette.count):
        rivals[count] = n
        count += leads[n] >= 0
    return count


cdef vectorised fill_block(const Palette* palette, int red, int green, int blue, uint8_t* table) noexcept nogil:
    cdef int rivals[256]
    cdef int plane[SIDE * SIDE]
    cdef int best[SIDE * SIDE * SIDE]
    cdef uint8_t winners[SIDE * SIDE * SIDE]
    cdef int centre = 4 * SIDE - 1, rival, n, layer, k, partial
    for k in range(SIDE * SIDE * SIDE):
        best[k] = 0x7FFFFFFF
    for rival in range(find_rivals(palette, 8 * red + centre, 8 * green + centre, 8 * blue + centre, rivals)):
        n = rivals[rival]
        for k in range(SIDE * SIDE):
            plane[k] = square(8 * (green + k // SIDE) + 3 - palette.green[n])
            plane[k] = plane[k] + square(8 * (blue + k % SIDE) + 3 - palette.blue[n]) << 8 | n
        for layer in range(SIDE):
            partial = square(8 * (red + layer) + 3 - palette.red[n]) << 8
            for k in range(SIDE * SIDE):
                best[layer * SIDE * SIDE + k] = min(best[layer * SIDE * SIDE + k], partial + plane[k])
    for k in range(SIDE * SIDE * SIDE):
        winners[k] = best[k] & 255
    for layer in range(SIDE):
        for k in range(SIDE):
            memcpy(table + (red + layer << 12 | green + k << 6 | blue), winners + SIDE * (SIDE * layer + k), SIDE)


def build_table(const uint8_t[:, ::1] colours, uint8_t[:, :, ::1] table):
    cdef Palette palette
    cdef int n, red, green, blue
    with nogil:
        palette.count = colours.shape[0]
        for n in range(palette.count):
            palette.red[n], palette.green[n], palette.blue[n] = 2 * colours[n, 0], 2 * colours[n, 1], 2 * colours[n, 2]
        for red in range(64 // SIDE):
            for green in range(64 // SIDE):
                for blue in range(64 // SIDE):
                    fill_block(&palette, SIDE * red, SIDE * green, SIDE * blue, &table[0, 0, 0])


cdef inline uint32_t word_at(const uint8_t* start) noexcept nogil:
    cdef uint32_t word
    memcpy(&word, start, 4)
    return word


cdef inline uint32_t cell_of(uint32_t colour) noexcept nogil:
    """As in `nearest`, for the low three bytes of a little-endian word."""
    return (colour & 0xFCu) << 10 | (colour & 0xFC00u) >> 4 | colour >> 18 & 63u


cdef vectorised look_up_quads(const uint8_t* pixels, int count, const uint8_t* table, uint8_t* out) noexcept nogil:
    # Four pixels are three words. Their cells are worked out in vectors, which leaves two loads a pixel.
    cdef uint32_t cells[4][QUADS]
    cdef uint32_t first, second, third
    cdef int quad, k
    # Without this, a large frame waits for memory in the first loop and leaves it idle in the second.
    for k in range(12 * QUADS // 64):
        prefetch(pixels + AHEAD_BYTES + 64 * k)
    for quad in range(count):
        first, second = word_at(pixels + 12 * quad), word_at(pixels + 12 * quad + 4)
        third = word_at(pixels + 12 * quad + 8)
        cells[0][quad] = cell_of(first)
        cells[1][quad] = cell_of(first >> 24 | second << 8)
        cells[2][quad] = cell_of(second >> 16 | third << 16)
        cells[3][quad] = cell_of(third >> 8)
    for quad in range(count):
        for k in range(4):
            out[4 * quad + k] = table[cells[k][quad]]


def look_up(const uint8_t[:, :, :] image, const uint8_t[:, :, ::1] table, uint8_t[:, ::1] indices):
    cdef const uint8_t* cells = &table[0, 0, 0]
    cdef const uint8_t* row
    cdef uint8_t* out
    cdef Py_ssize_t x, y, batch, columns = image.shape[1]
    with nogil:
        for y in range(image.shape[0]):
            row, out = &image[y, 0, 0], &indices[y, 0]
            for batch in range(columns // (4 * QUADS) + 1):
                x = 4 * QUADS * batch
                look_up_quads(row + 3 * x, min(QUADS, (columns - x) // 4), cells, out + x)
            for x in range(columns - columns % 4, columns):
                out[x] = nearest(cells, row + 3 * x)


def accumulate(const uint8_t[::1] indices, const float[:, ::1] log_transitions, double[::1] totals):
    cdef Py_ssize_t n, screen
    with nogil:
        for screen in range(totals.shape[0]):
            for n in range(indices.shape[0]):
                totals[screen] += log_transitions[screen, indices[n]]
