# cython: cdivision=True
# A logarithm and an exponential to about six digits. Unlike the C library's, they vectorise and agree on every machine.
from libc.stdint cimport int32_t
from libc.string cimport memcpy

cdef enum:
    ROOT_HALF_BITS = 0x3F3504F3


cdef inline float quick_log(float value) noexcept nogil:
    """Of a positive value."""
    cdef int32_t bits, exponent
    cdef float z, one = 1
    memcpy(&bits, &value, 4)
    exponent = (bits - <int32_t>ROOT_HALF_BITS) >> 23
    bits -= exponent * (1 << 23)
    memcpy(&value, &bits, 4)
    z = (value - one) / (value + one)
    return exponent * <float>0.69314718 + (z + z) * (one + z * z * (<float>0.3332 + z * z * <float>0.2088))


cdef inline float quick_exp(float value) noexcept nogil:
    """Of a value within 80 of zero."""
    cdef int32_t bits = <int32_t>(value * <float>1.44269504 + <float>127.5)
    cdef float rest = value - (bits - 127) * <float>0.69314718, scale, one = 1
    bits *= 1 << 23
    memcpy(&scale, &bits, 4)
    return scale * (one + rest * (one + rest * (<float>0.49999 + rest * (<float>0.166667 + rest * (<float>0.04191 + rest * <float>0.00836)))))
