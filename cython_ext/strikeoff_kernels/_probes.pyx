# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Reads short profiles across the print's edges, as a calliper would."""

from libc.stdint cimport uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from ._field cimport Equation
from ._view cimport PEDESTAL, Cell, View, blend, cell_at, floor_int, is_open, pixel_at, prefetch, roughly_to_frame, to_frame, wrap
from .simd cimport vectorised

cdef enum:
    LENGTH = 8
    VALUES = 3 * LENGTH
    CENTRE = 4
    REACH = 4
    AHEAD = 6


cdef struct Probe:
    float profile[VALUES]
    float shift_filter[VALUES]
    float gap_filter[VALUES]
    float along_web, normal_x, normal_y, shift_weight, gap_weight, share, grow_first, grow_second, first, second
    float sound_energy


cdef inline void fetch(View view, const int* visit, bint along_web, int reach, int step) noexcept nogil:
    cdef float at[2]
    roughly_to_frame(view, visit[1], visit[2], at)
    cdef const uint8_t* centre = pixel_at(view, <int>at[0], <int>at[1])
    cdef int k
    if along_web:
        for k in range(-reach, reach + 1):
            prefetch(centre + k * step * view.stride)
    else:
        prefetch(centre - 3 * reach * step)
        prefetch(centre + 3 * reach * step)


cdef inline bint place(View view, const float* prior, const int* visit, const Probe* probe, int margin, Equation* equation,
                       float* gain) noexcept nogil:
    """Starts the equation for the frame pixel nearest to the probe, or says that it is out of view."""
    cdef float at[2]
    cdef float shift[2]
    to_frame(view, visit[1], visit[2], at)
    if not is_open(view, at[0], at[1], margin):
        return False
    equation.x, equation.y = floor_int(at[0] + <float>0.5), floor_int(at[1] + <float>0.5)
    cdef Cell cell = cell_at(view, equation.x, equation.y)
    blend(view, prior, 2, cell, shift)
    blend(view, view.gains, 3, cell, gain)
    equation.normal_x, equation.normal_y = probe.normal_x, probe.normal_y
    equation.shift = (probe.normal_x * (visit[1] - equation.x - shift[0]) + probe.normal_y * (visit[2] - equation.y - shift[1]))
    equation.share, equation.first, equation.second = probe.share, probe.first, probe.second
    equation.grow_first, equation.grow_second = probe.grow_first, probe.grow_second
    return True


