"""What a blot's shape says of it: a solid mark, a hairline, or a pucker of the cloth."""

from math import hypot, sqrt

import cv2
import numpy as np

from strikeoff_edge.inspection.blots import Blot
from strikeoff_edge.inspection.pictures import evened_crop, exemplar_crop
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.slide import slide_explains
from strikeoff_kernels.view import View

# Within the register tolerance, gear play opens a pale line between two dark colours, or doubles an edge.
HAIRLINE_MM, HAIRLINE_PIXELS, HAIRLINE_FROM_MM = 0.5, 1.6, 4.0
SOLID_FROM_MM = 1.9
SLIDE_MM, AROUND_SLIDE_MM, LARGEST_PUCKER_MM = 1.0, 3.0, 60.0
_COVARIANCE = cv2.COVAR_NORMAL | cv2.COVAR_ROWS | cv2.COVAR_SCALE


def is_solid(blot: Blot, pixel_mm: float) -> bool:
    """Whether it is a blot of some thickness that fills its outline, and no sliver or ring."""
    if min(blot.sides) * pixel_mm < 0.7 * SOLID_FROM_MM or blot.area < 0.15 * max(blot.sides) ** 2:
        return False
    spread = cv2.calcCovarMatrix(blot.pixels[:, :2].astype(np.float32), np.empty(0), _COVARIANCE)[0]
    (across, both), (_, along) = spread.tolist()
    middle, apart = (across + along) / 2, hypot((across - along) / 2, both)
    thickness, length = 4 * sqrt(abs(middle - apart)), 4 * sqrt(middle + apart)
    return thickness * pixel_mm > SOLID_FROM_MM and thickness > 0.5 * length and blot.area > 0.45 * thickness * length


def is_hairline(blot: Blot, pixel_mm: float) -> bool:
    length = hypot(*blot.sides)
    return length * pixel_mm > HAIRLINE_FROM_MM and blot.area < length * max(HAIRLINE_MM / pixel_mm, HAIRLINE_PIXELS)


def is_pucker(view: View, reference: Reference, blot: Blot) -> bool:
    pixel_mm, (left, top, right, bottom) = reference.job.mm_per_pixel, blot.box
    if max(blot.sides) * pixel_mm > LARGEST_PUCKER_MM:
        return False
    around = round(AROUND_SLIDE_MM / pixel_mm)
    box = (
        max(left - around, 0),
        max(top - around, 0),
        min(right + around, view.columns),
        min(bottom + around, view.rows),
    )
    wanted = exemplar_crop(view, reference.expected, box, round(SLIDE_MM / pixel_mm))
    return slide_explains(evened_crop(view, box), wanted, blot.pixels[:, 0] - box[0], blot.pixels[:, 1] - box[1])
