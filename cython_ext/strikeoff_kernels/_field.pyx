# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Solves the cloth's smooth displacement and each screen's register error together, by robust least squares."""

from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from ._view cimport BATCH, Cell, View, blend, cell_at
from .ranks cimport upper_median
from .simd cimport double_source, double_target, float_source, float_target, vectorised

cdef enum:
    # A probe touches four nodes of two unknowns, and two screens of four.
    SIDE = 8
    LANES = 8


cdef struct Block:
    float products[SIDE][SIDE]
    float right[SIDE]


cdef struct System:
    # Upper triangle. The nodes' unknowns come first and form a band. The screens' follow, and with the right side form a border.
    # A row keeps only its band and its border, each in whole runs of LANES, so that no loop has a ragged end.
    double* matrix
    double* unknowns
    int pitch, band_pitch, node_terms, size, band, screens
    # Sums are first made in small dense blocks, which vectorise: for each cell, pair of screens, and cell and screen.
    Block* cells
    Block* pairs
    float* crossed


cdef struct Terms:
    # One probe's two equations, as factors of the unknowns that they touch.
    float nodes[SIDE]
    float moves[SIDE]
    float gaps[SIDE]
    int node, first, second


cdef inline int whole_runs(int count) noexcept nogil:
    return (count + LANES - 1) & -<int>LANES


cdef inline double* band_of(System* system, int row) noexcept nogil:
    """Indexed by a node's unknown."""
    return system.matrix + row * system.pitch - (row & -<int>LANES)


cdef inline double* border_of(System* system, int row) noexcept nogil:
    """Indexed from the first screen's first unknown."""
    return system.matrix + row * system.pitch + system.band_pitch


cdef inline void add_row(float_target row, float_source terms, float factor) noexcept nogil:
    cdef int k
    for k in range(SIDE):
        row[k] += factor * terms[k]


cdef inline void add_outer(float* rows, const float* left, const float* right, float weight) noexcept nogil:
    """Four rows, spelt out: given a loop, the compiler vectorises across the rows and spends its time on shuffles."""
    add_row(rows, right, weight * left[0])
    add_row(rows + SIDE, right, weight * left[1])
    add_row(rows + 2 * SIDE, right, weight * left[2])
    add_row(rows + 3 * SIDE, right, weight * left[3])


cdef inline void add_to_block(Block* block, const float* terms, float value, float weight) noexcept nogil:
    add_outer(block.products[0], terms, terms, weight)
    add_outer(block.products[4], terms + 4, terms, weight)
    add_row(block.right, terms, weight * value)


cdef inline float cauchy(float miss, float weight, float slack) noexcept nogil:
    """The weight of an equation that the last solution misses. `slack` is that solution's own variance."""
    cdef float spread = <float>6 + slack * weight
    return weight * spread / (spread + miss * miss * weight)


cdef inline void find_terms(View view, const Equation* equation, bint with_screens, Terms* terms) noexcept nogil:
    cdef Cell cell = cell_at(view, equation.x, equation.y)
    cdef float weight, one = 1
    cdef int k
    terms.node = cell.node
    for k in range(4):
        weight = (cell.across if k & 1 else one - cell.across) * (cell.along if k & 2 else one - cell.along)
        terms.nodes[2 * k], terms.nodes[2 * k + 1] = weight * equation.normal_x, weight * equation.normal_y
    if not with_screens:
        return
    terms.first, terms.second = <int>equation.first, <int>(equation.second if equation.second >= 0 else equation.first)
    weight = equation.normal_y * (equation.x / view.columns - <float>0.5)
    terms.gaps[:] = [-equation.normal_x, -equation.normal_y, -weight, -equation.grow_first,
                     equation.normal_x, equation.normal_y, weight, equation.grow_second]
    for k in range(SIDE):
        terms.moves[k] = terms.gaps[k] * (equation.share if k < TERMS else equation.share - one)


cdef inline float explained(const float* terms, const double* first, const double* second) noexcept nogil:
    cdef float lanes[4]
    cdef int k
    for k in range(4):
        lanes[k] = terms[k] * <float>first[k] + terms[4 + k] * <float>second[k]
    return (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])


