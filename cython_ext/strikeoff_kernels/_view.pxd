# cython: cdivision=True
from libc.stdint cimport uint8_t

cdef extern from *:
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil

# A level plus PEDESTAL is close to a power of the light, so one gain corrects a lamp at every level.
cdef enum:
    PEDESTAL = 14


cdef struct Cell:
    # Where a frame pixel lies among the nodes: the upper left node, and its share of the way to the next.
    int node
    float across, along


cdef class View:
    cdef readonly object frame, field, gain, watched
    cdef readonly int rows, columns, period_x, period_y
    cdef const uint8_t* pixels
    cdef Py_ssize_t stride
    cdef float* shifts
    cdef float* gains
    cdef const uint8_t* open_columns
    cdef int nodes_x, nodes_y
    cdef float nodes_per_column, nodes_per_row, per_column, per_row


cdef inline int wrap(int value, int period) noexcept nogil:
    value = value % period
    return value + period if value < 0 else value


cdef inline int floor_int(float value) noexcept nogil:
    cdef int whole = <int>value
    return whole - (value < whole)


cdef inline const uint8_t* pixel_at(View view, int x, int y) noexcept nogil:
    return view.pixels + y * view.stride + 3 * x


cdef inline Cell cell_at(View view, float x, float y) noexcept nogil:
    cdef Cell cell
    cdef float u = x * view.nodes_per_column, v = y * view.nodes_per_row
    cdef int column = min(max(<int>u, 0), view.nodes_x - 2), row = min(max(<int>v, 0), view.nodes_y - 2)
    cell.node, cell.across, cell.along = row * view.nodes_x + column, u - column, v - row
    return cell


cdef inline void blend(View view, const float* nodes, int depth, Cell cell, float* out) noexcept nogil:
    cdef const float* upper = nodes + cell.node * depth
    cdef const float* lower = upper + view.nodes_x * depth
    cdef float top, bottom
    cdef int k
    for k in range(depth):
        top = upper[k] + cell.across * (upper[depth + k] - upper[k])
        bottom = lower[k] + cell.across * (lower[depth + k] - lower[k])
        out[k] = top + cell.along * (bottom - top)


cdef inline void roughly_to_frame(View view, float x, float y, float* at) noexcept nogil:
    """As if the field were the plane through three of its corners."""
    cdef const float* right = view.shifts + 2 * (view.nodes_x - 1)
    cdef const float* below = view.shifts + 2 * view.nodes_x * (view.nodes_y - 1)
    cdef float across = (x - view.shifts[0]) * view.per_column, along = (y - view.shifts[1]) * view.per_row
    at[0] = x - view.shifts[0] - across * (right[0] - view.shifts[0]) - along * (below[0] - view.shifts[0])
    at[1] = y - view.shifts[1] - across * (right[1] - view.shifts[1]) - along * (below[1] - view.shifts[1])


cdef inline void to_frame(View view, float x, float y, float* at) noexcept nogil:
    """The frame position that shows exemplar point (x, y). The field's slope is a few per cent, so two steps do."""
    cdef float shift[2]
    cdef int step
    roughly_to_frame(view, x, y, at)
    for step in range(2):
        blend(view, view.shifts, 2, cell_at(view, at[0], at[1]), shift)
        at[0], at[1] = x - shift[0], y - shift[1]


cdef inline bint is_open(View view, float x, float y, int margin) noexcept nogil:
    return (x >= margin and y >= margin and x < view.columns - 1 - margin and y < view.rows - 1 - margin
            and view.open_columns[<int>x])


cdef inline void read_colour(View view, float x, float y, float* colour) noexcept nogil:
    """The frame's corrected level plus pedestal between four pixels."""
    cdef int column = <int>x, row = <int>y, k
    cdef const uint8_t* upper = pixel_at(view, column, row)
    cdef const uint8_t* lower = upper + view.stride
    cdef float across = x - column, along = y - row, top, bottom
    blend(view, view.gains, 3, cell_at(view, x, y), colour)
    for k in range(3):
        top = upper[k] + across * (upper[3 + k] - upper[k])
        bottom = lower[k] + across * (lower[3 + k] - lower[k])
        colour[k] *= top + along * (bottom - top) + <float>PEDESTAL
