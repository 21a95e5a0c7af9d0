# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Solves the cloth's smooth displacement and each screen's register error together, by robust least squares."""

from libc.string cimport memcpy, memset

from ._view cimport Cell, View, blend, cell_at
from .simd cimport vectorised


cdef struct System:
    # Upper triangle. The nodes' unknowns come first and form a band; the screens' follow; the last column is the right side.
    double* matrix
    double* unknowns
    int pitch, node_terms, size, band


cdef inline void screen_terms(const Equation* equation, float across, float grow, float* terms) noexcept nogil:
    terms[0], terms[1], terms[2], terms[3] = equation.normal_x, equation.normal_y, equation.normal_y * across, grow


cdef inline void add_equation(System* system, const int* index, const double* terms, int count, double value, double weight) noexcept nogil:
    """The indices ascend."""
    cdef double* row
    cdef double scaled
    cdef int i, j
    for i in range(count):
        row, scaled = system.matrix + index[i] * system.pitch, weight * terms[i]
        for j in range(i, count):
            row[index[j]] += scaled * terms[j]
        row[system.size] += scaled * value


cdef inline double cauchy(System* system, const int* index, const double* terms, int count, double value, double weight,
                          double slack) noexcept nogil:
    """The weight of an equation that the last solution may not meet. `slack` is that solution's own variance."""
    cdef int i
    for i in range(count):
        value -= terms[i] * system.unknowns[index[i]]
    return weight / (1 + value * value / (6 / weight + slack))


cdef inline void add_probe(System* system, View view, const Equation* equation, double slack) noexcept nogil:
    cdef int index[8 + 2 * TERMS]
    cdef double terms[8 + 2 * TERMS]
    cdef double gaps[2 * TERMS]
    cdef float own[2][TERMS]
    cdef Cell cell = cell_at(view, equation.x, equation.y)
    cdef float weight, across = equation.x / view.columns - <float>0.5
    cdef int corner, k, side, slot, screens = 1 + (equation.second >= 0)
    for corner in range(4):
        weight = (cell.across if corner & 1 else 1 - cell.across) * (cell.along if corner & 2 else 1 - cell.along)
        index[2 * corner] = 2 * (cell.node + (corner & 1) + (corner >> 1) * view.nodes_x)
        index[2 * corner + 1] = index[2 * corner] + 1
        terms[2 * corner], terms[2 * corner + 1] = weight * equation.normal_x, weight * equation.normal_y
    if system.size == system.node_terms:
        add_equation(system, index, terms, 8, equation.shift, cauchy(system, index, terms, 8, equation.shift, equation.shift_weight, slack))
        return
    screen_terms(equation, across, equation.grow_first, own[0])
    screen_terms(equation, across, equation.grow_second, own[1])
    for side in range(screens):
        slot = TERMS * (side ^ (screens == 2 and equation.second < equation.first))
        for k in range(TERMS):
            index[8 + slot + k] = system.node_terms + TERMS * <int>(equation.second if side else equation.first) + k
            terms[8 + slot + k] = own[side][k] * (equation.share - 1 if side else -equation.share)
            gaps[slot + k] = own[side][k] if side else -own[side][k]
    if screens == 1:
        add_equation(system, index, terms, 8 + TERMS, equation.shift,
                     cauchy(system, index, terms, 8 + TERMS, equation.shift, equation.shift_weight, slack))
        return
    add_equation(system, index, terms, 8 + 2 * TERMS, equation.shift,
                 cauchy(system, index, terms, 8 + 2 * TERMS, equation.shift, equation.shift_weight, slack))
    add_equation(system, index + 8, gaps, 2 * TERMS, equation.gap,
                 cauchy(system, index + 8, gaps, 2 * TERMS, equation.gap, equation.gap_weight + 1e-9, slack))


cdef inline void subtract(double* row, const double* pivot, double factor, int first, int end) noexcept nogil:
    cdef int k
    for k in range(first, end):
        row[k] -= factor * pivot[k]


cdef inline void eliminate(System* system, double* information) noexcept nogil:
    cdef double* pivot
    cdef double inverse, total
    cdef int k, i, band_end, border, size = system.size
    for k in range(size):
        if k == system.node_terms:
            for i in range(k, size):
                information[i - k] = system.matrix[i * system.pitch + i]
        pivot = system.matrix + k * system.pitch
        inverse, band_end, border = 1 / pivot[k], min(k + system.band, system.node_terms), max(k + 1, system.node_terms)
        for i in range(k + 1, band_end):
            subtract(system.matrix + i * system.pitch, pivot, pivot[i] * inverse, i, band_end)
            subtract(system.matrix + i * system.pitch, pivot, pivot[i] * inverse, border, size + 1)
        for i in range(border, size):
            subtract(system.matrix + i * system.pitch, pivot, pivot[i] * inverse, i, size + 1)
    for k in range(size - 1, -1, -1):
        pivot = system.matrix + k * system.pitch
        total = pivot[size]
        for i in range(k + 1, min(k + system.band, system.node_terms)):
            total -= pivot[i] * system.unknowns[i]
        for i in range(max(k + 1, system.node_terms), size):
            total -= pivot[i] * system.unknowns[i]
        system.unknowns[k] = total / pivot[k]


cdef vectorised solve_once(System* system, View view, const double* stiffness, const double* screen_prior,
                           const Equation* equations, int count, double slack, double* information) noexcept nogil:
    cdef double* row
    cdef int k, band, border
    for k in range(system.size):
        row, border = system.matrix + k * system.pitch, max(k, system.node_terms)
        memset(row + border, 0, (system.size + 1 - border) * sizeof(double))
        if k < system.node_terms:
            memcpy(row + k, stiffness + k * system.band, min(system.band, system.node_terms - k) * sizeof(double))
        else:
            row[k] = screen_prior[(k - system.node_terms) % TERMS]
    for k in range(count):
        add_probe(system, view, equations + k, slack)
    eliminate(system, information)


def solve(View view, const float[:, :, ::1] prior, const double[:, ::1] stiffness, const double[::1] screen_prior, int screens,
          const float[:, ::1] equations, int count, const double[::1] slacks, double[:, ::1] matrix, double[::1] unknowns,
          double[::1] information):
    cdef int nodes = stiffness.shape[0], k
    cdef System system = System(&matrix[0, 0], &unknowns[0], matrix.shape[1], nodes, nodes + TERMS * screens, stiffness.shape[1])
    cdef const float* base = &prior[0, 0, 0]
    with nogil:
        for k in range(system.size):
            unknowns[k] = view.shifts[k] - base[k] if k < nodes else 0
        for k in range(slacks.shape[0]):
            solve_once(&system, view, &stiffness[0, 0], &screen_prior[0], <const Equation*>&equations[0, 0], count, slacks[k],
                       &information[0])
        for k in range(nodes):
            view.shifts[k] = base[k] + unknowns[k]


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
