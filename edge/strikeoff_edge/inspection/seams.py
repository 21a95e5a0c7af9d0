"""Finds a band across the whole view among the flagged pixels."""

import numpy as np

from strikeoff_kernels.view import View

STEP_MM = 2.0
STRIPS = 16
LEAST_COLUMNS, LEAST_STRIPS = 0.3, 0.75
LONGEST_MM = 60
# Seams are sewn by hand: half of those in a mill's photos run 3 to 10 degrees off the weft.
STEEPEST_SLOPE = 0.25
MOST_POINTS = 400


def seam_slope(x: np.ndarray, y: np.ndarray, step: float) -> float:
    """The slope of the lines, this many rows thick, on which these points gather most."""
    every = 1 + len(x) // MOST_POINTS
    x, y = (x[::every] - x.min()) / step, (y[::every] - y.min()) / step
    reach = min(int(STEEPEST_SLOPE * x.max()) + 1, 24)
    slopes = np.linspace(-STEEPEST_SLOPE, STEEPEST_SLOPE, 2 * reach + 1)[:, None]
    lines = (y - slopes * x + STEEPEST_SLOPE * x.max()).astype(np.intp)
    lines += (span := lines.max() + 2) * np.arange(len(slopes))[:, None]
    counts = np.bincount(lines.ravel(), minlength=span * len(slopes)).reshape(-1, span)
    gathered = ((counts[:, 1:] + counts[:, :-1]) ** 2).sum(1)
    return float(slopes[(gathered * (1 - 0.2 * np.abs(slopes[:, 0]))).argmax(), 0])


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
    step = max(round(STEP_MM / pixel_mm), 1)
    weft -= seam_slope(x, y + weft[x], step) * np.arange(view.columns)
    weft = (weft - weft.min()).astype(np.intc)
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
    whole = first > weft.max() // step and last * step < view.rows - step
    return (band >= first - 1) & (band <= last + 2), bool(whole and (last - first) * STEP_MM <= LONGEST_MM)
