# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Solves the cloth's smooth displacement and each screen's register error together, by robust least squares."""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from ._view cimport Cell, View, blend, cell_at
from .simd cimport vectorised

cdef enum:
    # A probe touches four nodes of two unknowns, and two screens of four.
    SIDE = 8


cdef struct Block:
    float products[SIDE][SIDE]
    float right[SIDE]


cdef struct System:
    # Upper triangle. The nodes' unknowns come first and form a band; the screens' follow; the last column is the right side.
    double* matrix
    double* unknowns
    int pitch, node_terms, size, band, screens
    # Sums are first made in small dense blocks, which vectorise: for each cell, pair of screens, and cell and screen.
    Block* cells
    Block* pairs
    float* crossed


cdef inline void add_outer(float* rows, const float* left, int count, const float* right, float weight) noexcept nogil:
    cdef float row[SIDE]
    cdef int i, j
    memcpy(row, right, sizeof(row))
    for i in range(count):
        for j in range(SIDE):
            rows[i * SIDE + j] += (weight * left[i]) * row[j]


cdef inline void add_to_block(Block* block, const float* terms, float value, float weight) noexcept nogil:
    add_outer(&block.products[0][0], terms, SIDE, terms, weight)
    add_outer(block.right, &value, 1, terms, weight)


cdef inline float cauchy(float miss, float weight, float slack) noexcept nogil:
    """The weight of an equation that the last solution misses. `slack` is that solution's own variance."""
    cdef float spread = 6 + slack * weight
    return weight * spread / (spread + miss * miss * weight)


cdef inline void add_probe(System* system, View view, const Equation* equation, float slack) noexcept nogil:
    cdef float nodes[SIDE]
    cdef float moves[SIDE]
    cdef float gaps[SIDE]
    cdef Cell cell = cell_at(view, equation.x, equation.y)
    cdef const double* upper = system.unknowns + 2 * cell.node
    cdef const double* lower = upper + 2 * view.nodes_x
    cdef float weight, miss = equation.shift, gap_miss = equation.gap, known
    cdef int k, first = <int>equation.first, second = <int>equation.second if equation.second >= 0 else first
    for k in range(4):
        weight = (cell.across if k & 1 else 1 - cell.across) * (cell.along if k & 2 else 1 - cell.along)
        nodes[2 * k], nodes[2 * k + 1] = weight * equation.normal_x, weight * equation.normal_y
    for k in range(4):
        miss -= nodes[k] * <float>upper[k] + nodes[4 + k] * <float>lower[k]
    if not system.screens:
        add_to_block(system.cells + cell.node, nodes, equation.shift, cauchy(miss, equation.shift_weight, slack))
        return
    weight = equation.normal_y * (equation.x / view.columns - <float>0.5)
    gaps[:] = [-equation.normal_x, -equation.normal_y, -weight, -equation.grow_first,
               equation.normal_x, equation.normal_y, weight, equation.grow_second]
    for k in range(SIDE):
        moves[k] = gaps[k] * (equation.share if k < TERMS else equation.share - 1)
        known = <float>system.unknowns[system.node_terms + TERMS * (first if k < TERMS else second) + k % TERMS]
        miss -= moves[k] * known
        gap_miss -= gaps[k] * known
    weight = cauchy(miss, equation.shift_weight, slack)
    add_to_block(system.cells + cell.node, nodes, equation.shift, weight)
    add_to_block(system.pairs + first * system.screens + second, moves, equation.shift, weight)
    add_outer(system.crossed + (cell.node * system.screens + first) * TERMS * SIDE, moves, TERMS, nodes, weight)
    if second != first:
        add_outer(system.crossed + (cell.node * system.screens + second) * TERMS * SIDE, moves + TERMS, TERMS, nodes, weight)
        add_to_block(system.pairs + first * system.screens + second, gaps, equation.gap, cauchy(gap_miss, equation.gap_weight, slack))


cdef inline void empty_block(System* system, Block* block, int first, int second) noexcept nogil:
    """Moves a block into the matrix, where its halves begin at unknowns `first` and `second`."""
    cdef double* row
    cdef int i, j, at, to
    for i in range(SIDE):
        at = first + i if i < 4 else second + i - 4
        row = system.matrix + at * system.pitch
        row[system.size] += block.right[i]
        for j in range(SIDE):
            to = first + j if j < 4 else second + j - 4
            if to >= at:
                row[to] += block.products[i][j]
    memset(block, 0, sizeof(Block))


cdef inline void empty_blocks(System* system, int nodes_x, int nodes_y) noexcept nogil:
    cdef float* crossed
    cdef double* row
    cdef Block* pair
    cdef int node, i, k, terms = TERMS * system.screens
    for node in range(nodes_x * (nodes_y - 1) - 1):
        if node % nodes_x == nodes_x - 1:
            continue
        empty_block(system, system.cells + node, 2 * node, 2 * (node + nodes_x))
        crossed = system.crossed + node * terms * SIDE
        for i in range(SIDE):
            row = system.matrix + (2 * node + i + (2 * nodes_x - 4 if i >= 4 else 0)) * system.pitch + system.node_terms
            for k in range(terms):
                row[k] += crossed[k * SIDE + i]
        memset(crossed, 0, terms * SIDE * sizeof(float))
    for i in range(system.screens):
        for k in range(system.screens):
            pair = system.pairs + i * system.screens + k
            if pair.products[0][0] + pair.products[1][1] + pair.products[4][4] + pair.products[5][5]:
                empty_block(system, pair, system.node_terms + TERMS * i, system.node_terms + TERMS * k)


