# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Works out, for short profiles across the exemplar's edges, how each screen's movement would show in them."""

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport abs
from libc.string cimport memset

from ._view cimport PEDESTAL, wrap
from .model cimport MOST_SCREENS, Model, Planes, mix_into, model_of
from .probe cimport CENTRE, LENGTH, VALUES, Probe, dot
from .quick cimport quick_exp, quick_log
from .simd cimport vectorised

cdef enum:
    # The profile with two more pixels at each end, and the lanes that it is mixed in.
    WINDOW = LENGTH + 4
    LANES = 16


cdef struct Exemplar:
    const uint8_t* covers
    const uint8_t* expected
    int rows, columns


cdef struct Rule:
    float weave, sensor, fray, least_step, third_trust, white, power, darkest
    float blur[2]


cdef struct Shape:
    float slope, grow
    bint straight


cdef inline void find_pixels(const Exemplar* exemplar, const int* site, int aside, Py_ssize_t* pixels) noexcept nogil:
    """The window of a site (x, y, screen, 1 if it runs along the web), moved `aside` from the profile."""
    cdef int along = site[3] != 0, k
    cdef int x = wrap(site[0] + (aside if along else -CENTRE - 2), exemplar.columns)
    cdef int y = wrap(site[1] + (-CENTRE - 2 if along else aside), exemplar.rows)
    for k in range(WINDOW):
        pixels[k] = <Py_ssize_t>y * exemplar.columns + x
        x, y = x + 1 - along, y + along
        x, y = x if x < exemplar.columns else 0, y if y < exemplar.rows else 0


cdef inline const uint8_t* cover_of(const Exemplar* exemplar, int screen) noexcept nogil:
    return exemplar.covers + <Py_ssize_t>screen * exemplar.rows * exemplar.columns


cdef inline Shape shape_of(const uint8_t* cover, const uint8_t* window, const Py_ssize_t* before, const Py_ssize_t* after) noexcept nogil:
    """One screen's edge: its slope, which way spreading moves it, and whether it is straight."""
    cdef int k, forward, sideways, energy = 0, cross = 0, side_energy = 0, rise = 0, travel = 0
    cdef Shape shape
    for k in range(2, LENGTH + 2):
        forward, sideways = window[k + 1] - window[k - 1], cover[after[k]] - cover[before[k]]
        energy, cross, side_energy = energy + forward * forward, cross + forward * sideways, side_energy + sideways * sideways
        rise, travel = rise + forward, travel + abs(forward)
    shape.slope, shape.grow = <float>cross / max(energy, 1), -<float>rise / max(travel, 1)
    shape.straight = side_energy - shape.slope * cross < <float>0.08 * energy and fabsf(shape.slope) < <float>1.15
    return shape


cdef inline void move_alone(Model* model, const Rule* rule, const uint8_t (*windows)[WINDOW], uint32_t present, int first, float blur,
                            float* change) noexcept nogil:
    """The profile's change for each pixel that the first screen moves back while the others stay."""
    cdef float covers[MOST_SCREENS][2 * LANES]
    cdef const float* runs[MOST_SCREENS]
    cdef float levels[2 * LANES]
    cdef const float* light
    cdef Planes planes
    cdef int screen, channel, k, moves
    for screen in range(model.screens):
        runs[screen] = NULL
        if present >> screen & 1:
            runs[screen], moves = covers[screen], screen == first
            memset(covers[screen], 0, sizeof(covers[screen]))
            for k in range(LENGTH + 2):
                covers[screen][k] = windows[screen][k + 1 + moves] * <float>(1.0 / 255)
                covers[screen][LANES + k] = windows[screen][k + 1 - moves] * <float>(1.0 / 255)
    mix_into(model, runs, &planes, 2 * LANES)
    for channel in range(3):
        light = planes.light[channel]
        planes.light[channel][2 * LANES] = planes.light[channel][2 * LANES + 1] = 0
        for k in range(2 * LANES):
            levels[k] = light[k + 1] + blur * (light[k] + light[k + 2] - <float>2 * light[k + 1])
            levels[k] = quick_exp(rule.power * quick_log(max(levels[k], rule.darkest)))
        for k in range(LENGTH):
            change[3 * k + channel] = <float>0.5 * rule.white * (levels[k] - levels[LANES + k])


cdef inline float whiten(const Rule* rule, const float* change, const float* profile, const float* discounts, float* out) noexcept nogil:
    """The filter that reads this change as 1, and its information.

    Weave changes a pixel along its own colour, so what differs from that direction counts for more.
    """
    cdef float along_colour, information, per_variance = <float>1 / (rule.sensor * rule.sensor)
    cdef int k, channel
    for k in range(LENGTH):
        along_colour = discounts[k] * (change[3 * k] * profile[3 * k] + change[3 * k + 1] * profile[3 * k + 1]
                                       + change[3 * k + 2] * profile[3 * k + 2])
        for channel in range(3):
            out[3 * k + channel] = (change[3 * k + channel] - along_colour * profile[3 * k + channel]) * per_variance
    information = dot(out, change) + <float>1e-3
    for k in range(VALUES):
        out[k] /= information
    return information


