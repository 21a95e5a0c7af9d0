# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The print model: from the screens' covers to the light that the camera sees."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from ._palette cimport nearest
from ._view cimport wrap
from .blocks cimport BLOCK, WIDE, gather_row, put_row
from .simd cimport vectorised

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


cdef Model model_of(const float[:, ::1] dyes, const float[:, ::1] camera, const float[:, ::1] overprints, float opacity):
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


cdef vectorised mix_run(Model* model, const float* covers, float* light, Py_ssize_t pitch, int count) noexcept nogil:
    cdef Planes planes
    cdef float both[AREA]
    cdef const Overprint* pair
    cdef int screen, channel, n, k
    start(&planes, count)
    for screen in range(model.screens):
        print_screen(model, screen, covers + screen * pitch, &planes, count)
    for n in range(model.overprint_count):
        pair = model.overprints + n
        for k in range(count):
            both[k] = covers[<int>pair.first * pitch + k] * covers[<int>pair.second * pitch + k]
        overprint(pair, both, &planes, count)
    expose(model, &planes, count)
    for channel in range(3):
        memcpy(light + channel * pitch, planes.light[channel], count * sizeof(float))


def mix(const float[:, ::1] covers, const float[:, ::1] dyes, const float[:, ::1] camera, const float[:, ::1] overprints, float opacity, float[:, ::1] light):
    cdef Model model = model_of(dyes, camera, overprints, opacity)
    cdef Py_ssize_t first = 0, count = covers.shape[1]
    with nogil:
        while first < count:
            mix_run(&model, &covers[0, first], &light[0, first], count, min(count - first, <int>AREA))
            first += AREA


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


cdef vectorised draw_block(Model* model, const uint8_t* covers, int height, int width, int top, int left, float blur_x,
                           float blur_y, const uint8_t* encode, int steps, const uint8_t* table, const short* leftover,
                           uint8_t* image) noexcept nogil:
    cdef Planes planes
    cdef uint8_t blocks[MOST_SCREENS][AREA]
    cdef uint8_t present[MOST_SCREENS]
    cdef uint8_t* block
    cdef const Overprint* pair
    cdef float cover[AREA]
    cdef int step[3][INNER]
    cdef uint8_t colours[3 * BLOCK * BLOCK]
    cdef short corrections[3 * BLOCK * BLOCK + 1]
    cdef uint8_t colour[3]
    cdef uint8_t printed
    cdef short level, black = 0, white = 255
    cdef int screen, channel, n, k, x, y
    start(&planes, AREA)
    for screen in range(model.screens):
        block = blocks[screen]
        memset(block, 0, AREA)
        gather_block(covers + <Py_ssize_t>screen * height * width, height, width, top, left, block)
        printed = 0
        for k in range(AREA):
            printed |= block[k]
        present[screen] = printed
        if printed:
            for k in range(AREA):
                cover[k] = block[k] * <float>(1.0 / 255)
            print_screen(model, screen, cover, &planes, AREA)
    for n in range(model.overprint_count):
        pair = model.overprints + n
        if present[<int>pair.first] and present[<int>pair.second]:
            for k in range(AREA):
                cover[k] = blocks[<int>pair.first][k] * blocks[<int>pair.second][k] * <float>(1.0 / (255 * 255))
            overprint(pair, cover, &planes, AREA)
    expose(model, &planes, AREA)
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


def draw(const uint8_t[:, :, ::1] covers, const float[:, ::1] dyes, const float[:, ::1] camera, const float[:, ::1] overprints, float opacity, float blur_x,
         float blur_y, const uint8_t[::1] encode, const uint8_t[:, :, ::1] table, const short[:, ::1] leftover,
         const uint8_t[:, ::1] blocks, uint8_t[:, :, ::1] image):
    cdef Model model = model_of(dyes, camera, overprints, opacity)
    cdef int row, column
    with nogil:
        for row in range(blocks.shape[0]):
            for column in range(blocks.shape[1]):
                if blocks[row, column]:
                    draw_block(&model, &covers[0, 0, 0], covers.shape[1], covers.shape[2], row * BLOCK, column * BLOCK,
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
