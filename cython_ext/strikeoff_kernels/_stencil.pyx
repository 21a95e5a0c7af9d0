# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Tries a screen's stencil in other places against what the cloth shows."""

from libc.stdint cimport uint8_t

from ._view cimport wrap

cdef enum:
    LEVELS = 8


cdef inline float cost_of(const float* costs, float cover) noexcept nogil:
    cdef float level = cover * <float>((LEVELS - 1) / 255.001)
    cdef int lower = <int>level
    return costs[lower] + (level - lower) * (costs[lower + 1] - costs[lower])


cdef inline int step_back(int value, int period) noexcept nogil:
    return value if 0 <= value < period else wrap(value, period)


def try_shifts(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[:, ::1] shifts,
               float[::1] totals):
    cdef int n, k, rows = cover.shape[0], columns = cover.shape[1]
    cdef uint8_t value
    with nogil:
        for n in range(points.shape[0]):
            for k in range(shifts.shape[0]):
                value = cover[step_back(points[n, 1] - shifts[k, 1], rows), step_back(points[n, 0] - shifts[k, 0], columns)]
                if value:
                    totals[k] += (costs[n, LEVELS - 1] if value == 255 else cost_of(&costs[n, 0], value)) - costs[n, 0]


def try_trails(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[::1] lengths,
               float strength, float[::1] totals):
    cdef int n, k, behind, x, y, total, rows = cover.shape[0]
    with nogil:
        for n in range(points.shape[0]):
            x, y = step_back(points[n, 0], cover.shape[1]), step_back(points[n, 1], rows)
            total = behind = 0
            for k in range(lengths.shape[0]):
                while behind <= lengths[k]:
                    total += cover[step_back(y - behind, rows), x]
                    behind += 1
                totals[k] += cost_of(&costs[n, 0], max(cover[y, x], strength * total / behind)) - costs[n, 0]
