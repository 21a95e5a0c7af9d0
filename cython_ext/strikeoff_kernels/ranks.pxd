# cython: cdivision=True
# Middle values of a few numbers, one for each screen. Both functions sort them in place.


cdef inline double upper_median(double* values, int count) noexcept nogil:
    cdef double value
    cdef int n, k
    for n in range(1, count):
        value, k = values[n], n
        while k and values[k - 1] > value:
            values[k], k = values[k - 1], k - 1
        values[k] = value
    return values[count // 2]


cdef inline double median(double* values, int count) noexcept nogil:
    cdef double upper = upper_median(values, count)
    return upper if count % 2 else 0.5 * (upper + values[count // 2 - 1])
