"""Cloth can pucker more finely than the field bends. A blot that a small slide explains is no mark."""

import cv2
import numpy as np

from strikeoff_edge.inspection.pictures import evened_crop, exemplar_crop
from strikeoff_kernels.view import View

SLIDE_MM, AROUND_MM, LARGEST_MM = 1.0, 3.0, 30.0
LEFT_OVER_SHARE = 0.55


def slide_explains(view: View, expected: np.ndarray, pixels: np.ndarray, pixel_mm: float) -> bool:
    """Whether the blot goes when its whole neighbourhood is matched to the exemplar again."""
    reach, around = round(SLIDE_MM / pixel_mm), round(AROUND_MM / pixel_mm)
    (left, top, _), (right, bottom, _) = pixels.min(0).tolist(), pixels.max(0).tolist()
    if max(right - left, bottom - top) * pixel_mm > LARGEST_MM:
        return False
    box = (
        max(left - around, 0),
        max(top - around, 0),
        min(right + around + 1, view.columns),
        min(bottom + around + 1, view.rows),
    )
    seen, wanted = evened_crop(view, box), exemplar_crop(view, expected, box, reach)
    best = cv2.minMaxLoc(cv2.matchTemplate(wanted, seen, cv2.TM_SQDIFF))[2]
    x, y = pixels[:, 0] - box[0], pixels[:, 1] - box[1]
    before, after = (
        cv2.norm(seen[y, x], wanted[y + down, x + across], cv2.NORM_L1) for across, down in ((reach, reach), best)
    )
    return after < LEFT_OVER_SHARE * before
