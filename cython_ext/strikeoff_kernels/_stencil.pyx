# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Moves a screen's stencil, and tries it in other places against what the cloth shows."""

from libc.stdint cimport uint8_t

from ._view cimport wrap
from .simd cimport vectorised

cdef enum:
    LEVELS = 8
    AT_ONCE = 1024


cdef inline void find_ramps(const float* costs, float* ramps) noexcept nogil:
    cdef int step
    for step in range(LEVELS - 1):
        ramps[step] = costs[step + 1] - costs[step]


cdef inline float rise(const float* ramps, float cover) noexcept nogil:
    """The cost of this cover over that of none. A sum of ramps needs no look-up, so it vectorises."""
    cdef float level = cover * <float>((LEVELS - 1) / 255.0), total = 0, none = 0, whole = 1
    cdef int step
    for step in range(LEVELS - 1):
        total += ramps[step] * min(max(level - <float>step, none), whole)
    return total


cdef inline int step_back(int value, int period) noexcept nogil:
    return value if 0 <= value < period else wrap(value, period)


cdef vectorised add_shifted(const uint8_t* cover, int rows, int columns, const int* point, const float* costs, const int* shifts,
                            int count, int reach, float* totals) noexcept nogil:
    cdef uint8_t seen[AT_ONCE]
    cdef float ramps[LEVELS - 1]
    cdef int x = step_back(point[0], columns), y = step_back(point[1], rows), k
    cdef const uint8_t* centre = cover + <Py_ssize_t>y * columns + x
    if reach <= x < columns - reach and reach <= y < rows - reach:
        for k in range(count):
            seen[k] = centre[-shifts[2 * k + 1] * columns - shifts[2 * k]]
    else:
        for k in range(count):
            seen[k] = cover[<Py_ssize_t>step_back(y - shifts[2 * k + 1], rows) * columns + step_back(x - shifts[2 * k], columns)]
    find_ramps(costs, ramps)
    for k in range(count):
        totals[k] += rise(ramps, seen[k])


def try_shifts(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[:, ::1] shifts,
               int reach, float[::1] totals):
    cdef int n, first = 0
    with nogil:
        while first < shifts.shape[0]:
            for n in range(points.shape[0]):
                add_shifted(&cover[0, 0], cover.shape[0], cover.shape[1], &points[n, 0], &costs[n, 0], &shifts[first, 0],
                            min(shifts.shape[0] - first, <int>AT_ONCE), reach, &totals[first])
            first += AT_ONCE


def try_trails(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[::1] lengths,
               const float[::1] strengths, float[:, ::1] totals):
    cdef float ramps[LEVELS - 1]
    cdef int n, k, kind, behind, x, y, total, rows = cover.shape[0]
    with nogil:
        for n in range(points.shape[0]):
            x, y = step_back(points[n, 0], cover.shape[1]), step_back(points[n, 1], rows)
            find_ramps(&costs[n, 0], ramps)
            total = behind = 0
            for k in range(lengths.shape[0]):
                while behind <= lengths[k]:
                    total += cover[step_back(y - behind, rows), x]
                    behind += 1
                if total:
                    for kind in range(strengths.shape[0]):
                        totals[kind, k] += rise(ramps, max(cover[y, x], strengths[kind] * total / behind))


cdef vectorised move_row(const uint8_t** rows, int columns, const float* down, const float* across, int by, float* blended,
                         uint8_t* moved) noexcept nogil:
    cdef const uint8_t* first = rows[0]
    cdef const uint8_t* second = rows[1]
    cdef const uint8_t* third = rows[2]
    cdef const uint8_t* fourth = rows[3]
    cdef float a = down[0], b = down[1], c = down[2], d = down[3]
    cdef int x
    for x in range(columns):
        blended[2 + x] = (a * first[x] + b * second[x]) + (c * third[x] + d * fourth[x])
    blended[0], blended[1], blended[columns + 2] = blended[2 + wrap(-2, columns)], blended[columns + 1], blended[2]
    blend_across(blended, across, columns - by, moved + by)
    blend_across(blended + columns - by, across, by, moved)


cdef inline void blend_across(const float* blended, const float* taps, int count, uint8_t* moved) noexcept nogil:
    cdef float a = taps[0], b = taps[1], c = taps[2], d = taps[3], value, none = 0, full = 255
    cdef int x
    for x in range(count):
        value = (a * blended[x] + b * blended[x + 1]) + (c * blended[x + 2] + d * blended[x + 3])
        moved[x] = <uint8_t><int>min(max(value + <float>0.5, none), full)


def move(const uint8_t[:, ::1] cover, int by_x, int by_y, const float[:, ::1] taps, float[::1] scratch, uint8_t[:, ::1] moved):
    cdef const uint8_t* rows[4]
    cdef int y, k
    with nogil:
        for y in range(cover.shape[0]):
            for k in range(4):
                rows[k] = &cover[wrap(y - by_y + k - 2, cover.shape[0]), 0]
            move_row(rows, cover.shape[1], &taps[1, 0], &taps[0, 0], wrap(by_x, cover.shape[1]), &scratch[0], &moved[y, 0])
