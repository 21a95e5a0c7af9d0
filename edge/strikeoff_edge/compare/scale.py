"""The size and sharpness at which photos are inspected. Tolerances are in pixels of a photo whose edges are sharp."""

import cv2
import numpy as np

_SMALL_PIXELS = 500_000
_MOST_PIXELS = 16_000_000
_MOST_SOFTENINGS = 4


def reduced(image: np.ndarray, step: float) -> np.ndarray:
    return image if step == 1 else cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)


def working_step(photo: np.ndarray) -> int:
    """By how much a large photo can be reduced and lose nothing: its edges only get steeper until they are sharp."""
    step, pixels = 1, photo.shape[0] * photo.shape[1]
    if pixels <= _SMALL_PIXELS:
        return step
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    while grey.size > _SMALL_PIXELS and min(grey.shape) > 400:
        half = reduced(grey, 2)
        if grey.size <= _MOST_PIXELS and _steepness(half) < 1.6 * _steepness(grey):
            break
        step, grey = 2 * step, half
    return step


def equally_sharp(reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Softens the sharper of two aligned photos, if one is clearly out of focus."""
    photos = [reference, suspect]
    for _ in range(_MOST_SOFTENINGS):
        steepness = [_steepness(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), seen, 0.97) for photo in photos]
        # A fault adds edges or removes them in one part only, and weave is no measure of focus.
        if min(steepness) < 25 or max(steepness) < 1.35 * min(steepness):
            break
        sharper = int(np.argmax(steepness))
        photos[sharper] = cv2.GaussianBlur(photos[sharper], (0, 0), 1.3)
    return photos[0], photos[1]


def _steepness(grey: np.ndarray, mask: np.ndarray | None = None, share: float = 0.995) -> float:
    """The range of levels around a pixel that this share of the pixels stays under."""
    ranges = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    below = np.cumsum(cv2.calcHist([ranges], [0], mask, [256], [0, 256]).ravel(), dtype=float)
    return float(np.interp(share * below[-1], below, np.arange(256))) + 0.5
