# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The per-screen accumulators: reads sample points inside each colour, and sums how they differ."""

from libc.stdint cimport uint8_t

from ._view cimport BATCH, View, fetch_colour, is_open, read_colour, visits_to_frame
from .quick cimport quick_log
from .ranks cimport median
from .simd cimport vectorised

cdef enum:
    SUMS = 6


cdef struct Sample:
    float inverse[3]  # one over the exemplar's level plus pedestal
    float ink[3]      # turns a colour error into a change of the owner's cover
    float owner


cdef struct Reading:
    float error[3]
    float ink, x, y, owner, visit


cdef vectorised read_batch(View view, const Sample* samples, const int* visits, int first, int count, Reading* readings,
                           float* sums, int* made) noexcept nogil:
    cdef float places[2 * BATCH]
    cdef float ratios[3 * BATCH]
    cdef const Sample* sample
    cdef int n, k, found = 0
    visits_to_frame(view, visits + 3 * first, 1, count, places)
    for n in range(count):
        if is_open(view, places[2 * n], places[2 * n + 1], 1):
            readings[found].x, readings[found].y, readings[found].visit = places[2 * n], places[2 * n + 1], first + n
            fetch_colour(view, places[2 * n], places[2 * n + 1])
            found += 1
    for n in range(found):
        sample = samples + visits[3 * <int>readings[n].visit]
        read_colour(view, readings[n].x, readings[n].y, ratios + 3 * n)
        readings[n].owner = sample.owner
        for k in range(3):
            ratios[3 * n + k] *= sample.inverse[k]
    for k in range(3 * found):
        ratios[k] = quick_log(ratios[k])
    for n in range(found):
        sums[SUMS * <int>readings[n].owner] += 1
        for k in range(3):
            readings[n].error[k] = ratios[3 * n + k]
            sums[SUMS * <int>readings[n].owner + 1 + k] += ratios[3 * n + k]
    made[0] += found


def read(View view, const float[:, ::1] samples, const int[:, ::1] visits, int count, float[:, ::1] readings, float[:, ::1] sums):
    cdef int first = 0, made = 0
    with nogil:
        while first < count:
            read_batch(view, <const Sample*>&samples[0, 0], &visits[0, 0], first, min(count - first, <int>BATCH),
                       <Reading*>&readings[made, 0], &sums[0, 0], &made)
            first += BATCH
    return made


def accumulate(const float[:, ::1] samples, const int[:, ::1] visits, float[:, ::1] readings, int count, const float[::1] lamp,
               float[:, ::1] sums):
    cdef const Sample* sample
    cdef Reading* reading
    cdef float* total
    cdef int n, k
    with nogil:
        for n in range(count):
            reading = <Reading*>&readings[n, 0]
            sample, total = <const Sample*>&samples[visits[<int>reading.visit, 0], 0], &sums[<int>reading.owner, 0]
            reading.ink = 0
            for k in range(3):
                reading.error[k] -= lamp[k]
                reading.ink += reading.error[k] * sample.ink[k]
                total[1 + k] += reading.error[k]
            total[0] += 1
            total[4] += reading.ink
            total[5] += reading.ink * reading.ink


def lamp_error(const float[:, ::1] sums, const uint8_t[::1] trusted, int least, double[::1] scratch, float[::1] error):
    cdef int bare = sums.shape[0] - 1, owner, channel, count
    for channel in range(3):
        count = 0
        for owner in range(bare + 1):
            if trusted[owner] and sums[owner, 0] >= least:
                scratch[count] = sums[owner, 1 + channel] / sums[owner, 0]
                count += 1
        if count == 2 and sums[bare, 0] >= least:
            error[channel] = scratch[1]  # of two colours, the bare cloth is the one that no paste can change
        else:
            error[channel] = median(&scratch[0], count) if count else 0


def share_steps(const int[:, ::1] visits, const float[:, ::1] readings, const int[:, ::1] other_visits,
                const float[:, ::1] other_readings, int rows_apart, float[:, ::1] last):
    cdef const Reading* own
    cdef const Reading* other
    cdef int n, k, first = 0, x, y, owner, shared = 0, agreement = 0
    cdef float product
    with nogil:
        for n in range(readings.shape[0]):
            own = <const Reading*>&readings[n, 0]
            x, y, owner = visits[<int>own.visit, 1], visits[<int>own.visit, 2] + rows_apart, <int>own.owner
            for k in range(first, other_readings.shape[0]):
                other = <const Reading*>&other_readings[k, 0]
                if other_visits[<int>other.visit, 2] > y:
                    break
                if other_visits[<int>other.visit, 2] < y:
                    first = k + 1
                elif other_visits[<int>other.visit, 1] == x:
                    product = (own.error[1] - last[owner, 0]) * (other.error[1] - last[owner, 1])  # NaN for an owner's first
                    shared, agreement = shared + (product == product), agreement + (product > 0) - (product < 0)
                    last[owner, 0], last[owner, 1] = own.error[1], other.error[1]
                    break
    return shared, agreement
