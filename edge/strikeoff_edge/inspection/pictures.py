"""The small good and bad pictures that go with a defect."""

import cv2
import numpy as np

from strikeoff_edge.job import Job
from strikeoff_kernels.view import View

SIDE = 128
SHOWN_MM = 36


def good_and_bad(view: View, job: Job, x: float, y: float) -> np.ndarray:
    """The palettized exemplar beside the frame, around frame point (x, y)."""
    side = min(round(SHOWN_MM / job.mm_per_pixel), view.rows, view.columns)
    left, top = (
        min(max(round(centre - side / 2), 0), most - side) for centre, most in ((x, view.columns), (y, view.rows))
    )
    column, row = (round(at - side / 2) for at in view.to_exemplar(left + side / 2, top + side / 2))
    indices = job.classifier.exemplar.take(range(row, row + side), 0, mode="wrap").take(
        range(column, column + side), 1, mode="wrap"
    )
    nodes = np.array(view.gain.shape[:2]) - 1
    gain = view.gain[tuple(np.round(nodes * (y / view.rows, x / view.columns)).astype(int).clip(0, nodes))]
    bad = cv2.transform(np.ascontiguousarray(view.frame[top : top + side, left : left + side]), np.diag(gain))
    picture = np.hstack([job.grain.palette.take(indices, 0), bad])
    return picture if side <= SIDE else cv2.resize(picture, (2 * SIDE, SIDE), interpolation=cv2.INTER_AREA)
