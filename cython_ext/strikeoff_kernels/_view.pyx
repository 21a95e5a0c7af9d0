# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A frame together with where it lies on the exemplar."""

import numpy as np

LEVEL_PEDESTAL = PEDESTAL


cdef class View:
    def __init__(self, frame, float[:, :, ::1] field, float[:, :, ::1] gain, const uint8_t[::1] watched, period):
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or min(frame.shape[:2]) < 2:
            raise ValueError("a frame is a uint8 array of rows x columns x RGB")
        if frame.strides[1:] != (3, 1):
            frame = np.ascontiguousarray(frame)
        cdef const uint8_t[:, :, :] pixels = frame
        self.rows, self.columns = pixels.shape[0], pixels.shape[1]
        self.nodes_y, self.nodes_x = field.shape[0], field.shape[1]
        self.period_x, self.period_y = period
        if (min(self.nodes_x, self.nodes_y) < 2 or field.shape[2] != 2 or watched.shape[0] != self.columns
                or (gain.shape[0], gain.shape[1], gain.shape[2]) != (self.nodes_y, self.nodes_x, 3)
                or min(self.period_x, self.period_y) < 1):
            raise ValueError("field, gain and watched columns do not fit the frame")
        self.frame, self.field, self.gain, self.watched = frame, field.base, gain.base, watched.base
        self.pixels, self.stride = &pixels[0, 0, 0], pixels.strides[0]
        self.shifts, self.gains, self.open_columns = &field[0, 0, 0], &gain[0, 0, 0], &watched[0]
        self.nodes_per_column = (self.nodes_x - 1) / <float>(self.columns - 1)
        self.nodes_per_row = (self.nodes_y - 1) / <float>(self.rows - 1)

    def to_exemplar(self, float x, float y):
        cdef float shift[2]
        blend(self, self.shifts, 2, cell_at(self, x, y), shift)
        return x + shift[0], y + shift[1]

    def read(self, const float[:, ::1] points):
        colours, places = np.zeros((points.shape[0], 3), np.float32), np.empty((points.shape[0], 2), np.float32)
        seen = np.zeros(points.shape[0], np.uint8)
        cdef float[:, ::1] colour = colours, place = places
        cdef uint8_t[::1] inside = seen
        cdef Py_ssize_t n
        with nogil:
            to_frame(self, &points[0, 0], points.shape[0], &place[0, 0])
            for n in range(points.shape[0]):
                if is_open(self, place[n, 0], place[n, 1], 0):
                    fetch_colour(self, place[n, 0], place[n, 1])
            for n in range(points.shape[0]):
                if is_open(self, place[n, 0], place[n, 1], 0):
                    inside[n] = 1
                    read_colour(self, place[n, 0], place[n, 1], &colour[n, 0])
        return colours, places, seen.view(bool)

    def visit(self, const int[:, ::1] sites, int margin, int[:, ::1] visits):
        cdef float lowest[2]
        cdef float highest[2]
        cdef int node, k, count = 0, top, left, first, last, middle, site, x, y
        cdef bint sane
        with nogil:
            for k in range(2):
                lowest[k] = highest[k] = self.shifts[k]
                for node in range(self.nodes_x * self.nodes_y):
                    lowest[k], highest[k] = min(lowest[k], self.shifts[2 * node + k]), max(highest[k], self.shifts[2 * node + k])
            highest[0] += self.columns - margin
            highest[1] += self.rows - margin
            # A field that has diverged shows nothing.
            sane = -1e7 < lowest[0] and highest[0] < 1e7 and -1e7 < lowest[1] and highest[1] < 1e7
            top = floor_int(lowest[1] / self.period_y) * self.period_y if sane else 0
            while sane and top < highest[1]:
                first, last = 0, sites.shape[0]
                while first < last:
                    middle = (first + last) // 2
                    if sites[middle, 1] + top < lowest[1] + margin:
                        first = middle + 1
                    else:
                        last = middle
                left = floor_int(lowest[0] / self.period_x) * self.period_x
                for site in range(first, sites.shape[0]):
                    x, y = sites[site, 0] + left, sites[site, 1] + top
                    if y >= highest[1]:
                        break
                    while x < highest[0] and count < visits.shape[0]:
                        visits[count, 0], visits[count, 1], visits[count, 2] = site, x, y
                        count += x >= lowest[0] + margin
                        x += self.period_x
                top += self.period_y
        return count