cdef inline void subtract_four(double* row, const double* pivots, int pitch, int at, int first, int end, const double* inverses) noexcept nogil:
    """Takes four pivot rows off one row at a time, which quarters the loads and stores of short rows."""
    cdef const double* second = pivots + pitch
    cdef const double* third = second + pitch
    cdef const double* fourth = third + pitch
    cdef double a = pivots[at] * inverses[0], b = second[at] * inverses[1], c = third[at] * inverses[2], d = fourth[at] * inverses[3]
    cdef int k
    for k in range(first, end):
        row[k] -= (a * pivots[k] + b * second[k]) + (c * third[k] + d * fourth[k])


cdef inline void eliminate(System* system, double* information) noexcept nogil:
    cdef double inverses[4]
    cdef double* pivots
    cdef double* row
    cdef double total, factor
    cdef int k = 0, i, j, n, band_end, border, size = system.size, pitch = system.pitch
    while k < size:
        if k == system.node_terms:
            for i in range(k, size):
                information[i - k] = system.matrix[i * pitch + i]
        pivots, band_end, border = system.matrix + k * pitch, min(k + system.band + 3, system.node_terms), max(k + 4, system.node_terms)
        for n in range(4):
            inverses[n] = 1 / pivots[n * pitch + k + n]
            for i in range(n + 1, 4):
                row, factor = pivots + i * pitch, pivots[n * pitch + k + i] * inverses[n]
                for j in range(k + i, max(band_end, k + 4)):
                    row[j] -= factor * pivots[n * pitch + j]
                for j in range(border, size + 1):
                    row[j] -= factor * pivots[n * pitch + j]
        for i in range(k + 4, band_end):
            subtract_four(system.matrix + i * pitch, pivots, pitch, i, i, band_end, inverses)
            subtract_four(system.matrix + i * pitch, pivots, pitch, i, border, size + 1, inverses)
        for i in range(border, size):
            subtract_four(system.matrix + i * pitch, pivots, pitch, i, i, size + 1, inverses)
        k += 4
    for k in range(size - 1, -1, -1):
        row = system.matrix + k * pitch
        total = row[size]
        for i in range(k + 1, min(k + system.band, system.node_terms)):
            total -= row[i] * system.unknowns[i]
        for i in range(max(k + 1, system.node_terms), size):
            total -= row[i] * system.unknowns[i]
        system.unknowns[k] = total / row[k]


cdef vectorised solve_once(System* system, View view, const double* stiffness, const double* screen_prior,
                           const Equation* equations, int count, float slack, double* information) noexcept nogil:
    cdef double* row
    cdef int k, border
    for k in range(system.size):
        row, border = system.matrix + k * system.pitch, max(k, system.node_terms)
        memset(row + border, 0, (system.size + 1 - border) * sizeof(double))
        if k < system.node_terms:
            memset(row + k, 0, min(system.band + 3, system.node_terms - k) * sizeof(double))
            memcpy(row + k, stiffness + k * system.band, min(system.band, system.node_terms - k) * sizeof(double))
        else:
            row[k] = screen_prior[(k - system.node_terms) % TERMS]
    for k in range(count):
        add_probe(system, view, equations + k, slack)
    empty_blocks(system, view.nodes_x, view.nodes_y)
    eliminate(system, information)


def solve(View view, const float[:, :, ::1] prior, const double[:, ::1] stiffness, const double[::1] screen_prior, int screens,
          const float[:, ::1] equations, int count, const double[::1] slacks, double settled, double[:, ::1] matrix,
          double[::1] unknowns, double[::1] information):
    # The stiffness is padded to whole fours of unknowns.
    cdef int nodes = 2 * view.nodes_x * view.nodes_y, padded = stiffness.shape[0], k, turn
    cdef System system = System(&matrix[0, 0], &unknowns[0], matrix.shape[1], padded, padded + TERMS * screens, stiffness.shape[1], screens,
                                NULL, NULL, NULL)
    cdef const float* base = &prior[0, 0, 0]
    cdef double largest
    system.cells = <Block*>calloc(padded // 2 + screens * screens, sizeof(Block))
    system.crossed = <float*>calloc(padded // 2 * screens * TERMS * SIDE + 1, sizeof(float))
    if system.cells == NULL or system.crossed == NULL:
        free(system.cells)
        free(system.crossed)
        raise MemoryError
    system.pairs = system.cells + padded // 2
    with nogil:
        for k in range(system.size):
            unknowns[k] = view.shifts[k] - base[k] if k < nodes else 0
        for turn in range(slacks.shape[0]):
            solve_once(&system, view, &stiffness[0, 0], &screen_prior[0], <const Equation*>&equations[0, 0], count,
                       slacks[turn], &information[0])
            largest = 0
            for k in range(TERMS * screens):
                if k % TERMS < 2:
                    largest = max(largest, unknowns[padded + k], -unknowns[padded + k])
            if screens and largest < settled:
                break
        for k in range(nodes):
            view.shifts[k] = base[k] + unknowns[k]
        free(system.cells)
        free(system.crossed)


def count_met(View view, const float[:, :, ::1] prior, const float[:, ::1] equations, int count, float within):
    cdef const Equation* equation
    cdef Cell cell
    cdef float now[2]
    cdef float before[2]
    cdef int k, met = 0
    with nogil:
        for k in range(count):
            equation = <const Equation*>&equations[k, 0]
            cell = cell_at(view, equation.x, equation.y)
            blend(view, view.shifts, 2, cell, now)
            blend(view, &prior[0, 0, 0], 2, cell, before)
            met += -within < equation.normal_x * (now[0] - before[0]) + equation.normal_y * (now[1] - before[1]) - equation.shift < within
    return met