cdef inline void add_probes(System* system, View view, const Equation* equations, int count, float slack) noexcept nogil:
    """At most BATCH of them, in three steps, because the processor overlaps short chains of work better than one long one."""
    cdef Terms batch[BATCH]
    cdef float weights[BATCH]
    cdef float gap_weights[BATCH]
    cdef const Terms* terms
    cdef const double* known = system.unknowns
    cdef const double* first
    cdef const double* second
    cdef Block* pair
    cdef float miss
    cdef int n, screens = system.screens
    for n in range(count):
        find_terms(view, equations + n, screens, batch + n)
    for n in range(count):
        terms = batch + n
        miss = equations[n].shift - explained(terms.nodes, known + 2 * terms.node, known + 2 * (terms.node + view.nodes_x))
        if screens:
            first, second = known + system.node_terms + TERMS * terms.first, known + system.node_terms + TERMS * terms.second
            miss -= explained(terms.moves, first, second)
            gap_weights[n] = cauchy(equations[n].gap - explained(terms.gaps, first, second), equations[n].gap_weight, slack)
        weights[n] = cauchy(miss, equations[n].shift_weight, slack)
    for n in range(count):
        terms = batch + n
        add_to_block(system.cells + terms.node, terms.nodes, equations[n].shift, weights[n])
        if not screens:
            continue
        pair = system.pairs + terms.first * screens + terms.second
        add_to_block(pair, terms.moves, equations[n].shift, weights[n])
        add_outer(system.crossed + (terms.node * screens + terms.first) * TERMS * SIDE, terms.moves, terms.nodes, weights[n])
        if terms.second != terms.first:
            add_outer(system.crossed + (terms.node * screens + terms.second) * TERMS * SIDE, terms.moves + TERMS, terms.nodes, weights[n])
            add_to_block(pair, terms.gaps, equations[n].gap, gap_weights[n])


cdef inline void empty_block(System* system, Block* block, int first, int second) noexcept nogil:
    """Moves a block into the matrix, where its halves begin at unknowns `first` and `second`."""
    cdef double* row
    cdef int i, j, at, to
    for i in range(SIDE):
        at = first + i if i < 4 else second + i - 4
        row = band_of(system, at) if at < system.node_terms else border_of(system, at) - system.node_terms
        border_of(system, at)[TERMS * system.screens] += block.right[i]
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
            row = border_of(system, 2 * node + i + (2 * nodes_x - 4 if i >= 4 else 0))
            for k in range(terms):
                row[k] += crossed[k * SIDE + i]
        memset(crossed, 0, terms * SIDE * sizeof(float))
    for i in range(system.screens):
        for k in range(system.screens):
            pair = system.pairs + i * system.screens + k
            if pair.products[0][0] + pair.products[1][1] + pair.products[4][4] + pair.products[5][5]:
                empty_block(system, pair, system.node_terms + TERMS * i, system.node_terms + TERMS * k)


cdef inline void subtract(double_target row, double_source pivots, int pitch, double_source factors, int count, int first,
                          int end) noexcept nogil:
    """Takes `count` pivot rows off one row at once, which saves loads and stores. What lands left of the diagonal is never read."""
    cdef double total
    cdef int k, n
    first &= -<int>LANES
    while first < end:
        for k in range(LANES):
            total = row[first + k]
            for n in range(count):
                total -= factors[n] * pivots[n * pitch + first + k]
            row[first + k] = total
        first += LANES


cdef inline void clear_below(System* system, int pivot, int count, const double* inverses, int first, int end) noexcept nogil:
    """Eliminates `count` unknowns from `pivot` on, from rows `first` up to `end`."""
    cdef double factors[4]
    cdef int nodes = system.node_terms, pitch = system.pitch, width = system.size - nodes + 1, i, n
    cdef int band_end = min((pivot | 3) + system.band, nodes)
    cdef const double* band = band_of(system, pivot)
    cdef const double* border = border_of(system, pivot)
    for i in range(first, min(end, band_end)):
        for n in range(count):
            factors[n] = band[n * pitch + i] * inverses[n]
        subtract(band_of(system, i), band, pitch, factors, count, i, band_end)
        subtract(border_of(system, i), border, pitch, factors, count, 0, width)
    for i in range(max(first, nodes), end):
        for n in range(count):
            factors[n] = border[n * pitch + i - nodes] * inverses[n]
        subtract(border_of(system, i), border, pitch, factors, count, i - nodes, width)


