# cython: cdivision=True
from libc.stdint cimport uint8_t

cdef extern from *:
    """
    #define STRIKEOFF_PREFETCH_ONCE(address) __builtin_prefetch(address, 0, 0)
    """
    void prefetch "__builtin_prefetch"(const void*) noexcept nogil
    # For what is read once, and should not push anything else out of the caches.
    void prefetch_once "STRIKEOFF_PREFETCH_ONCE"(const void*) noexcept nogil

# A level plus PEDESTAL is close to a power of the light, so one gain corrects a lamp at every level.
cdef enum:
    PEDESTAL = 14

# Scattered points are taken this many at a time, so that their reads from memory overlap.
cdef enum:
    BATCH = 64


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
    cdef float nodes_per_column, nodes_per_row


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


cdef inline void to_frame(View view, const float* points, int count, float* places) noexcept nogil:
    """The frame positions that show these exemplar points (x, y). One step at a time for all, so that they overlap."""
    cdef const float* right = view.shifts + 2 * (view.nodes_x - 1)
    cdef const float* below = view.shifts + 2 * view.nodes_x * (view.nodes_y - 1)
    cdef float left = view.shifts[0], top = view.shifts[1], x, y
    cdef float x_by_x = 1 - (right[0] - left) / view.columns, x_by_y = (below[0] - left) / view.rows
    cdef float y_by_y = 1 - (below[1] - top) / view.rows, y_by_x = (right[1] - top) / view.columns
    cdef float shift[2]
    cdef int n, step
    for n in range(count):  # as if the field were the plane through three of its corners
        x, y = points[2 * n] - left, points[2 * n + 1] - top
        places[2 * n], places[2 * n + 1] = x * x_by_x - y * x_by_y, y * y_by_y - x * y_by_x
    for step in range(2):  # its slope is a few per cent, so two steps do
        for n in range(count):
            blend(view, view.shifts, 2, cell_at(view, places[2 * n], places[2 * n + 1]), shift)
            places[2 * n], places[2 * n + 1] = points[2 * n] - shift[0], points[2 * n + 1] - shift[1]


cdef inline void visits_to_frame(View view, const int* visits, int every, int count, float* places) noexcept nogil:
    """The same for at most BATCH rows of (site, x, y), `every` rows apart."""
    cdef float points[2 * BATCH]
    cdef int n
    for n in range(count):
        points[2 * n], points[2 * n + 1] = visits[3 * every * n + 1], visits[3 * every * n + 2]
    to_frame(view, points, count, places)


cdef inline bint is_open(View view, float x, float y, int margin) noexcept nogil:
    return (x >= margin and y >= margin and x < view.columns - 1 - margin and y < view.rows - 1 - margin
            and view.open_columns[<int>x])


cdef inline void fetch_colour(View view, float x, float y) noexcept nogil:
    prefetch(pixel_at(view, <int>x, <int>y))
    prefetch(pixel_at(view, <int>x, <int>y + 1))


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
