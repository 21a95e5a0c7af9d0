"""Tells a mark from the cloth's own slubs and specks, which are colourless, thin, and seen in the good frames too."""

import numpy as np

from strikeoff_kernels.appraise import Gauge

SMALL_MM = 2.1
DISC_FROM_MM2 = 2.5
# A slub's shadow is not quite colourless: this share of its darkness shows as chroma.
CHROMA_LEAK = 0.04
# For each measure (dark, pale and coloured area in mm², a small blob's peak, the darkness of a disc 2.5 mm across, and
# a round blob's coloured area), a bar is so many times what the cloth's own specks reach, and no less than a floor.
# A faint mark counts only if it recurs. The exemplar's own errors are slivers, so a round blob has a lower bar.
FAINT_TIMES, FAINT_FLOORS = np.array([4, 1.6, 1.5, 1.6, 2.4, 1.5]), np.array([0.4, 0.025, 0.009, 0.06, 0.02, 0.005])
STRONG_TIMES, STRONG_FLOORS = np.array([4, 7, 6, 4, 2.4, 12]), np.array([0.5, 0.28, 0.1, 0.5, 0.02, 0.1])
DISC_SIGMAS = 4.7
_DISC_MM = 0.4 * np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4) if x * x + y * y <= 10 and (x + y) % 2])


def speck_gauge(pixel_mm: float) -> Gauge:
    disc = np.round(_DISC_MM / pixel_mm).astype(np.intc)
    return Gauge(disc, round(DISC_FROM_MM2 / pixel_mm**2), SMALL_MM / pixel_mm, pixel_mm**2, CHROMA_LEAK)


def learn_bars(frames: list[np.ndarray], weave: float) -> np.ndarray:
    """The faint and the strong bars, from the measures of the blobs in each good frame."""
    strongest = np.sort([each.max(0, initial=0) for each in frames], 0)
    # A fault in the good frames must not raise the bars. A stick-in shows in one frame of three or four.
    usual = np.minimum(strongest[int(0.8 * (len(frames) - 1))], 3 * strongest[len(frames) // 2] + FAINT_FLOORS)
    bars = np.maximum([FAINT_TIMES * usual, STRONG_TIMES * usual], [FAINT_FLOORS, STRONG_FLOORS])
    bars[:, 4] = np.maximum(bars[:, 4], (DISC_SIGMAS * weave) ** 2)
    return bars.astype(np.float32)
