"""A seam: a band of departures right across the web, with sound cloth before or after it."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Defect
from strikeoff_edge.compare.departures import Departures
from strikeoff_edge.inspection.seams import seam_slope

_MOST_CELLS_ACROSS = 160
# A seam wavers, and its stitches stand apart: a cell counts for this many rows and columns around it.
_WAVER_CELLS = np.ones((5, 2), np.uint8)
_DYE_LEVELS = 20


def find_seam(fine: Departures, broad: Departures, faded: np.ndarray, seen: np.ndarray) -> Defect | None:
    shrink = min(1, _MOST_CELLS_ACROSS / broad.excess.shape[1])
    size = [max(1, round(side * shrink)) for side in broad.excess.shape[::-1]]

    def cells(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, size, interpolation=cv2.INTER_AREA)

    odd = (cells(cv2.compare(fine.excess, 1.0, cv2.CMP_GT)) > 30) | (cells(broad.excess) > 1)  # type: ignore[call-overload]
    odd |= cells(faded) > 127
    visible = cells(seen) > 127
    if visible.any(0).mean() < 0.4 or odd.sum() < 0.2 * size[0]:
        return None
    # A seam lightens or shades the print. What adds colour is more likely a pen stroke, unless it runs right across.
    shown, wanted = (np.array(cv2.split(cells(image)), np.int16) for image in (broad.suspect, broad.reference))
    dyed = ((wanted - shown).max(0) > _DYE_LEVELS) & (np.ptp(shown, axis=0) > np.ptp(wanted, axis=0) + _DYE_LEVELS)
    band = _band(odd & ~dyed, visible, 0.5) or _band(odd, visible, 0.9)
    if band is None:
        return None
    top, bottom = np.clip(np.multiply(band, seen.shape[0] / size[1]), 0, seen.shape[0]).astype(int).tolist()
    return Defect("seam", (0, top, seen.shape[1], bottom), 0.99)


def _band(odd: np.ndarray, visible: np.ndarray, least_cover: float) -> tuple[float, float] | None:
    """The first and last row of the best straight band, if it crosses this much more of the width than calm rows do."""
    if not odd.any():
        return None
    rows, columns = np.nonzero(odd)
    slope, wide = seam_slope(columns, rows, 2), np.count_nonzero(visible.any(0))
    level = _sheared(odd.astype(np.uint8), slope)
    cover, fill = (
        cv2.dilate(level, _WAVER_CELLS).sum(1) / wide,
        np.convolve(level.sum(1) / wide, np.ones(3) / 3, "same"),
    )
    row, usual = np.argmax(cover + fill), np.sort(cover[visible.sum(1) >= 0.5 * visible.sum(1).max()])
    calm = usual[len(usual) // 8]
    if cover[row] - calm < least_cover or fill[row] < 0.25:
        return None
    gaps = np.flatnonzero(cover < calm + 0.4 * (cover[row] - calm))
    tilt = abs(slope) * odd.shape[1] / 2
    top, bottom = gaps[gaps < row].max(initial=-1) + 1, gaps[gaps > row].min(initial=len(cover))
    # Marks all over the photo line up by chance, so a broken band must hold most of them.
    if cover[row] < 0.8 and level[top:bottom].sum() < 0.55 * odd.sum():
        return None
    return top - tilt, bottom + tilt


def _sheared(cells: np.ndarray, slope: float) -> np.ndarray:
    """The map with lines of this slope made level, about its middle column."""
    shear = np.array([[1, 0, 0], [-slope, 1, slope * cells.shape[1] / 2]])
    return cv2.warpAffine(cells, shear, cells.shape[::-1], flags=cv2.INTER_NEAREST)
