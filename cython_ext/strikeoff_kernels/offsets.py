"""Follows each screen's register error from frame to frame."""

from strikeoff_kernels._offsets import Offsets

__all__ = ["Offsets"]
