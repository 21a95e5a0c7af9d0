# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Applies the print model to lists of covers, and draws the exemplar with it."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy, memset

from ._palette cimport nearest
from ._view cimport wrap
from .blocks cimport BLOCK, WIDE, gather_row, put_row
from .model cimport AREA, INNER, MOST_SCREENS, Model, Planes, mix_into, model_of
from .simd cimport vectorised

cdef enum:
    RUN = 256


cdef vectorised mix_run(Model* model, const float* covers, Py_ssize_t pitch, const float* forced, float* light, Py_ssize_t light_pitch,
                        int count) noexcept nogil:
    cdef Planes planes
    cdef float even[MOST_SCREENS][RUN]
    cdef const float* runs[MOST_SCREENS]
    cdef int screen, channel, k
    for screen in range(model.screens):
        runs[screen] = covers + screen * pitch if forced[screen] < 0 else even[screen]
        for k in range(0 if forced[screen] < 0 else count):
            even[screen][k] = forced[screen]
    mix_into(model, runs, &planes, count)
    for channel in range(3):
        memcpy(light + channel * light_pitch, planes.light[channel], count * sizeof(float))


def mix(const float[:, ::1] covers, const float[:, ::1] variants, const float[:, ::1] dyes, const float[:, ::1] camera,
        const float[:, ::1] overprints, float opacity, float[:, :, ::1] light):
    cdef Model model = model_of(dyes, camera, overprints, opacity)
    cdef Py_ssize_t first = 0, count = covers.shape[1], variant
    with nogil:
        while first < count:
            for variant in range(variants.shape[0]):
                mix_run(&model, &covers[0, first], count, &variants[variant, 0], &light[0, variant, first], variants.shape[0] * count,
                        min(count - first, <int>RUN))
            first += RUN


cdef inline void gather_block(const uint8_t* plane, int height, int width, int top, int left, uint8_t* block) noexcept nogil:
    cdef int y, row
    for y in range(BLOCK + 2):
        row = top - 1 + y
        if not 0 <= row < height:
            row = wrap(row, height)
        gather_row(plane + <Py_ssize_t>row * width, width, left, min(<int>BLOCK, width - left), 1, True, block + y * WIDE)


cdef inline void blur_and_step(const float* light, float blur_x, float blur_y, float last, int* steps) noexcept nogil:
    cdef float along[INNER + 16]
    cdef float value, two = 2
    cdef int k
    for k in range(INNER + 16):
        along[k] = light[k + WIDE] + blur_y * (light[k] + light[k + 2 * WIDE] - two * light[k + WIDE])
    for k in range(INNER):
        value = (along[k + 1] + blur_x * (along[k] + along[k + 2] - two * along[k + 1])) * last + <float>0.5
        steps[k] = <int>min(value if value > 0 else <float>0, last)  # NaN too gives an index


cdef vectorised draw_block(Model* model, const uint8_t* covers, uint32_t screens, int height, int width, int top, int left,
                           float blur_x, float blur_y, const uint8_t* encode, int steps, const uint8_t* table, const short* leftover,
                           uint8_t* image) noexcept nogil:
    cdef Planes planes
    cdef uint8_t block[AREA]
    cdef float shares[MOST_SCREENS][AREA]
    cdef const float* runs[MOST_SCREENS]
    cdef int step[3][INNER]
    cdef uint8_t colours[3 * BLOCK * BLOCK]
    cdef short corrections[3 * BLOCK * BLOCK + 1]
    cdef uint8_t colour[3]
    cdef uint8_t printed
    cdef short level, black = 0, white = 255
    cdef int screen, channel, present = 0, k, x, y
    memset(block, 0, AREA)
    for screen in range(model.screens):
        runs[screen], printed = NULL, 0
        if not screens >> screen & 1:
            continue
        gather_block(covers + <Py_ssize_t>screen * height * width, height, width, top, left, block)
        for k in range(AREA):
            printed |= block[k]
        if printed:
            for k in range(AREA):
                shares[present][k] = block[k] * <float>(1.0 / 255)
            runs[screen], present = shares[present], present + 1
    mix_into(model, runs, &planes, AREA)
    for channel in range(3):
        blur_and_step(planes.light[channel], blur_x, blur_y, steps - 1, step[channel])
    for y in range(BLOCK):
        for x in range(BLOCK):
            k = 3 * (y * BLOCK + x)
            for channel in range(3):
                colours[k + channel] = colour[channel] = encode[step[channel][y * WIDE + x]]
            memcpy(corrections + k, leftover + 4 * nearest(table, colour), 8)
    for k in range(3 * BLOCK * BLOCK):
        level = colours[k] + corrections[k]
        colours[k] = <uint8_t>min(max(level, black), white)
    for y in range(min(<int>BLOCK, height - top)):
        put_row(colours + 3 * BLOCK * y, 3 * min(<int>BLOCK, width - left), image + 3 * (<Py_ssize_t>(top + y) * width + left))


def draw(const uint8_t[:, :, ::1] covers, const float[:, ::1] dyes, const float[:, ::1] camera, const float[:, ::1] overprints,
         float opacity, float blur_x, float blur_y, const uint8_t[::1] encode, const uint8_t[:, :, ::1] table, const short[:, ::1] leftover,
         const uint8_t[:, ::1] blocks, const uint32_t[:, ::1] screens, uint8_t[:, :, ::1] image):
    cdef Model model = model_of(dyes, camera, overprints, opacity)
    cdef int row, column
    with nogil:
        for row in range(blocks.shape[0]):
            for column in range(blocks.shape[1]):
                if blocks[row, column]:
                    draw_block(&model, &covers[0, 0, 0], screens[row, column], covers.shape[1], covers.shape[2], row * BLOCK, column * BLOCK,
                               blur_x, blur_y, &encode[0], encode.shape[0], &table[0, 0, 0], &leftover[0, 0], &image[0, 0, 0])


cdef vectorised mark_row(const uint8_t* before, const uint8_t* after, int width, uint8_t* changed) noexcept nogil:
    cdef uint8_t change
    cdef int x
    for x in range(width):
        change = max(before[x], after[x]) - min(before[x], after[x])
        changed[x] = max(changed[x], change)


def find_changes(const uint8_t[:, ::1] before, const uint8_t[:, ::1] after, uint8_t[:, ::1] changes):
    """For each row of blocks and each column, the greatest change within two rows of the block."""
    cdef int height = before.shape[0], row, y
    with nogil:
        for row in range(changes.shape[0]):
            for y in range(row * BLOCK - 2, min((row + 1) * BLOCK, height) + 2):
                mark_row(&before[wrap(y, height), 0], &after[wrap(y, height), 0], before.shape[1], &changes[row, 0])
