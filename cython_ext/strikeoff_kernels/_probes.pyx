# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Reads short profiles across the print's edges, as a calliper would."""

from libc.stdint cimport uint8_t
from libc.stdlib cimport abs
from libc.string cimport memcpy

from ._field cimport Equation
from ._view cimport BATCH, PEDESTAL, Cell, View, blend, cell_at, is_open, pixel_at, prefetch, visits_to_frame, wrap
from .probe cimport CENTRE, LENGTH, VALUES, Probe, dot
from .simd cimport vectorised

cdef enum:
    REACH = 4


cdef struct Batch:
    # The probes of one batch that are in view. A profile is copied four bytes a pixel, so it overruns by one.
    int count
    const Probe* probes[BATCH]
    const int* visits[BATCH]
    uint8_t raw[BATCH][2 * VALUES + 16]
    float gains[BATCH][VALUES]


cdef inline void read_batch(View view, const float* prior, const Probe* probes, const int* visits, int every, int count, int length,
                            int step, int used_bytes, Batch* batch, Equation* equations) noexcept nogil:
    """Starts an equation for each probe in view, and copies the `length` frame pixels, `step` apart, about it."""
    cdef float places[2 * BATCH]
    cdef const uint8_t* starts[BATCH]
    cdef Py_ssize_t pitches[BATCH]
    cdef Py_ssize_t pitch
    cdef float shift[2]
    cdef float gain[3]
    cdef const Probe* probe
    cdef const uint8_t* pixel
    cdef Equation* equation
    cdef Cell cell
    cdef int n, k, x, y, found = 0
    for n in range(count):
        prefetch(&probes[visits[3 * every * n]].along_web)
    visits_to_frame(view, visits, every, count, places)
    for n in range(count):
        if not is_open(view, places[2 * n], places[2 * n + 1], length // 2 * step + 1):
            continue
        x, y = <int>(places[2 * n] + <float>0.5), <int>(places[2 * n + 1] + <float>0.5)
        batch.visits[found], batch.probes[found] = visits + 3 * every * n, probes + visits[3 * every * n]
        equations[found].x, equations[found].y = x, y
        pitch = pitches[found] = step * (view.stride if batch.probes[found].along_web > 0 else 3)
        pixel = starts[found] = pixel_at(view, x, y) - length // 2 * pitch
        for k in range(length):
            prefetch(pixel + k * pitch)
        found += 1
    for n in range(found):
        probe, equation = batch.probes[n], equations + n
        for k in range(0, used_bytes + 63, 64):
            prefetch(<const char*>probe + k)
        cell = cell_at(view, equation.x, equation.y)
        blend(view, prior, 2, cell, shift)
        blend(view, view.gains, 3, cell, gain)
        for k in range(VALUES):
            batch.gains[n][k] = gain[k % 3]
        equation.normal_x, equation.normal_y = probe.normal_x, probe.normal_y
        equation.shift = (probe.normal_x * (batch.visits[n][1] - equation.x - shift[0])
                          + probe.normal_y * (batch.visits[n][2] - equation.y - shift[1]))
        equation.share, equation.first, equation.second = probe.share, probe.first, probe.second
        equation.grow_first, equation.grow_second = probe.grow_first, probe.grow_second
    for n in range(found):
        pixel, pitch = starts[n], pitches[n]
        for k in range(length):
            memcpy(batch.raw[n] + 3 * k, pixel + k * pitch, 4)
    batch.count = found


cdef inline float level_of(const Batch* batch, int n, int part, int k) noexcept nogil:
    return batch.gains[n][k] * (batch.raw[n][part * VALUES + k] + <int>PEDESTAL)


cdef inline void fetch_wanted(View view, const uint8_t* expected, const int* visit, bint along_web, int step) noexcept nogil:
    cdef Py_ssize_t at = <Py_ssize_t>wrap(visit[2], view.period_y) * view.period_x + wrap(visit[1], view.period_x)
    cdef int k
    for k in range(-CENTRE, LENGTH - CENTRE):
        prefetch(expected + 3 * (at + k * step * (view.period_x if along_web else 1)))


cdef inline void read_wanted(View view, const uint8_t* expected, const int* visit, bint along_web, int step, uint8_t* wanted) noexcept nogil:
    cdef int x = wrap(visit[1] - (0 if along_web else CENTRE * step), view.period_x)
    cdef int y = wrap(visit[2] - (CENTRE * step if along_web else 0), view.period_y), k, channel
    for k in range(LENGTH):
        for channel in range(3):
            wanted[3 * k + channel] = 3 * (expected[3 * (<Py_ssize_t>y * view.period_x + x) + channel] + <int>PEDESTAL) >> 2
        x, y = x + (0 if along_web else step), y + (step if along_web else 0)
        if x >= view.period_x or y >= view.period_y:
            x, y = x % view.period_x, y % view.period_y


cdef vectorised search_batch(View view, const float* prior, const Probe* probes, const int* visits, int every, int count,
                             const uint8_t* expected, int step, Equation* equations, float* sharpness, int* made) noexcept nogil:
    cdef Batch batch
    cdef uint8_t all_seen[BATCH][2 * VALUES]
    cdef uint8_t all_wanted[BATCH][VALUES]
    cdef int costs[2 * REACH + 1]
    cdef const uint8_t* seen
    cdef const uint8_t* wanted
    cdef Equation* equation
    cdef int n, k, part, shift, best, worst, steepest, total, found = 0
    cdef bint along_web
    read_batch(view, prior, probes, visits, every, count, LENGTH + 2 * REACH, step, VALUES * sizeof(float), &batch, equations)
    for n in range(batch.count if step > 1 else 0):
        fetch_wanted(view, expected, batch.visits[n], batch.probes[n].along_web > 0, step)
    for n in range(batch.count):
        for part in range(2):
            for k in range(VALUES):
                all_seen[n][part * VALUES + k] = <uint8_t>min(<int>(<float>0.75 * level_of(&batch, n, part, k)), 255)
        if step == 1:
            for k in range(VALUES):
                all_wanted[n][k] = <uint8_t><int>(<float>0.75 * batch.probes[n].profile[k])
        else:
            read_wanted(view, expected, batch.visits[n], batch.probes[n].along_web > 0, step, all_wanted[n])
    for n in range(batch.count):
        seen, wanted, along_web = all_seen[n], all_wanted[n], batch.probes[n].along_web > 0
        for shift in range(2 * REACH + 1):
            total = 0
            for k in range(VALUES):
                total += abs(<int>seen[3 * shift + k] - <int>wanted[k])
            costs[shift] = total
        best, worst = costs[REACH] << 4, 0
        for shift in range(2 * REACH + 1):  # the shift rides in the last bits, so that no branch is needed
            best, worst = min(best, costs[shift] << 4 | shift + 1), max(worst, costs[shift])
        best = (best & 15) - 1 if best & 15 else REACH
        if best == 0 or best == 2 * REACH or 3 * costs[best] > 2 * worst:
            continue
        equation = equations + found
        equation[0] = equations[n]
        # Absolute differences make a V, whose point lies between the whole shifts.
        equation.shift -= step * (best - REACH + <float>0.5 * (costs[best - 1] - costs[best + 1])
                                  / max(max(costs[best - 1], costs[best + 1]) - costs[best], 1))
        equation.shift_weight, equation.gap_weight = min(batch.probes[n].shift_weight, <float>6) / step, 0
        steepest, total = steepest_step(seen + 3 * best), steepest_step(wanted)
        sharpness[2 * along_web] += min(steepest, total + total // 4)
        sharpness[2 * along_web + 1] += total
        found += 1
    made[0] += found
    made[1] += batch.count


cdef inline uint8_t steepest_step(const uint8_t* profile) noexcept nogil:
    """The greatest change of one channel over two pixels."""
    cdef uint8_t steepest = 0
    cdef int k
    for k in range(VALUES - 6):
        steepest = max(steepest, <uint8_t>(max(profile[k + 6], profile[k]) - min(profile[k + 6], profile[k])))
    return steepest


def search(View view, const float[:, :, ::1] prior, const float[:, ::1] probes, const int[:, ::1] visits, int count, int every,
           const uint8_t[:, :, ::1] expected, int step, float[:, ::1] equations):
    cdef int made[2]  # equations, and probes tried
    cdef float sharpness[4]
    cdef int first = 0
    made[:] = [0, 0]
    sharpness[:] = [200, 200, 200, 200]  # a few edges' worth, so that a frame with none counts as sharp
    with nogil:
        while first < count // every:
            search_batch(view, &prior[0, 0, 0], <const Probe*>&probes[0, 0], &visits[first * every, 0], every,
                         min(count // every - first, <int>BATCH), &expected[0, 0, 0], step, <Equation*>&equations[made[0], 0],
                         sharpness, made)
            first += BATCH
    return made[1], made[0], min(sharpness[0] / sharpness[1], sharpness[2] / sharpness[3])


cdef vectorised measure_batch(View view, const float* prior, const Probe* probes, const int* visits, int count,
                              Equation* equations, float* tally, int* made) noexcept nogil:
    cdef Batch batch
    cdef float errors[BATCH][VALUES]
    cdef const Probe* probe
    cdef Equation* equation
    cdef float strain, trust, one = 1
    cdef int n, k
    read_batch(view, prior, probes, visits, 1, count, LENGTH, 1, sizeof(Probe), &batch, equations)
    for n in range(batch.count):
        for k in range(VALUES):
            errors[n][k] = level_of(&batch, n, 0, k) - batch.probes[n].profile[k]
    for n in range(batch.count):
        probe, equation = batch.probes[n], equations + n
        equation.shift += dot(errors[n], probe.shift_filter)
        equation.gap = dot(errors[n], probe.gap_filter)
        strain = dot(errors[n], errors[n]) / probe.sound_energy
        trust = one / (one + (strain * strain) * (strain * strain) * <float>(1.0 / 625))
        equation.shift_weight, equation.gap_weight = trust * probe.shift_weight, trust * probe.gap_weight
        tally[2 * <int>probe.first] += 1
        tally[2 * <int>probe.first + 1] += strain > 3
    made[0] += batch.count


def measure(View view, const float[:, :, ::1] prior, const float[:, ::1] probes, const int[:, ::1] visits, int count,
            float[:, ::1] equations, float[:, ::1] tally):
    cdef int first = 0, made = 0
    with nogil:
        while first < count:
            measure_batch(view, &prior[0, 0, 0], <const Probe*>&probes[0, 0], &visits[first, 0], min(count - first, <int>BATCH),
                          <Equation*>&equations[made, 0], &tally[0, 0], &made)
            first += BATCH
    return made


PROBE_FLOATS = sizeof(Probe) // sizeof(float)
EQUATION_FLOATS = sizeof(Equation) // sizeof(float)
