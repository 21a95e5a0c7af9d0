"""Misfit inside fine hatching or lace, where the envelope spans every colour and an edge matches its neighbour."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Box
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.teach.sampling import spread_samples

_WINDOW_PX = 13
_PATTERN_LEVELS = 30
# Ragged edges alone differ by less than this share of the pattern's contrast.
_UNLIKE_SHARE = 0.3
_MEAN = np.full((1, 3), 1 / 3)


def unlike_area_px(overlay: Overlay, explained: list[Box]) -> int:
    """How much close pattern differs between the photos, away from the boxes of other faults."""
    window, square = (_WINDOW_PX, _WINDOW_PX), np.ones((3, 3), np.uint8)
    inside = cv2.erode(overlay.seen, np.ones((21, 21), np.uint8), borderValue=0)
    for left, top, right, bottom in explained:
        inside[max(top - _WINDOW_PX, 0) : bottom + _WINDOW_PX, max(left - _WINDOW_PX, 0) : right + _WINDOW_PX] = 0
    if not cv2.countNonZero(inside):
        return 0
    photos = overlay.reference, overlay.suspect
    ranges = [cv2.transform(cv2.morphologyEx(photo, cv2.MORPH_GRADIENT, square), _MEAN) for photo in photos]
    contrast = cv2.blur(np.maximum(*ranges), window)
    difference = cv2.blur(cv2.transform(cv2.absdiff(*photos), _MEAN), window)
    samples = np.sort(difference.ravel()[spread_samples(inside, 1000)])
    usual = cv2.convertScaleAbs(contrast, alpha=_UNLIKE_SHARE, beta=float(samples[len(samples) // 4]))
    return int(np.count_nonzero((inside > 0) & (contrast > _PATTERN_LEVELS) & (difference > usual)))
