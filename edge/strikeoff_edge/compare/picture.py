"""The suspect photo with its defects boxed and numbered, beside the good one."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Box, Comparison

_LEAST_HEIGHT_PX, _MOST_HEIGHT_PX = 600, 1600
_INK, _HALO, _PAPER = (255, 40, 40), (255, 255, 255), (30, 30, 30)
_GAP_PX, _TITLE_PX = 8, 28


def marked_picture(good: np.ndarray, suspect: np.ndarray, comparison: Comparison) -> np.ndarray:
    """uint8 sRGB. The numbers are those of the defects in the report, from 1."""
    longest = max(suspect.shape[:2])
    zoom = float(np.clip(longest, _LEAST_HEIGHT_PX, _MOST_HEIGHT_PX)) / longest
    high = max(1, round(zoom * len(suspect)))
    left, right = _to_height(good, high), _to_height(suspect, high)
    for number, defect in reversed(list(enumerate(comparison.defects, 1))):
        for part in defect.parts:
            _frame(right, part, zoom, 1)
        x, y = _frame(right, defect.box, zoom, 2)
        _label(right, f"{number} {defect.kind}", x, y - 22)
    title = "suspect" if comparison.matched else "suspect: could not be matched"
    return np.hstack([_titled(left, "good"), _titled(right, title)])


def _to_height(photo: np.ndarray, high: int) -> np.ndarray:
    wide = min(max(1, round(photo.shape[1] * high / len(photo))), 2 * _MOST_HEIGHT_PX)
    return cv2.resize(photo, (wide, high), interpolation=cv2.INTER_AREA if high < len(photo) else cv2.INTER_CUBIC)


def _frame(picture: np.ndarray, box: Box, zoom: float, width_px: int) -> tuple[int, int]:
    """Draws just outside the box, so as not to hide the fault, and returns the top left corner."""
    last = np.tile(picture.shape[1::-1], 2) - 2
    x0, y0, x1, y1 = np.clip(np.multiply(box, zoom) + np.array([-5, -5, 5, 5]), 1, last).astype(int).tolist()
    cv2.rectangle(picture, (x0, y0), (x1, y1), _HALO, width_px + 1)
    cv2.rectangle(picture, (x0, y0), (x1, y1), _INK, width_px)
    return x0, y0


def _label(picture: np.ndarray, text: str, x: int, y: int) -> None:
    wide = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)[0][0] + 8
    x, y = max(0, min(x, picture.shape[1] - wide)), max(0, y)
    cv2.rectangle(picture, (x, y), (x + wide, y + 19), _PAPER, cv2.FILLED)
    cv2.putText(picture, text, (x + 4, y + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, _HALO, 1, cv2.LINE_AA)


def _titled(picture: np.ndarray, title: str) -> np.ndarray:
    framed = cv2.copyMakeBorder(picture, _TITLE_PX, _GAP_PX, _GAP_PX, _GAP_PX, cv2.BORDER_CONSTANT, value=_PAPER)
    _label(framed, title, _GAP_PX, 4)
    return framed
