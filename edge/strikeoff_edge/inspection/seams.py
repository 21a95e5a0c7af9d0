"""Finds a band across the whole view among the flagged pixels."""

import numpy as np

from strikeoff_kernels.view import View

STEP_MM = 2.0
STRIPS = 16
LEAST_COLUMNS, LEAST_STRIPS = 0.3, 0.75
LONGEST_MM = 60


def find_band(view: View, pixels: np.ndarray, pixel_mm: float) -> tuple[np.ndarray, bool] | None:
    """Which of the flagged `pixels` (x, y) make a band across the view, if any do, and whether it is a seam.

    A band that the frame cuts off may be a fault of a whole screen, or leader cloth; the next frame shows which.
    """
    watched = np.flatnonzero(view.watched)
    if len(pixels) < LEAST_COLUMNS * len(watched) or not len(watched):
        return None
    x, y = pixels[:, 0], pixels[:, 1]
    weft = np.interp(
        np.arange(view.columns), np.linspace(0, view.columns - 1, view.field.shape[1]), view.field[..., 1].mean(0)
    )
    weft = (weft - weft.min()).astype(np.intc)
    step = max(round(STEP_MM / pixel_mm), 1)
    band = (y + weft[x]) // step + 1
    hit = np.zeros((band.max() + 3, view.columns), bool)
    hit[band, x] = True
    hit[:-1] |= hit[1:]  # a line may straddle two bands
    share = np.count_nonzero(hit, axis=1) / len(watched)
    peak = int(share.argmax())
    strips = np.mean([hit[peak, strip].any() for strip in np.array_split(watched, min(STRIPS, len(watched)))])
    if share[peak] < LEAST_COLUMNS or strips < LEAST_STRIPS:
        return None
    quiet = np.flatnonzero(share < 0.3 * share[peak])
    first, last = quiet[quiet < peak].max(initial=0), quiet[quiet > peak].min(initial=len(share))
    whole = first > 0 and last * step < view.rows - step
    return (band >= first - 1) & (band <= last + 2), bool(whole and (last - first) * STEP_MM <= LONGEST_MM)
