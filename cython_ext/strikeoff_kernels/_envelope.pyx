# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""The least and greatest level that sound cloth may show at each pixel of the exemplar."""

from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memcpy

from ._palette cimport nearest
from ._view cimport PEDESTAL, wrap
from .blocks cimport BLOCK, WIDE, gather_row
from .simd cimport vectorised

cdef enum:
    ROW = 3 * WIDE
    # Levels by which neighbours may differ on cloth that counts as flat.
    FLAT = 6


cdef struct Rule:
    const uint8_t* table
    const uint8_t* allowance
    uint16_t headroom, edge_share, doubt_share
    bint periodic, merge


cdef struct Rows:
    # Each holds three rows, already reduced over three columns.
    uint8_t least[3][ROW]
    uint8_t most[3][ROW]
    uint8_t floor[3][ROW]
    uint8_t ceiling[3][ROW]


cdef inline void load_row(Rule* rule, const uint8_t* colours, const uint8_t* taught, int count, Rows* rows, int slot) noexcept nogil:
    cdef uint8_t below[ROW + 4]
    cdef uint8_t above[ROW + 4]
    cdef const uint8_t* allowance
    cdef uint8_t floor[ROW]
    cdef uint8_t ceiling[ROW]
    cdef uint16_t level, slack, change, headroom = rule.headroom, doubt = rule.doubt_share, top = 255
    cdef int k
    for k in range(0, count + 6, 3):
        allowance = rule.allowance + 8 * nearest(rule.table, colours + k)
        memcpy(below + k, allowance, 4)
        memcpy(above + k, allowance + 4, 4)
    for k in range(count + 6):
        level = <uint16_t>((colours[k] + <int>PEDESTAL) * headroom + 128) >> 8
        change = max(colours[k], taught[k]) - min(colours[k], taught[k])
        change = <uint16_t>(change * doubt) >> 8
        slack = below[k] + change
        floor[k] = max(level, slack) - slack
        ceiling[k] = min(<uint16_t>(level + above[k] + change), top)
    for k in range(count):
        rows.least[slot][k] = min(colours[k], colours[k + 3], colours[k + 6])
        rows.most[slot][k] = max(colours[k], colours[k + 3], colours[k + 6])
        rows.floor[slot][k] = min(floor[k], floor[k + 3], floor[k + 6])
        rows.ceiling[slot][k] = max(ceiling[k], ceiling[k + 3], ceiling[k + 6])


cdef inline void store_row(Rule* rule, Rows* rows, int count, uint8_t* low, uint8_t* high) noexcept nogil:
    cdef uint8_t floors[ROW]
    cdef uint8_t ceilings[ROW]
    cdef uint8_t contrast, slack, floor, ceiling, room, flat, odd
    cdef uint16_t share = rule.edge_share
    cdef int k
    for k in range(count):
        contrast = (max(rows.most[0][k], rows.most[1][k], rows.most[2][k])
                    - min(rows.least[0][k], rows.least[1][k], rows.least[2][k]))
        slack = <uint16_t>(contrast * share) >> 8
        floor = min(rows.floor[0][k], rows.floor[1][k], rows.floor[2][k])
        ceiling = max(rows.ceiling[0][k], rows.ceiling[1][k], rows.ceiling[2][k])
        # The floor's last bit says "flat". Setting it moves the ceiling the other way, to keep the middle.
        flat = (contrast <= <uint8_t>FLAT) & (floor > slack)
        floor = max(floor, slack) - slack
        odd = (floor ^ flat) & 1
        room = 255 - ceiling
        floors[k] = floor - odd
        ceilings[k] = ceiling + min(<uint8_t>(slack + odd), room)
    if rule.merge:
        for k in range(count):
            floor = min(floors[k], low[k])
            floors[k] = floor if floors[k] == low[k] and ceilings[k] == high[k] else floor & 254
            ceilings[k] = max(ceilings[k], high[k])
    memcpy(low, floors, count)
    memcpy(high, ceilings, count)


cdef vectorised bound_block(Rule* rule, const uint8_t* expected, const uint8_t* taught, int height, int width, int top,
                            int left, uint8_t* low, uint8_t* high, Py_ssize_t pitch) noexcept nogil:
    cdef uint8_t colours[ROW]
    cdef uint8_t before[ROW]
    cdef Rows rows
    cdef int columns = min(<int>BLOCK, width - left), y, row
    cdef Py_ssize_t at
    for y in range(top - 1, min(top + <int>BLOCK, height) + 1):
        row = wrap(y, height) if rule.periodic else min(max(y, 0), height - 1)
        at = <Py_ssize_t>row * width * 3
        gather_row(expected + at, width, left, columns, 3, rule.periodic, colours)
        gather_row(taught + at, width, left, columns, 3, rule.periodic, before)
        load_row(rule, colours, before, 3 * columns, &rows, (y + 1) % 3)
        if y > top:
            at = (y - 1) * pitch + 3 * left
            store_row(rule, &rows, 3 * columns, low + at, high + at)


def bound(const uint8_t[:, :, ::1] expected, const uint8_t[:, :, ::1] taught, const uint8_t[:, :, ::1] table,
          const uint8_t[:, ::1] allowance, float headroom, float edge_share, float doubt_share, bint periodic, bint merge,
          const uint8_t[:, ::1] blocks, uint8_t[:, :, ::1] low, uint8_t[:, :, ::1] high):
    cdef Rule rule = Rule(&table[0, 0, 0], &allowance[0, 0], <uint16_t>(256 * headroom), <uint16_t>(256 * edge_share),
                          <uint16_t>(256 * doubt_share), periodic, merge)
    cdef int row, column
    with nogil:
        for row in range(blocks.shape[0]):
            for column in range(blocks.shape[1]):
                if blocks[row, column]:
                    bound_block(&rule, &expected[0, 0, 0], &taught[0, 0, 0], expected.shape[0], expected.shape[1],
                                row * BLOCK, column * BLOCK, &low[0, 0, 0], &high[0, 0, 0], low.strides[0])
