# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
from libc.math cimport fabs, floor, sqrt

# Rows of `track`, which has a column for each millimetre of web.
cdef enum:
    SUM, SQUARES, WEIGHT, LOOKS

cdef enum:
    REACH = 16  # millimetres either side that make the baseline
    SCALES = 3
    RIVAL = 7  # a mark is the strongest response within this many millimetres
    SHADOW = 20  # and no faint echo of a far stronger one within this many

cdef float LEAST_WEIGHT = 0.02
cdef float OUTLIER = 0.012


cdef void subtract_baseline(const float* value, const float* weight, float* out, float* total, float* mass,
                            Py_ssize_t count) noexcept nogil:
    """Running means, the second of which leaves out what stood far from the first."""
    cdef Py_ssize_t i, low, high
    cdef int attempt
    cdef float share, excess
    for i in range(count):
        out[i] = 0
    for attempt in range(2):
        for i in range(count):
            excess = out[i] * out[i] * (1 / (OUTLIER * OUTLIER))
            mass[i + 1] = weight[i] / (1 + excess * excess)
        total[0] = mass[0] = share = excess = 0
        for i in range(count):
            excess += mass[i + 1] * value[i]
            share += mass[i + 1]
            total[i + 1], mass[i + 1] = excess, share
        for i in range(count):
            low, high = max(i - REACH, 0), min(i + REACH + 1, count)
            share = mass[high] - mass[low]
            out[i] = value[i] - (total[high] - total[low]) / share if share > <float>1e-3 else 0


cdef void resample(const float* residual, const float* weight, Py_ssize_t samples, double start, double step,
                   float* value, float* mass, Py_ssize_t count) noexcept nogil:
    """Shares each sample between the two whole millimetres around it."""
    cdef Py_ssize_t i, cell
    cdef double at
    cdef float upper, share
    for i in range(count):
        value[i] = mass[i] = 0
    for i in range(samples):
        at = start + i * step
        cell = <Py_ssize_t>at
        if weight[i] >= LEAST_WEIGHT and fabs(residual[i]) < 100 and cell + 1 < count:
            share = min(weight[i], 1) * <float>step
            upper = share * <float>(at - cell)
            value[cell] += (share - upper) * residual[i]
            mass[cell] += share - upper
            value[cell + 1] += upper * residual[i]
            mass[cell + 1] += upper
    for i in range(count):
        value[i] /= mass[i] + <float>1e-9


cdef float disagreement(const float* value, const float* weight, const float* total, const float* mass,
                        float* gap, Py_ssize_t count) noexcept nogil:
    """The smooth part of this look minus the earlier ones, as a variance; -1 if they share too little cloth."""
    cdef Py_ssize_t i, shared = 0
    cdef float power = 0, mean = 0
    for i in range(count):
        if weight[i] >= LEAST_WEIGHT and mass[i] >= LEAST_WEIGHT:
            gap[shared] = value[i] - total[i] / mass[i]
            mean += gap[shared]
            shared += 1
    if shared < 16:
        return -1
    mean /= shared
    # Products of neighbours, not squares: sensor noise then averages to nothing.
    for i in range(1, shared):
        power += (gap[i] - mean) * (gap[i - 1] - mean)
    return max(power / shared, 0)


def add_frame(const float[::1] residual, const float[::1] weight, double start_mm, double step_mm,
              float[:, ::1] track, float[:, ::1] scratch):
    cdef Py_ssize_t first = <Py_ssize_t>floor(start_mm), i
    cdef Py_ssize_t count = min(<Py_ssize_t>(start_mm - first + (residual.shape[0] - 1) * step_mm) + 2,
                                track.shape[1] - first)
    cdef float* value = &scratch[0, 0]
    cdef float* mass = &scratch[1, 0]
    cdef float* level = &scratch[2, 0]
    cdef float differs
    with nogil:
        resample(&residual[0], &weight[0], residual.shape[0], start_mm - first, step_mm, value, mass, count)
        subtract_baseline(value, mass, level, &scratch[3, 0], &scratch[4, 0], count)
        differs = disagreement(level, mass, &track[SUM, first], &track[WEIGHT, first], value, count)
        for i in range(count):
            if mass[i] >= LEAST_WEIGHT:
                track[SUM, first + i] += mass[i] * level[i]
                track[SQUARES, first + i] += mass[i] * level[i] * level[i]
                track[WEIGHT, first + i] += mass[i]
                track[LOOKS, first + i] += 1
    return differs


