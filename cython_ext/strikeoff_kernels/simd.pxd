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
