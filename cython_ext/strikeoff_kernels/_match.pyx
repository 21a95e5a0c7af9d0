# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Finds a frame on a coarse copy of the exemplar."""

from libc.stdint cimport int64_t, uint8_t, uint16_t

from ._view cimport PEDESTAL, View, blend, cell_at, pixel_at, prefetch, wrap
from .simd cimport pair_target, source, vectorised

cdef enum:
    # One pixel can cost no more than this, so that a missing screen does not outweigh the others.
    MOST_COST = 40
    LANES = 64


def read_lattice(View view, const int[:, ::1] lattice, float[:, ::1] colours):
    cdef float gain[3]
    cdef const uint8_t* upper
    cdef const uint8_t* lower
    cdef int n, k
    with nogil:
        for n in range(lattice.shape[0]):
            prefetch(pixel_at(view, lattice[n, 0], lattice[n, 1]))
            prefetch(pixel_at(view, lattice[n, 0], lattice[n, 1] + 1))
        for n in range(lattice.shape[0]):
            upper = pixel_at(view, lattice[n, 0], lattice[n, 1])
            lower = upper + view.stride
            blend(view, view.gains, 3, cell_at(view, lattice[n, 0], lattice[n, 1]), gain)
            for k in range(3):
                colours[n, k] = gain[k] * (<float>0.25 * (upper[k] + upper[k + 3] + lower[k] + lower[k + 3]) + <float>PEDESTAL)


cdef inline void add_costs(source reds, Py_ssize_t pitch, const uint8_t* colour, pair_target costs) noexcept nogil:
    cdef const uint8_t* greens = reds + pitch
    cdef const uint8_t* blues = reds + 2 * pitch
    cdef uint8_t red = colour[0], green = colour[1], blue = colour[2], by_red, by_green, by_blue, most = MOST_COST
    cdef int k
    for k in range(LANES):
        by_red = max(reds[k], red) - min(reds[k], red)
        by_green = max(greens[k], green) - min(greens[k], green)
        by_blue = max(blues[k], blue) - min(blues[k], blue)
        costs[k] += <uint8_t>(min(by_red, most) + min(by_green, most) + min(by_blue, most))


cdef vectorised add_point(const uint8_t* coarse, int columns, Py_ssize_t pitch, int x, const uint8_t* colour, uint16_t* costs,
                          int across, int runs) noexcept nogil:
    cdef int step, run
    for step in range(across):
        for run in range(runs):
            add_costs(coarse + 3 * x * pitch + run * LANES, pitch, colour, costs)
            costs += LANES
        x = x + 1 if x + 1 < columns else 0


def slide(const uint8_t[:, :, ::1] coarse, int rows, const int[:, ::1] cells, const float[:, ::1] colours, int left, int top,
          uint16_t[:, ::1] costs):
    cdef uint8_t colour[3]
    cdef int n, k
    with nogil:
        for n in range(cells.shape[0]):
            for k in range(3):
                colour[k] = <uint8_t>min(max(colours[n, k] - <float>PEDESTAL + <float>0.5, <float>0), <float>255)
            add_point(&coarse[0, 0, wrap(cells[n, 1] + top, rows)], coarse.shape[0], coarse.shape[2],
                      wrap(cells[n, 0] + left, coarse.shape[0]), colour, &costs[0, 0], costs.shape[0], costs.shape[1] // LANES)


def cheapest(const uint16_t[:, :] costs, const float[::1] across, const float[::1] along):
    cdef int columns = costs.shape[0], rows = costs.shape[1], x, y, column = 0, row = 0, lowest, least = 65535
    cdef float cost, best = 1e30
    for x in range(columns):
        for y in range(rows):
            least = min(least, costs[x, y])
    for y in range(rows):
        lowest = 65535
        for x in range(columns):
            lowest = min(lowest, costs[x, y])
        cost = lowest + (least + 1) * along[y]
        if cost < best:
            best, row = cost, y
    best = 1e30
    for x in range(columns):
        cost = costs[x, row] + (least + 1) * across[x]
        if cost < best:
            best, column = cost, x
    return column, row


cdef vectorised add_squares(const uint8_t* seen, const uint8_t* wanted, int count, int shifts, int64_t* totals) noexcept nogil:
    cdef int shift, k, total
    cdef short step
    for shift in range(shifts):
        total = 0
        for k in range(count):
            step = seen[k] - wanted[3 * shift + k]
            total += step * step
        totals[shift] += total


def slide_patch(const uint8_t[:, :, ::1] seen, const uint8_t[:, :, ::1] wanted, int64_t[:, ::1] totals):
    cdef int down, y
    with nogil:
        for down in range(totals.shape[0]):
            for y in range(seen.shape[0]):
                add_squares(&seen[y, 0, 0], &wanted[y + down, 0, 0], 3 * seen.shape[1], totals.shape[1], &totals[down, 0])
