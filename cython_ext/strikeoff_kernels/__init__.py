"""Compiled pixel kernels: pixels in, numbers out."""
