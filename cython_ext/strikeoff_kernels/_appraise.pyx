# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Measures how each blob differs from the exemplar, in lightness and in chroma."""

from libc.math cimport logf
from libc.stdint cimport uint8_t

from ._view cimport PEDESTAL, View, blend, cell_at, floor_int, pixel_at, prefetch, wrap

cdef enum:
    MEASURES = 6
    LEAST_ROUND_PIXELS = 5
    # A larger blob is measured on this many of its pixels.
    MOST_PIXELS = 96
    # And on fewer when the frame is a flood of blobs, which only a whole screen or the cloth can make.
    FLOOD_BLOBS = 200
    FLOOD_PIXELS = 16

cdef float LOGS[256]
for level in range(256):
    LOGS[level] = logf(level + <float>PEDESTAL)


cdef inline void differ(View view, const uint8_t* expected, int x, int y, const float* seen, float* lightness, float* chroma) noexcept nogil:
    """From the likest colour between the exemplar's pixel and each of its neighbours, so that an edge's slack is no error."""
    cdef const uint8_t* centre = expected + 3 * (<Py_ssize_t>y * view.period_x + x)
    cdef const uint8_t* colour
    cdef float red, green, blue, mean, spread, cost, best = 1e9
    cdef int near_x, near_y, share
    for near_y in range(y - 1, y + 2):
        for near_x in range(x - 1, x + 2):
            colour = expected + 3 * (
                <Py_ssize_t>(near_y if 0 <= near_y < view.period_y else wrap(near_y, view.period_y)) * view.period_x
                + (near_x if 0 <= near_x < view.period_x else wrap(near_x, view.period_x)))
            if best < 1e9 and colour[0] == centre[0] and colour[1] == centre[1] and colour[2] == centre[2] and colour != centre:
                continue
            for share in range(2):
                red = seen[0] - LOGS[colour[0] + share * centre[0] >> share]
                green = seen[1] - LOGS[colour[1] + share * centre[1] >> share]
                blue = seen[2] - LOGS[colour[2] + share * centre[2] >> share]
                mean = (red + green + blue) * <float>(1.0 / 3)
                spread = red * red + green * green + blue * blue - 3 * mean * mean
                cost = mean * mean + 4 * spread
                if cost < best:
                    best, lightness[0], chroma[0] = cost, mean, spread


cdef inline void differ_at(View view, const uint8_t* expected, const float* gain, int x, int y, float* lightness, float* chroma) noexcept nogil:
    cdef const uint8_t* pixel = pixel_at(view, x, y)
    cdef float shift[2]
    cdef float seen[3]
    cdef int k
    for k in range(3):
        seen[k] = LOGS[pixel[k]] + gain[k]
    blend(view, view.shifts, 2, cell_at(view, x, y), shift)
    differ(view, expected, wrap(floor_int(x + shift[0] + <float>0.5), view.period_x),
           wrap(floor_int(y + shift[1] + <float>0.5), view.period_y), seen, lightness, chroma)


cdef inline bint reaches(const float* measures, const float* bars) noexcept nogil:
    cdef int k
    for k in range(MEASURES):
        if measures[k] >= bars[k]:
            return True
    return False


cdef inline void fetch(View view, const uint8_t* expected, const int* blob) noexcept nogil:
    """Asks for the first rows of a blob, in the frame and in the exemplar. The fused pass has left neither in the caches."""
    cdef float shift[2]
    cdef int x, y, row
    blend(view, view.shifts, 2, cell_at(view, blob[0], blob[1]), shift)
    x, y = wrap(floor_int(blob[0] + shift[0]), view.period_x), wrap(floor_int(blob[1] + shift[1]), view.period_y)
    for row in range(-1, min(blob[3] - blob[1], 12) + 2):
        prefetch(pixel_at(view, blob[0], blob[1] + row))
        prefetch(expected + 3 * (<Py_ssize_t>(y + row) * view.period_x + x))


def appraise(View view, const uint8_t[:, :, ::1] expected, const int[:, ::1] blobs, const int[:, ::1] pixels,
             const int[:, ::1] disc, int least_for_disc, float longest_small, float pixel_area, float chroma_leak,
             const float[::1] bars, float[:, ::1] out):
    cdef float gain[3]
    cdef float lightness = 0, chroma = 0, total, centre_x, centre_y
    cdef int blob, n, k, step, count, x, y, width, length, most = FLOOD_PIXELS if blobs.shape[0] > FLOOD_BLOBS else MOST_PIXELS
    with nogil:
        for blob in range(blobs.shape[0]):
            if blob + 2 < blobs.shape[0]:
                fetch(view, &expected[0, 0, 0], &blobs[blob + 2, 0])
            count = blobs[blob, 6] - blobs[blob, 5]
            step = (count + most - 1) // most
            blend(view, view.gains, 3, cell_at(view, blobs[blob, 0], blobs[blob, 1]), gain)
            for k in range(3):
                gain[k] = logf(gain[k])
            n, total, centre_x, centre_y = blobs[blob, 5], 0, 0, 0
            while n < blobs[blob, 6]:
                differ_at(view, &expected[0, 0, 0], gain, pixels[n, 0], pixels[n, 1], &lightness, &chroma)
                out[blob, lightness > 0] += step * lightness * lightness
                out[blob, 2] += step * chroma
                out[blob, 3] = max(out[blob, 3], lightness * lightness)
                total, centre_x, centre_y = total + 1, centre_x + pixels[n, 0], centre_y + pixels[n, 1]
                n += step
            out[blob, 2] -= chroma_leak * out[blob, 0]
            for k in range(3):
                out[blob, k] *= pixel_area
            width, length = blobs[blob, 2] - blobs[blob, 0], blobs[blob, 3] - blobs[blob, 1]
            if max(width, length) > longest_small:
                out[blob, 3] = 0
            if count >= LEAST_ROUND_PIXELS and 2 * count > max(width, length) * max(width, length):
                out[blob, 5] = out[blob, 2]
            if count >= least_for_disc:
                centre_x, centre_y, total = centre_x / total + <float>0.5, centre_y / total + <float>0.5, 0
                for k in range(disc.shape[0]):
                    x = min(max(<int>centre_x + disc[k, 0], 0), view.columns - 1)
                    y = min(max(<int>centre_y + disc[k, 1], 0), view.rows - 1)
                    differ_at(view, &expected[0, 0, 0], gain, x, y, &lightness, &chroma)
                    total += lightness
                out[blob, 4] = (total / disc.shape[0]) ** 2
    return [blob for blob in range(blobs.shape[0]) if reaches(&out[blob, 0], &bars[0])]
