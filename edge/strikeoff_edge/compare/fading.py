"""Print that has faded away. A fine or faint pattern can vanish with no pixel leaving the envelope."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Defect, sureness
from strikeoff_edge.compare.overlay import Overlay

_SQUARE = np.ones((3, 3), np.uint8)
# In pixels of the half-size images, in which the weave has little contrast left.
_WINDOW = (9, 9)
_PATTERN_LEVELS = 18
_LEAST_AREA_PX = 900


def faded(overlay: Overlay) -> np.ndarray:
    """255 where the design has edges all around and the suspect keeps less than half of their contrast."""
    wanted, shown = (_contrast(cv2.pyrDown(image)) for image in (overlay.reference, overlay.suspect))
    borders = cv2.morphologyEx(overlay.labels[::2, ::2], cv2.MORPH_GRADIENT, _SQUARE) > 0
    inside = cv2.erode(overlay.seen[::2, ::2], np.ones(_WINDOW, np.uint8)) > 0
    patterned = inside & (wanted > _PATTERN_LEVELS) & (cv2.blur(np.uint8(255) * borders, _WINDOW) > 100)
    # A photo out of focus is fainter everywhere, so go by the parts that kept most.
    kept = np.sort(np.append(shown[patterned][::23] / wanted[patterned][::23], 1))
    focus = min(kept[int(0.9 * len(kept))], 1)
    lost = np.uint8(255) * (patterned & (shown < cv2.convertScaleAbs(wanted, alpha=0.5 * focus)))
    return cv2.resize(lost, overlay.seen.shape[::-1], interpolation=cv2.INTER_NEAREST)


def _contrast(image: np.ndarray) -> np.ndarray:
    ranges = cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE)
    return cv2.blur(cv2.transform(ranges, np.full((1, 3), 1 / 3)), _WINDOW)


def faded_defects(lost: np.ndarray) -> list[Defect]:
    if cv2.countNonZero(lost) < _LEAST_AREA_PX:
        return []
    patches = cv2.connectedComponentsWithStats(cv2.morphologyEx(lost, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)))[2]
    return [
        Defect("resist", (x, y, x + wide, y + high), sureness(area, _LEAST_AREA_PX))
        for x, y, wide, high, area in patches[1:].tolist()
        if area >= _LEAST_AREA_PX
    ]
