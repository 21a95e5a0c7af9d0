from libc.stdint cimport uint8_t

# The nearest-colour table has 64 steps of four levels in each channel.
cdef inline uint8_t nearest(const uint8_t* table, const uint8_t* colour) noexcept nogil:
    return table[(colour[0] >> 2) << 12 | (colour[1] >> 2) << 6 | colour[2] >> 2]
