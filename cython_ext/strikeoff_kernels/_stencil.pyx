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


cdef struct Costs:
    const float* values
    Py_ssize_t by_point, by_level
    float knees[LEVELS - 1]  # as constants, they would be compiled to branches


cdef struct Bends:
    # A point's cost is straight between the levels: a sum of hinges, which needs no look-up and so vectorises.
    float start
    float knees[LEVELS - 1]
    float slopes[LEVELS - 1]


cdef Costs costs_of(const float[:, :] costs):
    cdef Costs table
    cdef int step
    table.values = &costs[0, 0]
    table.by_point, table.by_level = costs.strides[0] // <Py_ssize_t>sizeof(float), costs.strides[1] // <Py_ssize_t>sizeof(float)
    for step in range(LEVELS - 1):
        table.knees[step] = step * 255.0 / (LEVELS - 1)
    return table


cdef inline void find_bends(Costs costs, int point, Bends* bends) noexcept nogil:
    cdef const float* own = costs.values + point * costs.by_point
    cdef float slope, before = 0
    cdef int step
    bends.start = 0
    for step in range(LEVELS - 1):
        slope = (own[(step + 1) * costs.by_level] - own[step * costs.by_level]) * <float>((LEVELS - 1) / 255.0)
        bends.knees[step], bends.slopes[step], before = costs.knees[step], slope - before, slope
        bends.start -= bends.slopes[step] * bends.knees[step]


cdef inline float rise(const Bends* bends, float cover) noexcept nogil:
    """The cost of this cover over that of none."""
    cdef float total = bends.start
    cdef int step
    for step in range(LEVELS - 1):
        total += bends.slopes[step] * max(cover, bends.knees[step])
    return total


cdef inline int step_back(int value, int period) noexcept nogil:
    return value if 0 <= value < period else wrap(value, period)


cdef inline void read_shifted(const uint8_t* cover, int rows, int columns, const int* point, const int* shifts, const int* steps,
                              int count, int reach, int* seen) noexcept nogil:
    cdef int x = step_back(point[0], columns), y = step_back(point[1], rows), k
    cdef const uint8_t* centre = cover + <Py_ssize_t>y * columns + x
    if reach <= x < columns - reach and reach <= y < rows - reach:
        for k in range(count):
            seen[k] = centre[steps[k]]
    else:
        for k in range(count):
            seen[k] = cover[<Py_ssize_t>step_back(y - shifts[2 * k + 1], rows) * columns + step_back(x - shifts[2 * k], columns)]


cdef vectorised add_shifted(const uint8_t* cover, int rows, int columns, const int* points, Costs costs, int point_count,
                            const int* shifts, int count, int reach, float* totals) noexcept nogil:
    """For at most AT_ONCE shifts. A few points are read before any is costed, so that their reads overlap."""
    cdef int seen[POINTS][AT_ONCE]
    cdef int steps[AT_ONCE]
    cdef float sums[AT_ONCE]
    cdef Bends bends
    cdef int first = 0, whole_runs = (count + LANES - 1) & -<int>LANES, n, k
    for n in range(POINTS):
        memset(seen[n], 0, whole_runs * sizeof(int))
    memset(sums, 0, sizeof(sums))
    for k in range(count):
        steps[k] = -shifts[2 * k + 1] * columns - shifts[2 * k]
    while first < point_count:
        for n in range(min(point_count - first, <int>POINTS)):
            read_shifted(cover, rows, columns, points + 2 * (first + n), shifts, steps, count, reach, seen[n])
        for n in range(min(point_count - first, <int>POINTS)):
            find_bends(costs, first + n, &bends)
            for k in range(whole_runs):
                sums[k] += rise(&bends, seen[n][k])
        first += POINTS
    memcpy(totals, sums, count * sizeof(float))


def try_shifts(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, :] costs, const int[:, ::1] shifts,
               int reach, float[::1] totals):
    cdef Costs table = costs_of(costs)
    cdef int first = 0
    with nogil:
        while first < shifts.shape[0]:
            add_shifted(&cover[0, 0], cover.shape[0], cover.shape[1], &points[0, 0], table, points.shape[0], &shifts[first, 0],
                        min(shifts.shape[0] - first, <int>AT_ONCE), reach, &totals[first])
            first += AT_ONCE


cdef inline bint read_trail(const uint8_t* cover, int rows, int columns, const int* point, const int* lengths, int count,
                            float* sums, float* own) noexcept nogil:
    """Sums the cover over each length behind the point, and says whether there is any."""
    cdef int y = step_back(point[1], rows), total = 0, behind = 0, k
    cdef const uint8_t* column = cover + step_back(point[0], columns)
    cdef bint inside = y >= lengths[count - 1]
    own[0] = column[<Py_ssize_t>y * columns]
    for k in range(count):
        while behind <= lengths[k]:
            total += column[<Py_ssize_t>(y - behind if inside else wrap(y - behind, rows)) * columns]
            behind += 1
        sums[k] = total
    return total


cdef vectorised add_trails(const uint8_t* cover, int rows, int columns, const int* points, Costs costs, int point_count,
                           const int* lengths, int count, const float* strengths, int kinds, float* totals) noexcept nogil:
    """For at most LANES lengths; `totals` has LANES for each strength."""
    cdef float sums[POINTS][LANES]
    cdef float own[POINTS]
    cdef int dragged[POINTS]
    cdef float inverses[LANES]
    cdef Bends bends
    cdef int first = 0, found, n, k, kind
    memset(sums, 0, sizeof(sums))
    for k in range(LANES):
        inverses[k] = <float>1 / (lengths[k] + 1) if k < count else 0
    while first < point_count:
        found = 0
        for n in range(first, min(first + <int>POINTS, point_count)):
            dragged[found] = n
            found += read_trail(cover, rows, columns, points + 2 * n, lengths, count, sums[found], own + found) != 0
        for n in range(found):
            find_bends(costs, dragged[n], &bends)
            for kind in range(kinds):
                for k in range(LANES):
                    totals[kind * LANES + k] += rise(&bends, max(own[n], strengths[kind] * inverses[k] * sums[n][k]))
        first += POINTS


def try_trails(const uint8_t[:, ::1] cover, const int[:, ::1] points, const float[:, :] costs, const int[::1] lengths,
               const float[::1] strengths, float[:, ::1] totals):
    cdef Costs table = costs_of(costs)
    with nogil:
        add_trails(&cover[0, 0], cover.shape[0], cover.shape[1], &points[0, 0], table, points.shape[0] if lengths.shape[0] else 0,
                   &lengths[0], lengths.shape[0], &strengths[0], strengths.shape[0], &totals[0, 0])


def read_covers(const uint8_t[:, :, :] covers, const int[:, ::1] points, uint8_t[:, ::1] out):
    cdef Py_ssize_t offsets[AT_ONCE]
    cdef const uint8_t* cover
    cdef int first = 0, count, screen, n
    with nogil:
        while first < points.shape[0]:
            count = min(points.shape[0] - first, <int>AT_ONCE)
            for n in range(count):
                offsets[n] = (step_back(points[first + n, 0], covers.shape[2]) * covers.strides[2]
                              + step_back(points[first + n, 1], covers.shape[1]) * covers.strides[1])
            for screen in range(covers.shape[0]):
                cover = &covers[screen, 0, 0]
                for n in range(count):
                    out[screen, first + n] = cover[offsets[n]]
            first += AT_ONCE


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
