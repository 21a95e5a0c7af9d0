"""The band of levels that sound cloth may show at each pixel."""

from collections.abc import Iterable
from copy import copy

import numpy as np

from strikeoff_kernels import _envelope
from strikeoff_kernels.blocks import checked_blocks
from strikeoff_kernels.palette import TABLE_SHAPE

# Bounds are kept as HEADROOM x (level + pedestal), so that the ceiling over white cloth is not clipped.
HEADROOM = 0.75
TILE = 64


class Envelope:
    """The least and greatest level in each 3 x 3 neighbourhood, widened by the colour's allowance.

    `allowance` is (256, 3) levels for each entry of the palette behind `table`; the ceiling gets `above` times as much.
    `edge_share` of the local contrast is
    added on top. A `periodic` image wraps round at its borders.
    """

    def __init__(
        self,
        expected: np.ndarray,
        table: np.ndarray,
        allowance: np.ndarray,
        edge_share: float,
        periodic: bool,
        above: float = 1,
    ) -> None:
        if expected.ndim != 3 or expected.shape[2] != 3 or table.shape != TABLE_SHAPE or allowance.shape != (256, 3):
            raise ValueError("expected an RGB image, a nearest-colour table and 256 allowances")
        self._taught, self._table = np.ascontiguousarray(expected), table
        self._edge_share, self._periodic = edge_share, periodic
        self._allowance = np.zeros((256, 8), np.uint8)
        for first, share in ((0, 1), (4, above)):
            self._allowance[:, first : first + 3] = np.clip(np.round(allowance * share * HEADROOM), 1, 255)
        self.rows, self.columns = expected.shape[:2]
        # One more tile of columns, so that a tile never has to wrap.
        self.low, self.high = np.empty((2, self.rows, self.columns + TILE, 3), np.uint8)
        self.redraw(self._taught)

    def widened(self, images: Iterable[np.ndarray]) -> "Envelope":
        """A copy that holds these images too."""
        wider = copy(self)
        wider.low, wider.high = self.low.copy(), self.high.copy()
        for image in images:
            wider.redraw(image, merge=True)
        return wider

    def open(self, points: np.ndarray) -> None:
        """Lets any level pass at these points (x, y) of a periodic image, until their blocks are redrawn."""
        x, y = (points % (self.columns, self.rows)).T
        for start in range(0, self.columns + TILE, self.columns):
            held = x + start < self.columns + TILE
            self.low[y[held], x[held] + start], self.high[y[held], x[held] + start] = 0, 255

    def redraw(
        self, expected: np.ndarray, blocks: np.ndarray | None = None, doubt_share: float = 0, merge: bool = False
    ) -> None:
        """Bounds these blocks anew, allowing `doubt_share` of the change since teaching; `merge` only widens."""
        if expected.shape != self._taught.shape:
            raise ValueError("the image has changed size")
        blocks = checked_blocks(blocks, self.rows, self.columns)
        rule = (HEADROOM, self._edge_share, doubt_share, self._periodic, merge)
        _envelope.bound(expected, self._taught, self._table, self._allowance, *rule, blocks, self.low, self.high)
        for start in range(self.columns, self.columns + TILE, self.columns):
            width = min(self.columns, self.columns + TILE - start)
            for bounds in (self.low, self.high):
                bounds[:, start : start + width] = bounds[:, :width]
