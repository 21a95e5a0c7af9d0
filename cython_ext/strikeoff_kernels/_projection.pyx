# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False

cdef enum:
    STREAMS = 12


cdef inline void take(unsigned int* sums, float* line) noexcept nogil:
    line[0], line[1], line[2] = sums[0], sums[1], sums[2]
    sums[0] = sums[1] = sums[2] = 0


cdef inline void add_run(const unsigned char* pixel, Py_ssize_t step, Py_ssize_t channel, Py_ssize_t count,
                         const unsigned int* light, unsigned int* sums) noexcept nogil:
    cdef unsigned int red = 0, green = 0, blue = 0
    cdef Py_ssize_t _
    for _ in range(count):
        red += light[pixel[0]]
        green += light[pixel[channel]]
        blue += light[pixel[2 * channel]]
        pixel += step
    sums[0] += red
    sums[1] += green
    sums[2] += blue


def project(const unsigned char[:, :, :] pixels, const unsigned int[::1] light, Py_ssize_t strip_px,
            float[:, :, ::1] lines, unsigned int[:, ::1] sums):
    cdef Py_ssize_t rows = pixels.shape[0], strips = lines.shape[1], row, strip, first, count
    cdef Py_ssize_t step = pixels.strides[1], channel = pixels.strides[2]
    cdef bint upright = abs(step) < abs(pixels.strides[0])
    with nogil:
        if upright:
            for row in range(rows):
                for strip in range(strips):
                    add_run(&pixels[row, strip * strip_px, 0], step, channel, strip_px, &light[0], &sums[0, 0])
                    take(&sums[0, 0], &lines[row, strip, 0])
        else:
            # A page on its side is read a few rows of memory at a time, which the prefetcher can follow.
            for strip in range(strips):
                first = 0
                while first < strip_px:
                    count = min(STREAMS, strip_px - first)
                    for row in range(rows):
                        add_run(&pixels[row, strip * strip_px + first, 0], step, channel, count, &light[0],
                                &sums[row, 0])
                    first += count
                for row in range(rows):
                    take(&sums[row, 0], &lines[row, strip, 0])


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