cdef inline double diagonal(System* system, int row) noexcept nogil:
    return band_of(system, row)[row] if row < system.node_terms else border_of(system, row)[row - system.node_terms]


cdef inline double summed(const double* row, const double* unknowns, int first, int end) noexcept nogil:
    cdef double even = 0, odd = 0
    while end - 1 > first:  # from the far end, since the nearest unknown was found last
        even, odd, end = even + row[end - 1] * unknowns[end - 1], odd + row[end - 2] * unknowns[end - 2], end - 2
    return even + odd + (row[first] * unknowns[first] if first < end else 0)


cdef inline void eliminate(System* system, double* information) noexcept nogil:
    cdef double inverses[4]
    cdef double* known = system.unknowns
    cdef int k = 0, n, size = system.size, nodes = system.node_terms
    cdef double total
    while k < size:
        if k == nodes:
            for n in range(k, size):
                information[n - k] = diagonal(system, n)
        for n in range(4):
            inverses[n] = 1 / diagonal(system, k + n)
            clear_below(system, k + n, 1, inverses + n, k + n + 1, k + 4)
        clear_below(system, k, 4, inverses, k + 4, size)
        k += 4
    for k in range(size - 1, -1, -1):
        total = border_of(system, k)[size - nodes] - summed(border_of(system, k), known + nodes, max(k + 1 - nodes, 0), size - nodes)
        known[k] = (total - summed(band_of(system, k), known, k + 1, min(k + system.band, nodes))) / diagonal(system, k)


cdef vectorised solve_once(System* system, View view, const double* stiffness, const double* screen_prior,
                           const Equation* equations, int count, float slack, double* information) noexcept nogil:
    cdef int k, first = 0
    memset(system.matrix, 0, system.size * system.pitch * sizeof(double))
    for k in range(system.node_terms):
        memcpy(band_of(system, k) + k, stiffness + k * system.band, system.band * sizeof(double))
    for k in range(TERMS * system.screens):
        border_of(system, system.node_terms + k)[k] = screen_prior[k % TERMS]
    while first < count:
        add_probes(system, view, equations + first, min(count - first, <int>BATCH), slack)
        first += BATCH
    empty_blocks(system, view.nodes_x, view.nodes_y)
    eliminate(system, information)


def matrix_size(int node_terms, int band, int screens):
    """How many doubles `solve` works in."""
    return (node_terms + TERMS * screens) * (whole_runs(band + LANES) + whole_runs(TERMS * screens + 1)) + LANES


def solve(View view, const float[:, :, ::1] prior, const double[:, ::1] stiffness, const double[::1] screen_prior, int screens,
          const float[:, ::1] equations, int count, const double[::1] slacks, double settled, double[::1] matrix,
          double[::1] unknowns, double[::1] information):
    # The stiffness is padded to whole fours of unknowns.
    cdef int nodes = 2 * view.nodes_x * view.nodes_y, padded = stiffness.shape[0], band = stiffness.shape[1], k, turn
    cdef int band_pitch = whole_runs(band + LANES)
    cdef double* aligned = &matrix[-(<size_t>&matrix[0] // sizeof(double)) % LANES]
    cdef System system = System(aligned, &unknowns[0], band_pitch + whole_runs(TERMS * screens + 1), band_pitch, padded,
                                padded + TERMS * screens, band, screens, NULL, NULL, NULL)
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


def follow_most(View view, double[:, ::1] errors, const float[:, ::1] tally, int least, double[::1] scratch):
    cdef int axis, screen, node, count
    cdef double shared
    for axis in range(2):
        count = 0
        for screen in range(errors.shape[0]):
            if tally[screen, 0] >= least:
                scratch[count] = errors[screen, axis]
                count += 1
        shared = upper_median(&scratch[0], count) if count else 0
        for screen in range(errors.shape[0]):
            errors[screen, axis] -= shared
        for node in range(view.nodes_x * view.nodes_y):
            view.shifts[2 * node + axis] -= shared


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
