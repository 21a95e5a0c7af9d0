# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Moves a screen's stencil, and tries it in other places against what the cloth shows."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ._view cimport wrap
from .simd cimport vectorised

cdef enum:
    LEVELS = 8
    LANES = 16
    AT_ONCE = 1024
    POINTS = 8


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


cdef inline void read_shifted(const uint8_t* cover, int rows, int columns, const int* point, const int* shifts, const int* steps,
                              int count, int reach, uint8_t* seen) noexcept nogil:
    cdef int x = step_back(point[0], columns), y = step_back(point[1], rows), k
    cdef const uint8_t* centre = cover + <Py_ssize_t>y * columns + x
    if reach <= x < columns - reach and reach <= y < rows - reach:
        for k in range(count):
            seen[k] = centre[steps[k]]
    else:
        for k in range(count):
            seen[k] = cover[<Py_ssize_t>step_back(y - shifts[2 * k + 1], rows) * columns + step_back(x - shifts[2 * k], columns)]


cdef vectorised add_shifted(const uint8_t* cover, int rows, int columns, const int* points, const float* costs, int point_count,
                            const int* shifts, int count, int reach, float* totals) noexcept nogil:
    """For at most AT_ONCE shifts. A few points are read before any is costed, so that their reads overlap."""
    cdef uint8_t seen[POINTS][AT_ONCE]
    cdef int steps[AT_ONCE]
    cdef float sums[AT_ONCE]
    cdef float covers[LANES]
    cdef float ramps[LEVELS - 1]
    cdef int first = 0, runs = (count + LANES - 1) // LANES, n, k, run
    memset(seen, 0, sizeof(seen))
    memset(sums, 0, sizeof(sums))
    for k in range(count):
        steps[k] = -shifts[2 * k + 1] * columns - shifts[2 * k]
    while first < point_count:
        for n in range(min(point_count - first, <int>POINTS)):
            read_shifted(cover, rows, columns, points + 2 * (first + n), shifts, steps, count, reach, seen[n])
        for n in range(min(point_count - first, <int>POINTS)):
            find_ramps(costs + LEVELS * (first + n), ramps)
            for run in range(runs):
                for k in range(LANES):
                    covers[k] = seen[n][LANES * run + k]
                for k in range(LANES):
                    sums[LANES * run + k] += rise(ramps, covers[k])
        first += POINTS
    memcpy(totals, sums, count * sizeof(float))


def try_shifts(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[:, ::1] shifts,
               int reach, float[::1] totals):
    cdef int first = 0
    with nogil:
        while first < shifts.shape[0]:
            add_shifted(&cover[0, 0], cover.shape[0], cover.shape[1], &points[0, 0], &costs[0, 0], points.shape[0], &shifts[first, 0],
                        min(shifts.shape[0] - first, <int>AT_ONCE), reach, &totals[first])
            first += AT_ONCE


cdef vectorised add_trails(const uint8_t* cover, int rows, int columns, const int* point, const float* costs, const int* lengths,
                           int count, const float* strengths, int kinds, float* totals) noexcept nogil:
    """For at most LANES lengths; `totals` has LANES for each strength."""
    cdef float means[LANES]
    cdef float ramps[LEVELS - 1]
    cdef int x = step_back(point[0], columns), y = step_back(point[1], rows), total = 0, behind = 0, k, kind
    cdef float own = cover[<Py_ssize_t>y * columns + x]
    memset(means, 0, sizeof(means))
    for k in range(count):
        while behind <= lengths[k]:
            total += cover[<Py_ssize_t>y * columns + x]
            y, behind = y - 1 if y else rows - 1, behind + 1
        means[k] = <float>total / behind
    find_ramps(costs, ramps)
    for kind in range(kinds if total else 0):
        for k in range(LANES):
            totals[kind * LANES + k] += rise(ramps, max(own, strengths[kind] * means[k]))


def try_trails(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, ::1] costs, const int[::1] lengths,
               const float[::1] strengths, float[:, ::1] totals):
    cdef int n
    with nogil:
        for n in range(points.shape[0]):
            add_trails(&cover[0, 0], cover.shape[0], cover.shape[1], &points[n, 0], &costs[n, 0], &lengths[0], lengths.shape[0],
                       &strengths[0], strengths.shape[0], &totals[0, 0])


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
