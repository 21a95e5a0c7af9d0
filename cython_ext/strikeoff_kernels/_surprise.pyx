# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Scores the light that each hypothesis predicts against the colour that was seen."""

from .quick cimport quick_log
from .simd cimport vectorised

cdef enum:
    RUN = 256


cdef struct Seen:
    float logs[3][RUN]
    float per_lightness[RUN]
    float per_chroma[RUN]


cdef inline void score(const float* light, Py_ssize_t pitch, const Seen* seen, float power, float darkest, int count,
                       float* out) noexcept nogil:
    cdef float red, green, blue, lightness, one = 1, three = 3
    cdef int k
    for k in range(count):
        red = power * quick_log(max(light[k], darkest)) - seen.logs[0][k]
        green = power * quick_log(max(light[pitch + k], darkest)) - seen.logs[1][k]
        blue = power * quick_log(max(light[2 * pitch + k], darkest)) - seen.logs[2][k]
        lightness = (red + green + blue) * <float>(1.0 / 3)
        lightness *= lightness
        out[k] = quick_log(one + lightness * seen.per_lightness[k]
                           + (red * red + green * green + blue * blue - three * lightness) * seen.per_chroma[k])


cdef vectorised score_run(const float* light, Py_ssize_t places, Py_ssize_t hypotheses, const float* colours, const float* sigmas,
                          float white, float power, float darkest, int count, float* out) noexcept nogil:
    cdef Seen seen
    cdef Py_ssize_t hypothesis
    cdef int channel, k
    for channel in range(3):
        for k in range(count):
            seen.logs[channel][k] = quick_log(colours[3 * k + channel] / white)
    for k in range(count):
        seen.per_lightness[k] = <float>1 / (sigmas[k] * sigmas[k])
        seen.per_chroma[k] = <float>1 / (sigmas[places + k] * sigmas[places + k])
    for hypothesis in range(hypotheses):
        score(light + hypothesis * places, hypotheses * places, &seen, power, darkest, count, out + hypothesis * places)


def surprise(const float[:, :, ::1] light, const float[:, ::1] colours, const float[:, ::1] sigmas, float white, float power,
             float darkest, float[:, ::1] out):
    cdef Py_ssize_t first = 0, places = out.shape[1]
    with nogil:
        while first < places:
            score_run(&light[0, 0, first], places, out.shape[0], &colours[first, 0], &sigmas[0, first], white, power, darkest,
                      min(places - first, <int>RUN), &out[0, first])
            first += RUN