cdef void widen(const float* narrow, float* wide, Py_ssize_t count, Py_ssize_t gap) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(gap):
        wide[i] = wide[count - 1 - i] = 0
    for i in range(gap, count - gap):
        wide[i] = <float>0.5 * narrow[i] + <float>0.25 * (narrow[i - gap] + narrow[i + gap])


cdef float noise(const float* response, const float* seen, Py_ssize_t count) noexcept nogil:
    """A standard deviation from the mean size of the response, with the marks themselves clipped."""
    cdef Py_ssize_t i
    cdef float limit = 1e9, total, samples
    cdef int attempt
    for attempt in range(2):
        total = samples = 0
        for i in range(0, count, 3):
            total += seen[i] * min(<float>fabs(response[i]), limit)
            samples += seen[i]
        limit = 3 * total / max(samples, 1)
    return max(limit * <float>(1.26 / 3), <float>1e-4)


def find_marks(const float[:, ::1] track, Py_ssize_t count, Py_ssize_t low, Py_ssize_t high, float least_score,
               float least_change, float[:, ::1] scratch):
    cdef float* level = &scratch[0, 0]
    cdef float* seen = &scratch[1, 0]
    cdef float* score = &scratch[2, 0]
    cdef float* response[SCALES]
    cdef float sharpness[SCALES]
    cdef Py_ssize_t i, j, scale, start = -1
    cdef float value, peak, total, moment, spread
    cdef bint beaten
    marks, spans = [], []
    with nogil:
        for scale in range(SCALES):
            response[scale] = &scratch[3 + scale, 0]
        for i in range(count):
            level[i] = track[SUM, i] / (track[WEIGHT, i] + <float>1e-9)
            seen[i] = track[LOOKS, i] > 0
            # Noise falls with the root of the width seen, but not with more looks: the weave is the same.
            response[0][i] = level[i] * <float>sqrt(track[WEIGHT, i] / (track[LOOKS, i] + <float>1e-9))
        widen(response[0], response[1], count, 1)
        widen(response[1], response[2], count, 2)
        for scale in range(SCALES):
            sharpness[scale] = 1 / noise(response[scale], seen, count)
        for i in range(count):
            score[i] = max(<float>fabs(response[0][i]) * sharpness[0], <float>fabs(response[1][i]) * sharpness[1],
                           <float>fabs(response[2][i]) * sharpness[2])
    for i in range(low, high):
        if (seen[i] > 0) != (start >= 0):
            if start >= 0:
                spans.append((start, i))
            start = i if start < 0 else -1
        if score[i] < least_score or i < 2 or i + 2 >= count or seen[i - 2] * seen[i] * seen[i + 2] == 0:
            continue
        beaten = False
        for j in range(max(i - SHADOW, 0), min(i + SHADOW + 1, count)):
            if score[j] > 3 * score[i] or (-RIVAL <= j - i <= RIVAL and score[j] > score[i]):
                beaten = True
        peak = level[i]
        if beaten or fabs(peak) < least_change:
            continue
        total = moment = 0
        for j in range(max(i - 4, 0), min(i + 5, count)):
            value = max(level[j] / peak - <float>0.35, 0)
            total += value
            moment += value * j
        spread = sqrt(max(track[SQUARES, i] / track[WEIGHT, i] - peak * peak, 0)) / fabs(peak)
        marks.append((moment / total, peak, track[LOOKS, i], spread))
    if start >= 0:
        spans.append((start, high))
    return marks, spans, 1 / sharpness[1]
