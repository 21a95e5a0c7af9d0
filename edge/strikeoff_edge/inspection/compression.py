"""What JPEG and video compression do at the print's edges: colour bleeds across them, and they ring."""

import cv2
import numpy as np

from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.view import View

BLEED_PIXELS = 1.3
# Ringing reaches this far from an edge, at this share of its contrast.
RING_PIXELS, RING_SHARE = 5, 0.18
# Summed squares of steps in chroma, in levels. With less in view, a frame says little of its colour's sharpness.
TELLING_CHROMA = 8000
_TO_LUMA_AND_CHROMA = np.array([[0.299, 0.587, 0.114], [0.5, -0.419, -0.081], [-0.169, -0.331, 0.5]], np.float32)


def colour_sharpness(view: View, expected: np.ndarray, pairs: np.ndarray) -> float:
    """How steep the edges are in chroma over how steep in luma, each against `expected`. Defocus leaves it at 1.

    `pairs` are exemplar points, two by two, on each side of an edge.
    """
    colours, _, in_view = view.read(pairs.astype(np.float32))
    wanted, both = 255 * covers_at(expected.transpose(2, 0, 1), pairs).T, (in_view[::2] & in_view[1::2])[:, None]
    seen, wanted = ((each[1::2] - each[::2]) * both @ _TO_LUMA_AND_CHROMA.T for each in (colours, wanted))
    (luma, *chroma), (whole_luma, *whole_chroma) = (seen * wanted).sum(0).tolist(), (wanted**2).sum(0).tolist()
    return float(
        (sum(chroma) * (whole_luma + 1) / max(luma, 1) + TELLING_CHROMA) / (sum(whole_chroma) + TELLING_CHROMA)
    )


def compressed_bounds(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest levels that compression may give each pixel of a seamless RGB image."""
    inner = np.s_[RING_PIXELS:-RING_PIXELS, RING_PIXELS:-RING_PIXELS]
    padded = cv2.copyMakeBorder(image, RING_PIXELS, RING_PIXELS, RING_PIXELS, RING_PIXELS, cv2.BORDER_WRAP)
    planes = cv2.cvtColor(padded, cv2.COLOR_RGB2YCrCb)
    spread = cv2.GaussianBlur(planes, (0, 0), BLEED_PIXELS)
    spread[..., 0] = planes[..., 0]
    bled = cv2.cvtColor(spread[inner], cv2.COLOR_YCrCb2RGB)
    contrasts = cv2.morphologyEx(padded, cv2.MORPH_GRADIENT, np.ones((2 * RING_PIXELS + 1,) * 2, np.uint8))[inner]
    ring = cv2.merge([cv2.convertScaleAbs(np.maximum.reduce(cv2.split(contrasts)), alpha=RING_SHARE)] * 3)
    return cv2.subtract(cv2.min(bled, image), ring), cv2.add(cv2.max(bled, image), ring)
