# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""How the cloth lies under the camera, carried from frame to frame."""

import numpy as np

# The share of a frame's own shape that the next frame starts from.
cdef float FOLLOWED_SHARE = 0.4
# And that of the taught shape. Stripes show only some ways of bending, and the others would stray without end.
cdef float TAUGHT_SHARE = 0.03


cdef class Drape:
    cdef readonly object field, prior, usual
    cdef float[:, ::1] now, expected, shape
    cdef const float[:, ::1] broad_terms, gauges, taught
    cdef int nodes

    def __init__(self, usual, broad_terms, gauges):
        self.field, self.prior, self.usual = usual.copy(), usual.copy(), usual.copy()
        self.now, self.expected, self.shape = self.field.reshape(-1, 2), self.prior.reshape(-1, 2), self.usual.reshape(-1, 2)
        self.nodes, self.gauges, self.taught = self.now.shape[0], gauges, usual.reshape(-1, 2).copy()
        if len(broad_terms) != self.nodes or gauges.shape != (2, 2 * self.nodes):
            raise ValueError("the terms and gauges do not fit the field")
        self.broad_terms = np.ascontiguousarray(broad_terms.T, np.float32)

    def start_at(self, float left, float top):
        cdef int node
        for node in range(self.nodes):
            self.now[node, 0] = self.expected[node, 0] = self.shape[node, 0] + left
            self.now[node, 1] = self.expected[node, 1] = self.shape[node, 1] + top

    def adopt(self):
        cdef double amount
        cdef float furthest = 0
        cdef int node, term, axis
        for node in range(self.nodes):
            for axis in range(2):
                furthest = max(furthest, abs(self.now[node, axis] - self.expected[node, axis]))
        for term in range(self.broad_terms.shape[0]):
            for axis in range(2):
                amount = 0
                for node in range(self.nodes):
                    amount += self.broad_terms[term, node] * (self.now[node, axis] - self.expected[node, axis])
                for node in range(self.nodes):
                    self.expected[node, axis] += <float>amount * self.broad_terms[term, node]
        return furthest

    cpdef tuple mean(self):
        cdef double left = 0, top = 0
        cdef int node
        for node in range(self.nodes):
            left, top = left + self.now[node, 0], top + self.now[node, 1]
        return left / self.nodes, top / self.nodes

    def settle(self):
        cdef double mean[2]
        cdef float before
        cdef int node, axis
        mean[0], mean[1] = self.mean()
        for node in range(self.nodes):
            for axis in range(2):
                before = self.shape[node, axis]
                self.shape[node, axis] += (FOLLOWED_SHARE * (self.now[node, axis] - mean[axis] - before)
                                           + TAUGHT_SHARE * (self.taught[node, axis] - before))
        return mean[0]

    def gauge(self):
        cdef const float* field = &self.now[0, 0]
        cdef double first = 0, second = 0
        cdef int k
        for k in range(2 * self.nodes):
            first, second = first + <double>self.gauges[0, k] * field[k], second + <double>self.gauges[1, k] * field[k]
        return first, second
