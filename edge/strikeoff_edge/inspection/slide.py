"""Cloth can pucker more finely than the field bends. A blot that a small slide explains is no mark."""

import cv2
import numpy as np

from strikeoff_kernels.match import best_slide

LEFT_OVER_SHARE = 0.55


def slide_explains(seen: np.ndarray, wanted: np.ndarray, x: np.ndarray, y: np.ndarray) -> bool:
    """Whether these pixels of `seen` come right when all of it is matched again within the larger `wanted`."""
    unmoved, best = ((wanted.shape[1] - seen.shape[1]) // 2, (len(wanted) - len(seen)) // 2), best_slide(seen, wanted)
    before, after = (
        cv2.norm(seen[y, x], wanted[y + down, x + across], cv2.NORM_L1) for across, down in (unmoved, best)
    )
    return after < LEFT_OVER_SHARE * before
