# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Follows each screen's register error from frame to frame."""

import numpy as np

from libc.math cimport INFINITY, hypot, lrint, sqrt
from libc.stdint cimport uint8_t

from .ranks cimport median

# Gear play: how far a sound screen lands from its mean place in one frame.
cdef double PLAY_MM = 0.03
cdef double DRIFT_MM = 0.006
cdef double AGREE_MM = 0.15
# A frame measures a screen only if it does so at least this well.
cdef double USEFUL_MM = 0.12
# A slope across the view is this much harder to measure than a mean.
cdef double DIAGONAL_LOOSENESS = 3.5
cdef double JUMP_SIGMAS = 4
cdef double ENOUGH_PROBES = 400
cdef double UNKNOWN = 1


cdef class Offsets:
    cdef readonly object values, drawn, usable
    cdef readonly list measured, jumped
    cdef double[:, ::1] value, variance, drawn_at
    cdef uint8_t[::1] is_usable
    cdef double[::1] changes, scratch
    cdef int[::1] members
    cdef double scales[3]
    cdef int screens

    def __init__(self, int screens, pixel_mm):
        self.screens, self.scales = screens, [pixel_mm[0], pixel_mm[1], pixel_mm[1]]
        self.value = self.values = np.zeros((screens, 3))
        self.drawn_at = self.drawn = np.zeros((screens, 2))
        self.is_usable = self.usable = np.ones(screens, np.uint8)
        self.variance = np.full((screens, 3), UNKNOWN)
        self.changes, self.scratch, self.members = np.empty(screens), np.empty(screens), np.empty(screens, np.intc)
        self.measured, self.jumped = [False] * screens, [False] * screens

    def update(self, const double[:, ::1] errors, const double[:, ::1] information, const float[:, ::1] tally):
        if not errors.shape[0] == information.shape[0] == tally.shape[0] == self.screens or min(errors.shape[1], information.shape[1]) < 3:
            raise ValueError("expected a measurement of each screen")
        cdef double probes = 1, doubt, scale, looseness, shared
        cdef int screen, term, n, count
        self.measured, self.jumped = [False] * self.screens, [False] * self.screens
        for screen in range(self.screens):
            probes += tally[screen, 0]
        # The information takes the other screens as known, which they are not when the frame shows few edges.
        doubt = 2 * max(ENOUGH_PROBES / probes, 1)
        for term in range(3):
            scale, looseness, count = self.scales[term], DIAGONAL_LOOSENESS if term == 2 else 1, 0
            for screen in range(self.screens):
                if self.is_usable[screen] and information[screen, term] > doubt * (scale / (USEFUL_MM * looseness)) ** 2:
                    self.members[count] = screen
                    self.changes[count] = self.scratch[count] = (
                        (errors[screen, term] + (self.drawn_at[screen, term] if term < 2 else 0)) * scale - self.value[screen, term])
                    count += 1
            if count < 2:
                continue
            shared = median(&self.scratch[0], count) if count > 2 else self.changes[0]
            for n in range(count):
                screen = self.members[n]
                self.filter(screen, term, self.changes[n] - shared,
                            doubt * scale * scale / information[screen, term] + (PLAY_MM * looseness) ** 2)
        self.find_agreement()

    def reading_um(self, int screen):
        if not 0 <= screen < self.screens:
            raise IndexError(screen)
        cdef double* value = &self.value[screen, 0]
        cdef double* variance = &self.variance[screen, 0]
        cdef double worst = max(variance[0] if variance[0] < UNKNOWN else 0, variance[1] if variance[1] < UNKNOWN else 0)
        return [lrint(1000 * value[0]), lrint(1000 * value[1]), lrint(1000 * value[2])], 1000 * sqrt(worst), 1000 * sqrt(variance[2])

    def known(self, int screen):
        (across, along, diagonal), variances = self.values[screen].tolist(), self.variance.base[screen].tolist()
        if min(variances[:2]) >= UNKNOWN:
            return None
        return round(across, 3), round(along, 3), round(diagonal, 2) if diagonal**2 > 6 * variances[2] else 0.0

    def restart(self, int screen, offset_mm):
        self.values[screen] = (*offset_mm, 0)
        self.variance.base[screen, 2] = UNKNOWN

    def loosen(self, int screen):
        self.variance.base[screen, :2] = USEFUL_MM**2

    cdef void filter(self, int screen, int term, double change, double variance):
        """One step of a Kalman filter, which starts afresh after a jump."""
        cdef double before = self.variance[screen, term] + DRIFT_MM * DRIFT_MM, share
        if change * change > JUMP_SIGMAS * JUMP_SIGMAS * (before + variance):
            before, self.jumped[screen] = UNKNOWN, True
        share = before / (before + variance)
        self.value[screen, term] += share * change
        self.variance[screen, term] = share * variance
        if term < 2:
            self.measured[screen] = True

    cdef bint is_known(self, int screen) noexcept:
        return self.variance[screen, 0] < UNKNOWN or self.variance[screen, 1] < UNKNOWN

    cdef int gather(self, double x, double y, double within) noexcept:
        """Lists the known screens near this error in `members`, and counts them."""
        cdef int screen, count = 0
        for screen in range(self.screens):
            if self.is_known(screen) and hypot(self.value[screen, 0] - x, self.value[screen, 1] - y) < within:
                self.members[count] = screen
                count += 1
        return count

    cdef void find_agreement(self) noexcept:
        """Moves the origin to the middle of the largest group of screens that agree."""
        cdef int known = self.gather(0, 0, INFINITY), most = self.gather(0, 0, AGREE_MM), screen, term, n, count
        cdef double x = 0, y = 0, centre
        if 2 * most <= known:
            for screen in range(self.screens):
                count = self.gather(self.value[screen, 0], self.value[screen, 1], AGREE_MM) if self.is_known(screen) else 0
                if count > most:
                    most, x, y = count, self.value[screen, 0], self.value[screen, 1]
            self.gather(x, y, AGREE_MM)
        for term in range(3 if most else 0):
            for n in range(most):
                self.scratch[n] = self.value[self.members[n], term]
            centre = median(&self.scratch[0], most)
            for screen in range(self.screens):
                if self.is_known(screen):
                    self.value[screen, term] -= centre
