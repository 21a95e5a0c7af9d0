"""Finds the small shifts under which fine hatching, checks or dots look the same."""

import cv2
import numpy as np

REACH_MM, STEP_MM, DETAIL_MM = 9, 0.4, 2
POINTS, MOST_ALIASES = 1200, 8
# Of the difference that any shift makes.
ALIKE_BELOW_SHARE = 0.55


def find_aliases(image: np.ndarray, pixel_mm: float) -> np.ndarray:
    """The nearest such shifts (x, y) of a seamless image. Most designs have none."""
    step = max(round(STEP_MM / pixel_mm), 1)
    # Edges are all that the probes go by, so broad areas of colour are taken out.
    detail = cv2.addWeighted(image, 0.5, cv2.blur(image, (2 * round(DETAIL_MM / pixel_mm) + 1,) * 2), -0.5, 128)
    grey = cv2.transform(detail, np.full((1, 3), 1 / 3))
    reach = round(REACH_MM / pixel_mm / step)
    shifts, random = np.arange(-reach, reach + 1) * step, np.random.default_rng(0)
    y, x = (random.integers(side, size=POINTS)[:, None, None] for side in grey.shape)
    around = grey[(y + shifts[:, None]) % grey.shape[0], (x + shifts) % grey.shape[1]]
    difference = np.abs(around.astype(np.int16) - grey[y, x]).mean(0, dtype=np.float32)
    dips = (difference == cv2.erode(difference, np.ones((5, 5)))) & (difference < ALIKE_BELOW_SHARE * difference.max())
    rows, columns = np.nonzero(dips)
    # A shift along a stripe changes nothing on the way either, and is no other place.
    shares = np.linspace(0.1, 0.9, 9)[:, None]
    on_the_way = difference[
        np.round(reach + shares * (rows - reach)).astype(int), np.round(reach + shares * (columns - reach)).astype(int)
    ]
    apart = on_the_way.max(0) > 1.2 * difference[rows, columns] + 0.3
    aliases = np.column_stack([shifts[columns], shifts[rows]])[apart]
    return aliases[np.argsort(np.hypot(*aliases.T))[:MOST_ALIASES]].astype(np.float32)
