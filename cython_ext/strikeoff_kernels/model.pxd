# cython: boundscheck=False, wraparound=False, initializedcheck=False
# The print model: from the screens' covers to the light that the camera sees.
from libc.string cimport memcpy

from .blocks cimport BLOCK, WIDE

cdef enum:
    MOST_SCREENS = 32
    INNER = BLOCK * WIDE
    AREA = INNER + 128  # with the rim, in whole vectors


cdef struct Overprint:
    float first, second
    float change[3]


cdef struct Model:
    const float* dyes
    const float* camera
    const Overprint* overprints
    int screens, overprint_count
    float opacity


cdef struct Planes:
    float light[3][AREA]


cdef inline void start(Planes* planes, int count) noexcept nogil:
    cdef int channel, k
    for channel in range(3):
        for k in range(count):
            planes.light[channel][k] = 1


cdef inline void print_screen(Model* model, int screen, const float* cover, Planes* planes, int count) noexcept nogil:
    """A paste partly filters what lies beneath it, and partly hides it."""
    cdef float hides, filters
    cdef int channel, k
    for channel in range(3):
        hides = model.dyes[3 * screen + channel] * model.opacity
        filters = model.dyes[3 * screen + channel] - hides - 1
        for k in range(count):
            planes.light[channel][k] += cover[k] * (hides + filters * planes.light[channel][k])


cdef inline void overprint(const Overprint* pair, const float* both, Planes* planes, int count) noexcept nogil:
    cdef float change
    cdef int channel, k
    for channel in range(3):
        change = pair.change[channel]
        for k in range(count):
            planes.light[channel][k] += change * both[k] * planes.light[channel][k]


cdef inline Model model_of(const float[:, ::1] dyes, const float[:, ::1] camera, const float[:, ::1] overprints, float opacity):
    return Model(&dyes[0, 0], &camera[0, 0], <const Overprint*>&overprints[0, 0], dyes.shape[0], overprints.shape[0], opacity)


cdef inline float fourth_power(float value) noexcept nogil:
    value = max(value, <float>0)
    return (value * value) * (value * value)


cdef inline void expose(Model* model, Planes* planes, int count) noexcept nogil:
    """Yule-Nielsen with n = 4, then the cloth's colour and the camera's crosstalk."""
    cdef float m[9]
    cdef float red, green, blue
    cdef int k
    memcpy(m, model.camera, sizeof(m))
    for k in range(count):
        red, green, blue = fourth_power(planes.light[0][k]), fourth_power(planes.light[1][k]), fourth_power(planes.light[2][k])
        planes.light[0][k] = m[0] * red + m[1] * green + m[2] * blue
        planes.light[1][k] = m[3] * red + m[4] * green + m[5] * blue
        planes.light[2][k] = m[6] * red + m[7] * green + m[8] * blue


cdef inline void mix_into(Model* model, const float** covers, Planes* planes, int count) noexcept nogil:
    """For at most AREA places. `covers` has a run for each screen, or NULL for one that prints at none of them."""
    cdef float both[AREA]
    cdef const float* first
    cdef const float* second
    cdef int screen, n, k
    start(planes, count)
    for screen in range(model.screens):
        if covers[screen]:
            print_screen(model, screen, covers[screen], planes, count)
    for n in range(model.overprint_count):
        first, second = covers[<int>model.overprints[n].first], covers[<int>model.overprints[n].second]
        if first and second:
            for k in range(count):
                both[k] = first[k] * second[k]
            overprint(model.overprints + n, both, planes, count)
    expose(model, planes, count)