cdef inline void find_filters(const Rule* rule, const float* wide, const float* alone, float trust, Probe* probe) noexcept nogil:
    """`wide` is the profile with one more pixel at each end. `alone` is NULL where there is no second screen."""
    cdef float together[VALUES]
    cdef float apart[VALUES]
    cdef float discounts[LENGTH]
    cdef const float* profile = wide + 3
    cdef float information, ratio = rule.sensor / rule.weave, frayed = rule.fray * rule.fray
    cdef int k
    for k in range(VALUES):
        probe.profile[k], together[k] = profile[k], <float>0.5 * (wide[k + 6] - wide[k])
    for k in range(LENGTH):
        discounts[k] = <float>1 / (profile[3 * k] * profile[3 * k] + profile[3 * k + 1] * profile[3 * k + 1]
                                   + profile[3 * k + 2] * profile[3 * k + 2] + ratio * ratio)
    information = whiten(rule, together, profile, discounts, probe.shift_filter)
    probe.shift_weight = trust / (<float>2 / information + frayed)
    probe.share = dot(probe.shift_filter, alone) if alone else 1
    for k in range(VALUES):
        apart[k] = alone[k] - probe.share * together[k] if alone else 0
    information = whiten(rule, apart, profile, discounts, probe.gap_filter)
    probe.gap_weight = trust / (<float>2 / information + frayed) if alone else 0
    probe.sound_energy = (rule.weave * rule.weave * dot(profile, profile) + VALUES * rule.sensor * rule.sensor
                          + <float>0.15 * dot(together, together) + <float>0.05 * dot(apart, apart))


cdef inline int longest(int* travels, int screens) noexcept nogil:
    cdef int screen, best = 0
    for screen in range(1, screens):
        if travels[screen] > travels[best]:
            best = screen
    return best


cdef vectorised build_probe(Model* model, const Rule* rule, const Exemplar* exemplar, const int* site, Probe* probe) noexcept nogil:
    cdef Py_ssize_t pixels[3][WINDOW]
    cdef uint8_t windows[MOST_SCREENS][WINDOW]
    cdef int travels[MOST_SCREENS]
    cdef float wide[VALUES + 6]
    cdef float alone[VALUES]
    cdef const uint8_t* cover
    cdef Shape shape, other
    cdef uint32_t present = 0
    cdef int first = site[2], along = site[3] != 0, second, screen, printed, k
    cdef float trust, least = 255 * rule.least_step
    cdef bint paired
    for k in range(3):
        find_pixels(exemplar, site, k - 1, pixels[k])
    for k in range(VALUES + 6):
        wide[k] = exemplar.expected[3 * pixels[1][1 + k // 3] + k % 3] + <int>PEDESTAL
    for screen in range(model.screens):
        cover = cover_of(exemplar, screen)
        for k in range(WINDOW):
            windows[screen][k] = cover[pixels[1][k]]
    for screen in range(model.screens):
        printed = travels[screen] = 0
        for k in range(WINDOW):
            printed |= windows[screen][k]
        for k in range(1, LENGTH + 2):
            travels[screen] += abs(windows[screen][k + 1] - windows[screen][k])
        present |= <uint32_t>(printed != 0) << screen
    shape = shape_of(cover_of(exemplar, first), windows[first], pixels[0], pixels[2])
    trust, travels[first] = travels[first] > least and shape.straight, 0
    second = longest(travels, model.screens)
    paired, travels[second] = travels[second] > least, 0
    other = shape_of(cover_of(exemplar, second), windows[second], pixels[0], pixels[2])
    if paired:
        trust *= other.straight and fabsf(shape.slope - other.slope) < <float>0.35
        move_alone(model, rule, windows, present, first, rule.blur[along], alone)
    if travels[longest(travels, model.screens)] >= 2 * least:
        trust *= rule.third_trust
    find_filters(rule, wide, <float*>alone if paired else NULL, trust, probe)
    probe.along_web, probe.first, probe.second = along, first, second if paired else -1
    probe.normal_x, probe.normal_y = shape.slope if along else 1, 1 if along else shape.slope
    probe.grow_first, probe.grow_second = shape.grow * sqrtf(1 + shape.slope * shape.slope), other.grow * sqrtf(1 + shape.slope * shape.slope)


def build(const int[:, ::1] sites, const uint8_t[:, :, ::1] covers, const uint8_t[:, :, ::1] expected, const float[:, ::1] dyes,
          const float[:, ::1] camera, const float[:, ::1] overprints, float opacity, Rule rule, float[:, ::1] probes):
    cdef Model model = model_of(dyes, camera, overprints, opacity)
    cdef Exemplar exemplar = Exemplar(&covers[0, 0, 0], &expected[0, 0, 0], covers.shape[1], covers.shape[2])
    cdef int n
    with nogil:
        for n in range(sites.shape[0]):
            build_probe(&model, &rule, &exemplar, &sites[n, 0], <Probe*>&probes[n, 0])


def find_windows(const int[:, ::1] sites, int rows, int columns, Py_ssize_t[:, ::1] pixels):
    cdef Exemplar exemplar = Exemplar(NULL, NULL, rows, columns)
    cdef int n
    with nogil:
        for n in range(sites.shape[0]):
            find_pixels(&exemplar, &sites[n, 0], 0, &pixels[n, 0])
