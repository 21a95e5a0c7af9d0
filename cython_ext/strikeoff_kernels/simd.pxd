# A `cdef vectorised f(...)` is compiled for AVX2 as well as plain x86-64, and the loader picks one.
# Arm needs no clone: NEON is part of its baseline.
cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define STRIKEOFF_VECTORISED __attribute__((target_clones("avx2", "default"))) void
    #else
    #define STRIKEOFF_VECTORISED void
    #endif
    """
    ctypedef void vectorised "STRIKEOFF_VECTORISED"
