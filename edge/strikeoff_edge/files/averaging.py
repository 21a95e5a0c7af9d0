"""Exact area averaging of a picture that arrives in bands."""

import math

import cv2
import numpy as np


class AreaAverage:
    """Fills `out` with the mean over each of its pixels, holding no more than a band of the source."""

    def __init__(self, source_rows: int, out: np.ndarray) -> None:
        self._out, self._source_rows = out, source_rows
        self._top = self._row = 0
        self._carried: np.ndarray | float = 0.0

    def add(self, band: np.ndarray) -> None:
        """The next rows of the source, uint8."""
        # Positions count in whole parts, `parts` to a source row and `span` to an output row, so none is rounded.
        parts, span = len(self._out), self._source_rows
        sums, first_row, size = [], self._row, len(band) * parts
        while (start := max(self._row * span - self._top, 0)) < size:
            full_end = (self._row + 1) * span - self._top
            end = min(full_end, size)
            first, last = start // parts, math.ceil(end / parts)
            total = band[first:last].sum(0, np.uint16 if last - first < 256 else np.uint32).astype(np.float32)
            for row, outside in ((first, start - first * parts), (last - 1, last * parts - end)):
                if outside:
                    total -= band[row] * np.float32(outside / parts)
            total += self._carried
            if full_end > size:
                self._carried = total
                break
            sums.append(total)
            self._carried, self._row = 0.0, self._row + 1
        self._top += size
        if sums:
            means = cv2.resize(np.stack(sums), (self._out.shape[1], len(sums)), interpolation=cv2.INTER_AREA)
            self._out[first_row : self._row] = cv2.convertScaleAbs(means, alpha=parts / span)
