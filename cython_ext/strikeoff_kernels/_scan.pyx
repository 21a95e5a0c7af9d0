# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The fused pass over every pixel of a frame, and the grouping of what it flags."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memchr, memcpy, memset

from ._view cimport BATCH, PEDESTAL, Cell, View, blend, cell_at, floor_int, pixel_at, prefetch, prefetch_once, wrap
from .simd cimport pair_source, pair_target, source, target, vectorised

cdef enum:
    WIDEST = 64
    TALLEST = 32
    BYTES = 3 * WIDEST
    # A tile's bytes are scaled two at a time, as the halves of a word, so that none changes its vector lane.
    WORDS = 96
    AHEAD = BYTES + 63

cdef extern from *:
    """
    #define STRIKEOFF_TAKE_NEXT(counter) __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED)
    """
    int take_next "STRIKEOFF_TAKE_NEXT"(int* counter) noexcept nogil


cdef struct Pass:
    const uint8_t* low
    const uint8_t* high
    Py_ssize_t pitch
    float headroom
    int tile_width, tile_count, least, slack, origin, profile_rows
    uint8_t* flagged
    uint8_t* hot
    int* profile


cdef struct Gains:
    uint16_t even[WORDS]
    uint16_t odd[WORDS]


cdef struct Sums:
    int excess, position, span


