"""Measures how each blob differs from the exemplar, in lightness and in chroma."""

from typing import NamedTuple

import numpy as np

from strikeoff_kernels import _appraise
from strikeoff_kernels._view import View
from strikeoff_kernels.scan import Scan

MEASURES = 6  # as in _appraise.pyx


class Gauge(NamedTuple):
    disc: np.ndarray  # int32 offsets (x, y) from a blob's centre
    least_for_disc: int  # pixels
    longest_small: float  # a longer blob has no peak
    pixel_area: float
    chroma_leak: float  # the share of its darkness that is taken off a blob's chroma


def appraise(
    view: View, expected: np.ndarray, scan: Scan, gauge: Gauge, bars: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """The measures of each blob, in squared log levels against `expected`, and the blobs that reach one of `bars`.

    They are its areas darker, lighter and in chroma; its peak in lightness; its mean lightness over the disc; and its
    chroma again if it is round.
    """
    if expected.shape != (view.period_y, view.period_x, 3):
        raise ValueError("the view belongs to another exemplar")
    if gauge.disc.shape[1] != 2 or not len(gauge.disc) or len(bars) != MEASURES:
        raise ValueError("expected a disc and a bar for each measure")
    measures = np.zeros((len(scan.blobs), MEASURES), np.float32)
    return measures, _appraise.appraise(view, expected, scan.blobs, scan.pixels, *gauge, bars, measures)
