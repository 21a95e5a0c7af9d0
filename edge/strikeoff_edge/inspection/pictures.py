"""Matching crops of the frame and the exemplar, and the small good and bad picture that goes with a defect."""

import cv2
import numpy as np

from strikeoff_edge.job import Job
from strikeoff_kernels.view import LEVEL_PEDESTAL, View

Box = tuple[int, int, int, int]

SIDE = 128
SHOWN_MM = 36


def evened_crop(view: View, box: Box) -> np.ndarray:
    """That part of the frame, corrected by the gain at the nearest node."""
    left, top, right, bottom = box
    down, across = view.gain.shape[:2]
    red, green, blue = view.gain[
        round((down - 1) * (top + bottom) / (2 * view.rows)), round((across - 1) * (left + right) / (2 * view.columns))
    ].tolist()
    matrix = [
        [red, 0, 0, (red - 1) * LEVEL_PEDESTAL],
        [0, green, 0, (green - 1) * LEVEL_PEDESTAL],
        [0, 0, blue, (blue - 1) * LEVEL_PEDESTAL],
    ]
    return cv2.transform(view.frame[top:bottom, left:right], np.array(matrix, np.float32))


def exemplar_crop(view: View, image: np.ndarray, box: Box, margin: int = 0) -> np.ndarray:
    """The part of a seamless exemplar image that lies under this box of the frame."""
    left, top, right, bottom = box
    x, y = (left + right) / 2, (top + bottom) / 2
    column, row = view.to_exemplar(x, y)
    rows = _round_repeat(top - margin + round(row - y), bottom - top + 2 * margin, view.period_y)
    return image[rows][:, _round_repeat(left - margin + round(column - x), right - left + 2 * margin, view.period_x)]


def _round_repeat(first: int, count: int, period: int) -> slice | np.ndarray:
    first %= period
    return slice(first, first + count) if first + count <= period else np.arange(first, first + count) % period


def good_and_bad(view: View, job: Job, x: float, y: float) -> np.ndarray:
    """The palettized exemplar beside the frame, around frame point (x, y)."""
    side = min(round(SHOWN_MM / job.mm_per_pixel), view.rows, view.columns)
    left, top = (
        min(max(round(centre - side / 2), 0), most - side) for centre, most in ((x, view.columns), (y, view.rows))
    )
    box = (left, top, left + side, top + side)
    picture = cv2.hconcat(
        [job.grain.palette.take(exemplar_crop(view, job.classifier.exemplar, box), 0), evened_crop(view, box)]
    )
    return picture if side <= SIDE else cv2.resize(picture, (2 * SIDE, SIDE), interpolation=cv2.INTER_LINEAR)
