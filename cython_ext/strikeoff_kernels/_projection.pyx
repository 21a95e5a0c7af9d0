# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False

# Lines are taken a block at a time, so that a page on its side is still read from cache.
cdef enum:
    BLOCK = 64


cdef inline void sum_run(const unsigned char* pixel, Py_ssize_t step, Py_ssize_t channel, Py_ssize_t count,
                         const unsigned int* light, unsigned int* sums) noexcept nogil:
    cdef unsigned int red = 0, green = 0, blue = 0
    cdef Py_ssize_t _
    for _ in range(count):
        red += light[pixel[0]]
        green += light[pixel[channel]]
        blue += light[pixel[2 * channel]]
        pixel += step
    sums[0], sums[1], sums[2] = red, green, blue


def project(const unsigned char[:, :, :] pixels, const unsigned int[::1] light, Py_ssize_t strip_px,
            float[:, :, ::1] lines):
    cdef Py_ssize_t rows = pixels.shape[0], strips = lines.shape[1], first, row, strip, colour
    cdef Py_ssize_t step = pixels.strides[1], channel = pixels.strides[2]
    cdef Py_ssize_t block = 1 if abs(step) < abs(pixels.strides[0]) else BLOCK
    cdef unsigned int sums[3]
    with nogil:
        first = 0
        while first < rows:
            for strip in range(strips):
                for row in range(first, min(first + block, rows)):
                    sum_run(&pixels[row, strip * strip_px, 0], step, channel, strip_px, &light[0], sums)
                    for colour in range(3):
                        lines[row, strip, colour] = sums[colour]
            first += block


def descreen(const float[:, ::1] lines, const float[::1] taps, Py_ssize_t every, float[:, ::1] out):
    cdef Py_ssize_t row, tap, column, reach = taps.shape[0] // 2
    cdef const float* line
    cdef float* target
    cdef float share
    with nogil:
        for row in range(out.shape[0]):
            target = &out[row, 0]
            for tap in range(taps.shape[0]):
                line = &lines[min(max(row * every + tap - reach, 0), lines.shape[0] - 1), 0]
                share = taps[tap]
                for column in range(out.shape[1]):
                    target[column] += share * line[column]
