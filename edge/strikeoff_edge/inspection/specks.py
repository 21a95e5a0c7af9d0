"""Tells a mark from the cloth's own slubs and specks, which are colourless, thin, and seen in the good frames too."""

import numpy as np

from strikeoff_kernels.scan import Scan, appraise
from strikeoff_kernels.view import View

SMALL_MM = 2.1
DISC_FROM_MM2 = 2.5
# A slub's shadow is not quite colourless: this share of its darkness shows as chroma.
CHROMA_LEAK = 0.04
# For each measure (dark, pale and coloured area in mm², a small blob's peak, the darkness of a disc 2.5 mm across),
# a bar is so many times what the cloth's own specks reach, and no less than a floor.
# A faint mark counts only if it recurs.
FAINT_TIMES, FAINT_FLOORS = np.array([4, 1.6, 1.5, 1.6, 2.4]), np.array([0.4, 0.025, 0.009, 0.06, 0.02])
STRONG_TIMES, STRONG_FLOORS = np.array([4, 7, 6, 4, 2.4]), np.array([0.5, 0.28, 0.1, 0.5, 0.02])
DISC_SIGMAS = 4.7
_DISC_MM = 0.4 * np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10 and (x + y) % 2])


class Appraiser:
    def __init__(self, pixel_mm: float) -> None:
        self._disc, self._disc_from = np.round(_DISC_MM / pixel_mm).astype(np.intc), round(DISC_FROM_MM2 / pixel_mm**2)
        self._small = SMALL_MM / pixel_mm
        self._units = np.diag([pixel_mm**2] * 3 + [1, 1]).astype(np.float32)
        self._units[0, 2] = -CHROMA_LEAK * pixel_mm**2

    def measures(self, view: View, expected: np.ndarray, scan: Scan) -> np.ndarray:
        """The five measures of each blob, in squared log levels."""
        measures = appraise(view, expected, scan, self._disc, self._disc_from) @ self._units
        sides = scan.blobs[:, 2:4] - scan.blobs[:, :2]
        measures[:, 3] *= np.maximum(sides[:, 0], sides[:, 1]) <= self._small
        return measures


def learn_bars(frames: list[np.ndarray], weave: float) -> np.ndarray:
    """The faint and the strong bars, from the measures of the blobs in each good frame."""
    strongest = np.sort([each.max(0, initial=0) for each in frames], 0)
    # A fault in the good frames must not raise the bars. A stick-in shows in one frame of three or four.
    usual = np.minimum(strongest[int(0.8 * (len(frames) - 1))], 3 * strongest[len(frames) // 2] + FAINT_FLOORS)
    bars = np.maximum([FAINT_TIMES * usual, STRONG_TIMES * usual], [FAINT_FLOORS, STRONG_FLOORS])
    bars[:, 4] = np.maximum(bars[:, 4], (DISC_SIGMAS * weave) ** 2)
    return bars.astype(np.float32)