cdef inline void gather(const uint8_t* pixel, Py_ssize_t pitch, int length, const float* gain, float* levels) noexcept nogil:
    """Corrected levels plus pedestal of `length` pixels, 8 or 16. Bytes are gathered first so that the rest vectorises."""
    cdef uint8_t raw[2 * VALUES + 1]
    cdef float gains[VALUES]
    cdef int k, part
    for k in range(length):
        memcpy(raw + 3 * k, pixel + k * pitch, 4)
    for k in range(VALUES):
        gains[k] = gain[k % 3]
    for part in range(length // LENGTH):
        for k in range(VALUES):
            levels[part * VALUES + k] = gains[k] * (raw[part * VALUES + k] + <int>PEDESTAL)


cdef vectorised search_all(View view, const float* prior, const Probe* probes, const int* visits, int count, int every,
                           const uint8_t* expected, int step, Equation* equations, float* sharpness, int* made) noexcept nogil:
    cdef uint8_t seen[3 * (LENGTH + 2 * REACH)]
    cdef uint8_t wanted[VALUES]
    cdef float levels[2 * VALUES]
    cdef int costs[2 * REACH + 1]
    cdef float gain[3]
    cdef const Probe* probe
    cdef const int* visit
    cdef const uint8_t* pixel
    cdef Equation* equation
    cdef Py_ssize_t pitch
    cdef int n, k, channel, shift, best, x, y, worst, steepest, total
    cdef bint along_web
    for n in range(count // every):
        if (n + AHEAD) * every < count:
            visit = visits + 3 * every * (n + AHEAD)
            fetch(view, visit, probes[visit[0]].along_web > 0, CENTRE + REACH, step)
        visit = visits + 3 * every * n
        probe, equation = probes + visit[0], equations + made[0]
        if not place(view, prior, visit, probe, (CENTRE + REACH) * step + 1, equation, gain):
            continue
        along_web = probe.along_web > 0
        made[1] += 1
        pitch = step * (view.stride if along_web else 3)
        pixel = pixel_at(view, <int>equation.x, <int>equation.y) - (CENTRE + REACH) * pitch
        gather(pixel, pitch, LENGTH + 2 * REACH, gain, levels)
        for k in range(2 * VALUES):
            seen[k] = <uint8_t>min(<int>(<float>0.75 * levels[k]), 255)
        if step == 1:
            for k in range(VALUES):
                wanted[k] = <uint8_t>(<float>0.75 * probe.profile[k])
        else:
            for k in range(LENGTH):
                x = wrap(visit[1] + (0 if along_web else (k - CENTRE) * step), view.period_x)
                y = wrap(visit[2] + ((k - CENTRE) * step if along_web else 0), view.period_y)
                for channel in range(3):
                    wanted[3 * k + channel] = 3 * (expected[3 * (<Py_ssize_t>y * view.period_x + x) + channel] + <int>PEDESTAL) >> 2
        best = worst = REACH
        for shift in range(2 * REACH + 1):
            total = 0
            for k in range(VALUES):
                total += abs(<int>seen[3 * shift + k] - <int>wanted[k])
            costs[shift] = total
        for shift in range(2 * REACH + 1):
            best = shift if costs[shift] < costs[best] else best
            worst = shift if costs[shift] > costs[worst] else worst
        if best == 0 or best == 2 * REACH or 3 * costs[best] > 2 * costs[worst]:
            continue
        # Absolute differences make a V, whose point lies between the whole shifts.
        equation.shift -= step * (best - REACH + <float>0.5 * (costs[best - 1] - costs[best + 1])
                                  / max(max(costs[best - 1], costs[best + 1]) - costs[best], 1))
        equation.shift_weight, equation.gap_weight = min(probe.shift_weight, <float>6) / step, 0
        steepest = total = 0
        for k in range(VALUES - 6):
            steepest = max(steepest, abs(<int>seen[3 * best + k + 6] - <int>seen[3 * best + k]))
            total = max(total, abs(<int>wanted[k + 6] - <int>wanted[k]))
        sharpness[2 * along_web] += min(steepest, total + total // 4)
        sharpness[2 * along_web + 1] += total
        made[0] += 1


def search(View view, const float[:, :, ::1] prior, const float[:, ::1] probes, const int[:, ::1] visits, int count, int every,
           const uint8_t[:, :, ::1] expected, int step, float[:, ::1] equations):
    cdef int made[2]  # equations, and probes tried
    cdef float sharpness[4]
    made[:] = [0, 0]
    sharpness[:] = [200, 200, 200, 200]  # a few edges' worth, so that a frame with none counts as sharp
    with nogil:
        search_all(view, &prior[0, 0, 0], <const Probe*>&probes[0, 0], &visits[0, 0], count, every, &expected[0, 0, 0], step,
                   <Equation*>&equations[0, 0], sharpness, made)
    return made[1], made[0], min(sharpness[0] / sharpness[1], sharpness[2] / sharpness[3])


cdef inline float dot(const float* left, const float* right) noexcept nogil:
    # Summed lane by lane: the compiler may not reorder a plain sum of floats.
    cdef float lanes[8]
    cdef int k
    for k in range(8):
        lanes[k] = left[k] * right[k] + left[k + 8] * right[k + 8] + left[k + 16] * right[k + 16]
    return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]))


cdef vectorised measure_all(View view, const float* prior, const Probe* probes, const int* visits, int count,
                            Equation* equations, float* tally, int* made) noexcept nogil:
    cdef float error[VALUES]
    cdef float gain[3]
    cdef const Probe* probe
    cdef const int* visit
    cdef const uint8_t* pixel
    cdef Equation* equation
    cdef Py_ssize_t pitch
    cdef float strain, trust
    cdef int n, k
    for n in range(count):
        if n + AHEAD < count:
            visit = visits + 3 * (n + AHEAD)
            fetch(view, visit, probes[visit[0]].along_web > 0, CENTRE, 1)
        if n + 2 * AHEAD < count:
            for k in range(0, <int>sizeof(Probe), 64):
                prefetch(<const char*>(probes + visits[3 * (n + 2 * AHEAD)]) + k)
        visit = visits + 3 * n
        probe, equation = probes + visit[0], equations + made[0]
        if not place(view, prior, visit, probe, CENTRE + 1, equation, gain):
            continue
        pitch = view.stride if probe.along_web > 0 else 3
        pixel = pixel_at(view, <int>equation.x, <int>equation.y) - CENTRE * pitch
        gather(pixel, pitch, LENGTH, gain, error)
        for k in range(VALUES):
            error[k] -= probe.profile[k]
        equation.shift += dot(error, probe.shift_filter)
        equation.gap = dot(error, probe.gap_filter)
        strain = dot(error, error) / probe.sound_energy
        trust = 1 / (1 + (strain * strain) * (strain * strain) * <float>(1.0 / 625))
        equation.shift_weight, equation.gap_weight = trust * probe.shift_weight, trust * probe.gap_weight
        tally[2 * <int>probe.first] += 1
        tally[2 * <int>probe.first + 1] += strain > 3
        made[0] += 1


def measure(View view, const float[:, :, ::1] prior, const float[:, ::1] probes, const int[:, ::1] visits, int count,
            float[:, ::1] equations, float[:, ::1] tally):
    cdef int made = 0
    with nogil:
        measure_all(view, &prior[0, 0, 0], <const Probe*>&probes[0, 0], &visits[0, 0], count, <Equation*>&equations[0, 0],
                    &tally[0, 0], &made)
    return made


PROBE_FLOATS = sizeof(Probe) // sizeof(float)
EQUATION_FLOATS = sizeof(Equation) // sizeof(float)
