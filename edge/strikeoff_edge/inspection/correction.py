"""Adds to a drawing what its covers cannot express: the trap lines and shading of a job taught without CAD."""

import cv2
import numpy as np

from strikeoff_kernels.blocks import BLOCK

# The correction belongs to the print as it was taught, and is gone where a cover has changed by this much of 255.
GONE_AT = 128


def add_correction(
    image: np.ndarray, correction: np.ndarray, covers: np.ndarray, taught: np.ndarray, blocks: np.ndarray | None
) -> None:
    """Changes these blocks of the uint8 image in place. `covers` are as drawn, and `taught` as they were taught."""
    change = np.zeros(image.shape[:2], np.uint8)
    for now, before in zip(covers, taught, strict=True):
        cv2.max(change, cv2.absdiff(now, before), change)
    kept = cv2.bitwise_not(cv2.convertScaleAbs(change, alpha=255 / GONE_AT))
    if blocks is not None:
        kept *= (blocks > 0).repeat(BLOCK, 0).repeat(BLOCK, 1)[: len(image), : image.shape[1]]
    share = cv2.multiply(correction, cv2.merge([kept] * 3), scale=1 / 255, dtype=cv2.CV_16S)
    cv2.add(image, share, image, dtype=cv2.CV_8U)
