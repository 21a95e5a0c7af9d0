# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Nearest-palette table and lookup."""

from libc.stdint cimport uint8_t

from .simd cimport vectorised


cdef vectorised fill_table(const uint8_t* colours, int count, uint8_t* table) noexcept nogil:
    # Distances are doubled, to put the cell's centre on a whole number, and carry the index in their low byte.
    cdef int blues[256][64]
    cdef int best[64]
    cdef int red, green, blue, n, partial
    for n in range(count):
        for blue in range(64):
            blues[n][blue] = square(8 * blue + 3 - 2 * colours[3 * n + 2]) << 8 | n
    for red in range(64):
        for green in range(64):
            for blue in range(64):
                best[blue] = 0x7FFFFFFF
            for n in range(count):
                partial = square(8 * red + 3 - 2 * colours[3 * n]) + square(8 * green + 3 - 2 * colours[3 * n + 1]) << 8
                for blue in range(64):
                    best[blue] = min(best[blue], partial + blues[n][blue])
            for blue in range(64):
                table[red << 12 | green << 6 | blue] = best[blue] & 255


cdef inline int square(int value) noexcept nogil:
    return value * value


def build_table(const uint8_t[:, ::1] colours, uint8_t[:, :, ::1] table):
    with nogil:
        fill_table(&colours[0, 0], colours.shape[0], &table[0, 0, 0])


def look_up(const uint8_t[:, :, :] image, const uint8_t[:, :, ::1] table, uint8_t[:, ::1] indices):
    cdef const uint8_t* cells = &table[0, 0, 0]
    cdef const uint8_t* row
    cdef uint8_t* out
    cdef Py_ssize_t x, y, columns = image.shape[1]
    with nogil:
        for y in range(image.shape[0]):
            row, out = &image[y, 0, 0], &indices[y, 0]
            for x in range(columns):
                out[x] = nearest(cells, row + 3 * x)


def accumulate(const uint8_t[::1] indices, const float[:, ::1] log_transitions, double[::1] totals):
    cdef Py_ssize_t n, screen
    with nogil:
        for screen in range(totals.shape[0]):
            for n in range(indices.shape[0]):
                totals[screen] += log_transitions[screen, indices[n]]
