# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The per-screen accumulators: reads sample points inside each colour, and sums how they differ."""

from libc.stdint cimport uint8_t

from ._view cimport View, is_open, pixel_at, prefetch, read_colour, to_frame

cdef struct Sample:
    float inverse[3]  # one over the exemplar's level plus pedestal
    float ink[3]      # turns a colour error into a change of the owner's cover
    float owner


cdef struct Reading:
    float error[3]
    float ink, x, y, owner, visit


cdef inline float log_near_one(float ratio) noexcept nogil:
    # Within 2 % from a third to three, and exact at one, where it matters.
    cdef float z = (ratio - 1) / (ratio + 1)
    return 2 * z * (1 + z * z * (<float>(1.0 / 3) + z * z * <float>0.24))


def read(View view, const float[:, ::1] samples, const int[:, ::1] visits, int count, float[:, ::1] readings, float[:, ::1] sums):
    cdef const Sample* sample
    cdef Reading* reading
    cdef const uint8_t* pixel
    cdef float at[2]
    cdef float colour[3]
    cdef int n, k, made = 0
    with nogil:
        for n in range(count):
            to_frame(view, visits[n, 1], visits[n, 2], at)
            if is_open(view, at[0], at[1], 1):
                reading = <Reading*>&readings[made, 0]
                reading.x, reading.y, reading.visit = at[0], at[1], n
                pixel = pixel_at(view, <int>at[0], <int>at[1])
                prefetch(pixel)
                prefetch(pixel + view.stride)
                made += 1
        for n in range(made):
            reading = <Reading*>&readings[n, 0]
            sample = <const Sample*>&samples[visits[<int>reading.visit, 0], 0]
            read_colour(view, reading.x, reading.y, colour)
            reading.owner = sample.owner
            sums[<int>sample.owner, 0] += 1
            for k in range(3):
                reading.error[k] = log_near_one(colour[k] * sample.inverse[k])
                sums[<int>sample.owner, 1 + k] += reading.error[k]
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
