# A short profile across one of the print's edges. PROBE in register.py explains the fields.
cdef enum:
    LENGTH = 8
    VALUES = 3 * LENGTH
    CENTRE = 4


cdef struct Probe:
    float profile[VALUES]
    float shift_filter[VALUES]
    float gap_filter[VALUES]
    float along_web, normal_x, normal_y, shift_weight, gap_weight, share, grow_first, grow_second, first, second
    float sound_energy


cdef inline float dot(const float* left, const float* right) noexcept nogil:
    # Summed lane by lane: the compiler may not reorder a plain sum of floats.
    cdef float lanes[8]
    cdef int k
    for k in range(8):
        lanes[k] = left[k] * right[k] + left[k + 8] * right[k + 8] + left[k + 16] * right[k + 16]
    return ((lanes[0] + lanes[4]) + (lanes[1] + lanes[5])) + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7]))
