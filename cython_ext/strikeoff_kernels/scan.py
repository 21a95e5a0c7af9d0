"""Compares every pixel of a frame with the envelope, and groups those outside it into blobs."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from strikeoff_kernels import _scan
from strikeoff_kernels._view import View
from strikeoff_kernels.envelope import HEADROOM, TILE, Envelope

MOST_BLOBS = 2048
TILE_WIDTHS = (TILE, TILE // 2, TILE // 4)
# How far, in pixels, the ends of a tile may lie from its one offset.
MOST_TILE_ERROR = 0.62
# Below this many pixels a frame, waking another thread costs more than it saves.
SHARED_FROM_PIXELS = 1_000_000


class Scan(NamedTuple):
    """What one pass found. The arrays are the scanner's own, and the next pass overwrites them."""

    blobs: np.ndarray  # rows of x0, y0, x1, y1, summed excess, first pixel, end pixel
    pixels: np.ndarray  # rows of x, y, excess over the envelope in the worst channel
    overflow: bool  # there was more than the arrays hold
    first_row: int  # the exemplar row of profile[0]
    profile: (
        np.ndarray
    )  # for each exemplar row, sums over its flat pixels: height above the floor, height of the envelope


class Scanner:
    """Holds the working memory for frames of one size.

    Each tile meets the envelope at one whole-pixel offset and gain; the steeper the field, the smaller the tiles. A row
    of a tile is dropped as noise when its excess sums to less than `least_row_excess`.
    """

    def __init__(
        self,
        shape: tuple[int, int],
        least_row_excess: int = 6,
        threads: int = 1,
        most_pixels: int | None = None,
    ) -> None:
        if threads < 1:
            raise ValueError("there is at least one thread")
        rows, columns = shape
        self._least = max(least_row_excess, 1)
        self._flagged = np.full(shape, 0, np.uint8)
        self._hot = {width: np.zeros((rows, -(-columns // width)), np.uint8) for width in TILE_WIDTHS}
        self._pixels = np.empty((most_pixels or max(rows * columns // 12, 4096), 3), np.intc)
        self._blobs = np.empty((MOST_BLOBS, 7), np.intc)
        threads = threads if rows * columns >= SHARED_FROM_PIXELS else 1
        self._profiles = np.zeros((threads, rows + (rows + columns) // 12 + 16, 2), np.intc)
        self._next_strip = np.zeros(1, np.intc)
        self._pool = None
        if threads > 1:
            from concurrent.futures import ThreadPoolExecutor  # slow to import, and short commands need none

            self._pool = ThreadPoolExecutor(threads - 1)

    def scan(self, view: View, envelope: Envelope, least_mass: int, slack: int = 0) -> Scan:
        """Blobs whose summed excess is under `least_mass` are left out. The first `slack` levels are no excess."""
        if (view.rows, view.columns) != self._flagged.shape:
            raise ValueError("the frame has changed size")
        if (view.period_x, view.period_y) != (envelope.columns, envelope.rows):
            raise ValueError("the view belongs to another exemplar")
        top_row = view.field[0, :, 1].tolist()
        first_row = int(min(top_row)) - 1
        slope = max(abs(after - before) for before, after in pairwise(top_row)) * (len(top_row) - 1) / view.columns
        tile_width = next((width for width in TILE_WIDTHS if slope * width / 2 <= MOST_TILE_ERROR), TILE_WIDTHS[-1])
        hot, low, high, least = self._hot[tile_width], envelope.low, envelope.high, self._least + slack
        self._profiles.fill(0)
        self._next_strip[0] = 0
        work = (view, low, high, HEADROOM, tile_width, self._next_strip, least, slack, self._flagged, hot, first_row)
        others = [(self._pool.submit(_scan.scan, *work, own), own) for own in self._profiles[1:]] if self._pool else []
        _scan.scan(*work, self._profiles[0])
        for other, profile in others:
            if not other.cancel():  # one that has not even woken is not waited for
                other.result()
                self._profiles[0] += profile
        count, overflow = _scan.group(self._flagged, hot, tile_width, least_mass, self._pixels, self._blobs)
        return Scan(self._blobs[:count], self._pixels, overflow, first_row, self._profiles[0])


def step_profile(scan: Scan, rows_in_step: int, middle: float, height: float, per_span: float) -> np.ndarray:
    """Two float32 rows, a value for each step of the profile: its level, and its share of a whole step's flat pixels.

    The level counts from `middle` of the way up the envelope, which is `height` high.
    """
    steps = np.empty((2, len(scan.profile) // max(rows_in_step, 1)), np.float32)
    _scan.step_profile(scan.profile, rows_in_step, middle, height, per_span, steps)
    return steps
