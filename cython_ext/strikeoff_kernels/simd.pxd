from libc.stdint cimport uint8_t, uint16_t

# A `cdef vectorised f(...)` is compiled, with all that it calls, for each width of x86 vector, and the loader picks one.
# Arm needs no clone: NEON is part of its baseline.
cdef extern from *:
    """
    #if !defined(__x86_64__) || !defined(__GLIBC__) || defined(__clang__)
    #define STRIKEOFF_VECTORISED __attribute__((flatten)) void
    #elif __GNUC__ >= 12
    #define STRIKEOFF_VECTORISED __attribute__((flatten, target_clones("arch=x86-64-v4", "avx2", "default"))) void
    #else
    #define STRIKEOFF_VECTORISED __attribute__((flatten, target_clones("avx2", "default"))) void
    #endif
    """
    ctypedef void vectorised "STRIKEOFF_VECTORISED"


# Pointers that overlap no other in a call, so that its loops vectorise in place. A copy on the stack would do that too,
# but it is made in narrower vectors than AVX2 reads, which stalls each load.
cdef extern from *:
    """
    typedef uint16_t __attribute__((may_alias, aligned(1))) strikeoff_byte_pair;
    """
    ctypedef const uint8_t* source "const uint8_t* __restrict__"
    ctypedef uint8_t* target "uint8_t* __restrict__"
    ctypedef const uint16_t* pair_source "const strikeoff_byte_pair* __restrict__"
    ctypedef uint16_t* pair_target "strikeoff_byte_pair* __restrict__"
    ctypedef const float* float_source "const float* __restrict__"
    ctypedef float* float_target "float* __restrict__"
    ctypedef const double* double_source "const double* __restrict__"
    ctypedef double* double_target "double* __restrict__"
