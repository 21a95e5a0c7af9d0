# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The fused pass over every pixel of a frame, and the grouping of what it flags."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.stdlib cimport abs, free, malloc
from libc.string cimport memcpy

from ._view cimport PEDESTAL, Cell, View, blend, cell_at, floor_int, pixel_at, prefetch, wrap
from .simd cimport vectorised

cdef enum:
    WIDEST = 64
    BYTES = 3 * WIDEST
    READ_AHEAD = 4

cdef extern from *:
    ctypedef const uint8_t* source "const uint8_t* __restrict__"
    ctypedef uint8_t* target "uint8_t* __restrict__"


cdef struct Tile:
    uint16_t gain[BYTES]
    int x, width, exemplar_x, exemplar_y, distance, open_columns


cdef struct Sums:
    int excess, position, span


cdef inline void place_tile(View view, Tile* tile, int y, int height, float headroom, int origin) noexcept nogil:
    cdef float shift[2]
    cdef float gain[3]
    cdef Cell cell = cell_at(view, tile.x + 0.5 * (tile.width - 1), y + 0.5 * (height - 1))
    cdef int k
    blend(view, view.shifts, 2, cell, shift)
    blend(view, view.gains, 3, cell, gain)
    tile.exemplar_x = wrap(tile.x + floor_int(shift[0] + 0.5), view.period_x)
    tile.distance = y + floor_int(shift[1] + 0.5) - origin
    tile.exemplar_y = wrap(tile.distance + origin, view.period_y)
    for k in range(48):
        tile.gain[k] = <uint16_t>min(gain[k % 3] * headroom * <float>512 + <float>0.5, <float>32767)
    for k in range(48, BYTES, 48):
        memcpy(tile.gain + k, tile.gain, 96)


cdef inline Sums compare(source pixels, const uint16_t* gain, source low, source high, target excess, int count) noexcept nogil:
    # Every sum is written as an absolute difference of bytes, which is one instruction on x86 and on Arm.
    cdef uint16_t scaled[BYTES]
    cdef uint8_t levels[BYTES]
    cdef uint8_t level, floor, ceiling, held, flat, flat_held, flat_floor, flat_ceiling
    cdef uint16_t raised
    cdef short bounded, top = 255
    cdef int k, beyond = 0, position = 0, span = 0
    # Three loops, because in one the compiler widens the products to 32 bits.
    for k in range(count):
        raised = (pixels[k] + <int>PEDESTAL) << 7
        scaled[k] = (<uint32_t>raised * gain[k]) >> 16
    for k in range(count):
        bounded = <short>scaled[k]
        levels[k] = <uint8_t>min(bounded, top)
    for k in range(count):
        level, floor, ceiling = levels[k], low[k], high[k]
        held = max(level, floor)
        held = min(held, ceiling)
        excess[k] = max(level, held) - min(level, held)
        beyond += abs(<int>level - <int>held)
        flat = 255 if floor & 1 else 0
        flat_held, flat_floor, flat_ceiling = held & flat, floor & flat, ceiling & flat
        position += abs(<int>flat_held - <int>flat_floor)
        span += abs(<int>flat_ceiling - <int>flat_floor)
    return Sums(beyond, position, span)


cdef vectorised scan_strip(View view, Tile* tiles, int tile_count, int top, int height, const uint8_t* low,
                           const uint8_t* high, Py_ssize_t pitch, int least, uint8_t* flagged, uint8_t* hot,
                           int* profile, int profile_rows) noexcept nogil:
    cdef uint8_t excess[BYTES]
    cdef Tile* tile
    cdef Sums sums
    cdef const uint8_t* pixels
    cdef Py_ssize_t at
    cdef int y, t, k, distance
    for y in range(top, top + height):
        for t in range(tile_count):
            tile = tiles + t
            if not tile.open_columns:
                continue
            at = tile.exemplar_y * pitch + 3 * tile.exemplar_x
            pixels = pixel_at(view, tile.x, y)
            for k in range(0, BYTES, 64):
                prefetch(pixels + READ_AHEAD * view.stride + k)
                prefetch(low + at + READ_AHEAD * pitch + k)
                prefetch(high + at + READ_AHEAD * pitch + k)
            if tile.width == WIDEST:
                sums = compare(pixels, tile.gain, low + at, high + at, excess, BYTES)
            else:
                sums = compare(pixels, tile.gain, low + at, high + at, excess, 3 * tile.width)
            tile.exemplar_y = tile.exemplar_y + 1 if tile.exemplar_y + 1 < view.period_y else 0
            distance = tile.distance + y - top
            if tile.open_columns == tile.width and 0 <= distance < profile_rows:
                profile[2 * distance] += sums.position
                profile[2 * distance + 1] += sums.span
            if sums.excess >= least:
                hot[y * tile_count + t] = 1
                at = <Py_ssize_t>y * view.columns + tile.x
                for k in range(tile.width):
                    flagged[at + k] = max(excess[3 * k], excess[3 * k + 1], excess[3 * k + 2]) * (view.open_columns[tile.x + k] != 0)


