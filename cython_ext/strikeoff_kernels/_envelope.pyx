# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The least and greatest level that sound cloth may show at each pixel of the exemplar."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy, memset

from ._palette cimport nearest
from ._view cimport PEDESTAL, wrap
from .blocks cimport BLOCK, WIDE, gather_row, put_row
from .simd cimport vectorised

cdef enum:
    # A block and its rim are worked on as one run of bytes, so that no loop has a ragged end.
    ROW = 3 * WIDE
    INNER = BLOCK * ROW
    OUTER = INNER + 256
    # Levels by which neighbours may differ on cloth that counts as flat.
    FLAT = 6


cdef struct Rule:
    const uint8_t* table
    const uint8_t* allowance
    uint16_t headroom, edge_share, doubt_share
    bint periodic, merge


cdef struct Block:
    uint8_t colours[OUTER]
    uint8_t taught[OUTER]
    uint8_t floor[OUTER]
    uint8_t ceiling[OUTER]
    uint8_t low[INNER]
    uint8_t high[INNER]


cdef inline void allow(const Rule* rule, Block* block) noexcept nogil:
    """Each pixel's own floor and ceiling."""
    cdef const uint8_t* table = rule.table
    cdef const uint8_t* allowances = rule.allowance
    cdef const uint8_t* allowance
    cdef uint16_t level, slack, change, headroom = rule.headroom, doubt = rule.doubt_share, top = 255
    cdef int x, y, k
    for y in range(BLOCK + 2):
        for x in range(BLOCK + 2):
            k = y * ROW + 3 * x
            allowance = allowances + 8 * nearest(table, block.colours + k)
            memcpy(block.floor + k, allowance, 4)
            memcpy(block.ceiling + k, allowance + 4, 4)
    for k in range(OUTER):
        level = <uint16_t>((block.colours[k] + <int>PEDESTAL) * headroom + 128) >> 8
        change = <uint8_t>(max(block.colours[k], block.taught[k]) - min(block.colours[k], block.taught[k]))
        change = <uint16_t>(change * doubt) >> 8
        slack = block.floor[k] + change
        block.floor[k] = max(level, slack) - slack
        block.ceiling[k] = min(<uint16_t>(level + block.ceiling[k] + change), top)


cdef inline uint8_t least_near(const uint8_t* at) noexcept nogil:
    return min(at[0], at[3], at[6], at[ROW], at[ROW + 3], at[ROW + 6], at[2 * ROW], at[2 * ROW + 3], at[2 * ROW + 6])


cdef inline uint8_t most_near(const uint8_t* at) noexcept nogil:
    return max(at[0], at[3], at[6], at[ROW], at[ROW + 3], at[ROW + 6], at[2 * ROW], at[2 * ROW + 3], at[2 * ROW + 6])


cdef inline void widen(const Rule* rule, Block* block) noexcept nogil:
    """To the bounds of the nine nearest pixels, and by a share of their contrast."""
    cdef uint8_t contrast, slack, floor, room, ceiling, flat, odd
    cdef uint16_t share = rule.edge_share
    cdef int k
    for k in range(INNER):
        contrast = most_near(block.colours + k) - least_near(block.colours + k)
        slack = <uint16_t>(contrast * share) >> 8
        floor, ceiling = least_near(block.floor + k), most_near(block.ceiling + k)
        # The floor's last bit says "flat". Setting it moves the ceiling the other way, to keep the middle.
        flat = (contrast <= <uint8_t>FLAT) & (floor > slack)
        floor = max(floor, slack) - slack
        odd = (floor ^ flat) & 1
        room = 255 - ceiling
        block.low[k] = floor - odd
        block.high[k] = ceiling + min(<uint8_t>(slack + odd), room)


cdef inline void store_row(uint8_t* floors, uint8_t* ceilings, int count, bint merge, uint8_t* low, uint8_t* high) noexcept nogil:
    cdef uint8_t floor
    cdef int k
    if merge:
        for k in range(count):
            floor = min(floors[k], low[k])
            floors[k] = floor if floors[k] == low[k] and ceilings[k] == high[k] else floor & 254
            ceilings[k] = max(ceilings[k], high[k])
    put_row(floors, count, low)
    put_row(ceilings, count, high)


cdef vectorised bound_block(const Rule* rule, Block* block, const uint8_t* expected, const uint8_t* taught, int height, int width,
                            int top, int left, uint8_t* low, uint8_t* high, Py_ssize_t pitch) noexcept nogil:
    cdef int columns = min(<int>BLOCK, width - left), rows = min(<int>BLOCK, height - top), y, row
    cdef Py_ssize_t at
    for y in range(rows + 2):
        row = top - 1 + y
        if not 0 <= row < height:
            row = wrap(row, height) if rule.periodic else min(max(row, 0), height - 1)
        at = <Py_ssize_t>row * width * 3
        gather_row(expected + at, width, left, columns, 3, rule.periodic, block.colours + y * ROW)
        gather_row(taught + at, width, left, columns, 3, rule.periodic, block.taught + y * ROW)
    allow(rule, block)
    widen(rule, block)
    for y in range(rows):
        at = (top + y) * pitch + 3 * left
        store_row(block.low + y * ROW, block.high + y * ROW, 3 * columns, rule.merge, low + at, high + at)


def bound(const uint8_t[:, :, ::1] expected, const uint8_t[:, :, ::1] taught, const uint8_t[:, :, ::1] table,
          const uint8_t[:, ::1] allowance, float headroom, float edge_share, float doubt_share, bint periodic, bint merge,
          const uint8_t[:, ::1] blocks, uint8_t[:, :, ::1] low, uint8_t[:, :, ::1] high):
    cdef Rule rule = Rule(&table[0, 0, 0], &allowance[0, 0], <uint16_t>(256 * headroom), <uint16_t>(256 * edge_share),
                          <uint16_t>(256 * doubt_share), periodic, merge)
    cdef Block block
    cdef int row, column
    with nogil:
        memset(&block, 0, sizeof(block))
        for row in range(blocks.shape[0]):
            for column in range(blocks.shape[1]):
                if blocks[row, column]:
                    bound_block(&rule, &block, &expected[0, 0, 0], &taught[0, 0, 0], expected.shape[0], expected.shape[1],
                                row * BLOCK, column * BLOCK, &low[0, 0, 0], &high[0, 0, 0], low.strides[0])