cdef inline void spread_gain(const float* gain, float headroom, Gains* gains) noexcept nogil:
    cdef uint16_t red = fixed_point(gain[0] * headroom), green = fixed_point(gain[1] * headroom), blue = fixed_point(gain[2] * headroom)
    cdef int k
    for k in range(WORDS // 3):
        gains.even[3 * k], gains.even[3 * k + 1], gains.even[3 * k + 2] = red, blue, green
        gains.odd[3 * k], gains.odd[3 * k + 1], gains.odd[3 * k + 2] = green, red, blue


cdef inline uint16_t fixed_point(float gain) noexcept nogil:
    return <uint16_t>min(gain * <float>512 + <float>0.5, <float>32767)


cdef inline uint16_t scaled(uint16_t level, uint16_t gain) noexcept nogil:
    cdef uint16_t raised = (level + <int>PEDESTAL) << 7
    return (<uint32_t>raised * gain) >> 16


cdef inline void even_out(pair_source pixels, const Gains* gains, pair_target levels, int count) noexcept nogil:
    """Levels plus pedestal times the gain. Two loops, because in one the compiler widens the products to 32 bits."""
    cdef uint16_t even[WORDS]
    cdef uint16_t odd[WORDS]
    cdef short first, second, top = 255
    cdef int k
    for k in range(count // 2):
        even[k], odd[k] = scaled(pixels[k] & 255, gains.even[k]), scaled(pixels[k] >> 8, gains.odd[k])
    for k in range(count // 2):
        first, second = <short>even[k], <short>odd[k]
        levels[k] = min(first, top) | min(second, top) << 8
    if count & 1:
        levels[count // 2] = min(scaled((<const uint8_t*>pixels)[count - 1], gains.even[count // 2]), top)


cdef inline Sums compare(source levels, source low, source high, int count) noexcept nogil:
    # Every sum is written as an absolute difference of bytes, which is one instruction on x86 and on Arm.
    cdef uint8_t level, floor, ceiling, held, flat, flat_held, flat_floor, flat_ceiling
    cdef int k, beyond = 0, position = 0, span = 0
    for k in range(count):
        level, floor, ceiling = levels[k], low[k], high[k]
        held = max(level, floor)
        held = min(held, ceiling)
        beyond += abs(<int>level - <int>held)
        flat = 255 if floor & 1 else 0
        flat_held, flat_floor, flat_ceiling = held & flat, floor & flat, ceiling & flat
        position += abs(<int>flat_held - <int>flat_floor)
        span += abs(<int>flat_ceiling - <int>flat_floor)
    return Sums(beyond, position, span)


cdef inline void flag(source levels, source low, source high, source open_columns, target flagged, int width,
                      uint8_t slack) noexcept nogil:
    cdef uint8_t excess[BYTES]
    cdef uint8_t floor, ceiling
    cdef int k
    for k in range(3 * width):
        floor, ceiling = max(levels[k], low[k]), min(levels[k], high[k])
        excess[k] = max(<uint8_t>(floor - ceiling), slack) - slack
    for k in range(width):
        flagged[k] = max(excess[3 * k], excess[3 * k + 1], excess[3 * k + 2]) if open_columns[k] else 0


cdef inline void scan_tile(View view, const Pass* work, int tile, int top, int height, int width, bint profiled) noexcept nogil:
    """In three steps, because the processor overlaps short chains of work better than one long one."""
    cdef uint8_t levels[TALLEST][BYTES]
    cdef Py_ssize_t bounds[TALLEST]
    cdef Sums sums[TALLEST]
    cdef float shift[2]
    cdef float gain[3]
    cdef Gains gains
    # The last tile is moved back to fit, and flags only the columns that its neighbour lacks.
    cdef int own = tile * work.tile_width, x = min(own, view.columns - width), y, k
    cdef Cell cell = cell_at(view, x + <float>0.5 * (width - 1), top + <float>0.5 * (height - 1))
    blend(view, view.shifts, 2, cell, shift)
    blend(view, view.gains, 3, cell, gain)
    spread_gain(gain, work.headroom, &gains)
    cdef int row = top + floor_int(shift[1] + <float>0.5), distance = row - work.origin
    cdef Py_ssize_t column = 3 * wrap(x + floor_int(shift[0] + <float>0.5), view.period_x), stride = view.stride, at
    cdef const uint8_t* pixels = pixel_at(view, x, top)
    cdef const uint8_t* low = work.low
    cdef const uint8_t* high = work.high
    row = wrap(row, view.period_y)
    for y in range(height):
        bounds[y] = row * work.pitch + column
        row = row + 1 if row + 1 < view.period_y else 0
        for k in range(AHEAD, AHEAD + 3 * width, 64):
            prefetch_once(pixels + y * stride + k)
        even_out(<pair_source>(pixels + y * stride), &gains, <pair_target>levels[y], 3 * width)
    for y in range(height):
        for k in range(AHEAD, AHEAD + 3 * width, 64):
            prefetch(low + bounds[y] + k)
            prefetch(high + bounds[y] + k)
        sums[y] = compare(levels[y], low + bounds[y], high + bounds[y], 3 * width)
    for y in range(max(-distance, 0), min(height, work.profile_rows - distance) if profiled else 0):
        work.profile[2 * (distance + y)] += sums[y].position
        work.profile[2 * (distance + y) + 1] += sums[y].span
    for y in range(height):
        if sums[y].excess >= work.least:
            work.hot[(top + y) * work.tile_count + tile] = 1
            at = bounds[y] + 3 * (own - x)
            flag(levels[y] + 3 * (own - x), low + at, high + at, view.open_columns + own,
                 work.flagged + <Py_ssize_t>(top + y) * view.columns + own, width - (own - x), work.slack)


cdef vectorised scan_strips(View view, const Pass* work, int* next_strip) noexcept nogil:
    """Every thread takes the next strip of tiles that none has yet, so that none waits for a slower one."""
    cdef int top, tile, height, width = min(work.tile_width, view.columns), watched, k
    cdef const uint8_t* columns
    while True:
        top = take_next(next_strip) * (work.tile_width // 2)
        if top >= view.rows:
            return
        height = min(work.tile_width // 2, view.rows - top)
        for tile in range(work.tile_count):
            columns, watched = view.open_columns + min(tile * width, view.columns - width), 0
            for k in range(width):
                watched += columns[k] != 0
            # The usual widths are spelt out, so that their loops are compiled for a known length.
            if width == WIDEST and watched:
                scan_tile(view, work, tile, top, height, WIDEST, watched == width)
            elif width == WIDEST // 2 and watched:
                scan_tile(view, work, tile, top, height, WIDEST // 2, watched == width)
            elif watched:
                scan_tile(view, work, tile, top, height, width, watched == width)


def scan(View view, const uint8_t[:, :, ::1] low, const uint8_t[:, :, ::1] high, float headroom, int tile_width,
         int[::1] next_strip, int least, int slack, uint8_t[:, ::1] flagged, uint8_t[:, ::1] hot, int origin, int[:, ::1] profile):
    cdef Pass work = Pass(&low[0, 0, 0], &high[0, 0, 0], low.strides[0], headroom, tile_width, hot.shape[1], least, slack, origin,
                          profile.shape[0], &flagged[0, 0], &hot[0, 0], &profile[0, 0])
    with nogil:
        scan_strips(view, &work, &next_strip[0])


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


cdef inline int next_hot(uint8_t[:, ::1] hot, uint8_t** cursor, const uint8_t* flagged, int columns, int tile_width,
                         Py_ssize_t* found) noexcept nogil:
    """Lists and clears up to BATCH more of the tiles' hot rows, and asks for the flags about them."""
    cdef uint8_t* last = &hot[0, 0] + hot.shape[0] * hot.shape[1]
    cdef uint8_t* at
    cdef int count = 0, near
    while count < BATCH:
        at = <uint8_t*>memchr(cursor[0], 1, last - cursor[0])
        cursor[0] = at if at else last
        if not at:
            break
        at[0], found[count] = 0, at - &hot[0, 0]
        for near in range(-2, 3):
            prefetch(flagged + (found[count] // hot.shape[1] + near) * columns + found[count] % hot.shape[1] * tile_width)
            prefetch(flagged + (found[count] // hot.shape[1] + near) * columns + (found[count] % hot.shape[1] + 1) * tile_width)
        count += 1
    return count


cdef inline int next_flag(const uint8_t* row, int x, int end) noexcept nogil:
    cdef uint64_t eight = 0
    while x + 8 <= end:
        memcpy(&eight, row + x, 8)
        if eight:
            break
        x += 8
    while x < end and not row[x]:
        x += 1
    return x


def group(uint8_t[:, ::1] flagged, uint8_t[:, ::1] hot, int tile_width, int least_mass, int[:, ::1] pixels, int[:, ::1] marks):
    cdef int rows = flagged.shape[0], columns = flagged.shape[1], count = 0, used = 0, batch = BATCH, n, end, x, y, right
    cdef Py_ssize_t found[BATCH]
    cdef uint8_t* cursor = &hot[0, 0]
    cdef bint overflow = False
    with nogil:
        while batch == BATCH:
            batch = next_hot(hot, &cursor, &flagged[0, 0], columns, tile_width, found)
            for n in range(batch):
                y, x = found[n] // hot.shape[1], found[n] % hot.shape[1] * tile_width
                right = min(x + tile_width, columns)
                while True:
                    x = next_flag(&flagged[y, 0], x, right)
                    if x == right:
                        break
                    if used == pixels.shape[0] or count == marks.shape[0]:
                        memset(&flagged[y, x], 0, right - x)
                        overflow = True
                        break
                    pixels[used, 0], pixels[used, 1], pixels[used, 2] = x, y, flagged[y, x]
                    flagged[y, x] = 0
                    end = flood(&flagged[0, 0], rows, columns, &pixels[0, 0], used, pixels.shape[0], &marks[count, 0])
                    overflow |= end == pixels.shape[0]
                    if marks[count, 4] >= least_mass:
                        count, used = count + 1, end
    return count, overflow


def step_profile(const int[:, ::1] profile, int rows_in_step, float middle, float height, float per_span, float[:, ::1] out):
    cdef float position, span
    cdef int step, row
    for step in range(out.shape[1]):
        position = span = 0
        for row in range(step * rows_in_step, (step + 1) * rows_in_step):
            position, span = position + profile[row, 0], span + profile[row, 1]
        out[0, step], out[1, step] = (position - middle * span) * height / (span + <float>1), min(span * per_span, <float>1)