def scan(View view, const uint8_t[:, :, ::1] low, const uint8_t[:, :, ::1] high, float headroom, int tile_width,
         int top, int bottom, int least, uint8_t[:, ::1] flagged, uint8_t[:, ::1] hot, int origin, int[:, ::1] profile):
    cdef int tile_count = hot.shape[1], height, t, k
    cdef Tile* tiles = <Tile*>malloc(tile_count * sizeof(Tile))
    if tiles == NULL:
        raise MemoryError
    with nogil:
        for t in range(tile_count):
            tiles[t].x = t * tile_width
            tiles[t].width = min(tile_width, view.columns - tiles[t].x)
            tiles[t].open_columns = 0
            for k in range(tiles[t].width):
                tiles[t].open_columns += view.open_columns[tiles[t].x + k] != 0
        while top < bottom:
            height = min(tile_width // 2, bottom - top)
            for t in range(tile_count):
                place_tile(view, tiles + t, top, height, headroom, origin)
            scan_strip(view, tiles, tile_count, top, height, &low[0, 0, 0], &high[0, 0, 0], low.strides[0], least,
                       &flagged[0, 0], &hot[0, 0], &profile[0, 0], profile.shape[0])
            top += height
        free(tiles)


cdef inline int flood(uint8_t* flagged, int rows, int columns, int* pixels, int start, int room, int* mark) noexcept nogil:
    """Moves the pixels joined to pixels[start] from the map to the list, across gaps of one. Returns the list's end."""
    cdef int end = start + 1, n = start, x, y, near_x, near_y, reach
    cdef uint8_t* near
    mark[0], mark[1], mark[2], mark[3], mark[4] = columns, rows, 0, 0, 0
    while n < end:
        x, y = pixels[3 * n], pixels[3 * n + 1]
        mark[0], mark[1], mark[2], mark[3] = min(mark[0], x), min(mark[1], y), max(mark[2], x + 1), max(mark[3], y + 1)
        mark[4] += pixels[3 * n + 2]
        for near_y in range(max(y - 2, 0), min(y + 3, rows)):
            reach = 2 - abs(near_y - y)
            for near_x in range(max(x - reach, 0), min(x + reach + 1, columns)):
                near = flagged + <Py_ssize_t>near_y * columns + near_x
                if near[0] and end < room:
                    pixels[3 * end], pixels[3 * end + 1], pixels[3 * end + 2] = near_x, near_y, near[0]
                    near[0] = 0
                    end += 1
        n += 1
    mark[5], mark[6] = start, end
    return end


def group(uint8_t[:, ::1] flagged, uint8_t[:, ::1] hot, int tile_width, int least_mass, int[:, ::1] pixels, int[:, ::1] marks):
    cdef int rows = flagged.shape[0], columns = flagged.shape[1], count = 0, used = 0, end, x, y, t
    cdef bint overflow = False
    with nogil:
        for y in range(rows):
            for t in range(hot.shape[1]):
                if not hot[y, t]:
                    continue
                hot[y, t] = 0
                for x in range(t * tile_width, min((t + 1) * tile_width, columns)):
                    if not flagged[y, x]:
                        continue
                    if used == pixels.shape[0] or count == marks.shape[0]:
                        flagged[y, x], overflow = 0, True
                        continue
                    pixels[used, 0], pixels[used, 1], pixels[used, 2] = x, y, flagged[y, x]
                    flagged[y, x] = 0
                    end = flood(&flagged[0, 0], rows, columns, &pixels[0, 0], used, pixels.shape[0], &marks[count, 0])
                    overflow |= end == pixels.shape[0]
                    if marks[count, 4] >= least_mass:
                        count, used = count + 1, end
    return count, overflow
