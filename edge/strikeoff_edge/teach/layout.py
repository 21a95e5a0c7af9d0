"""Redraws the separations on the camera's own grid, the way up that it sees them."""

from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.files.separations import Separations
from strikeoff_edge.mount import Mount, Orientation, node_places
from strikeoff_edge.teach.alignment import Alignment

# Of a design much wider than the view, only the view and this much on each side is kept.
WANDER_MM = 70
USUAL_ADVANCE_SHARE = 0.8


@dataclass(frozen=True)
class Layout:
    covers: np.ndarray
    pixel_mm: tuple[float, float]
    design_origin_mm: tuple[float, float]
    design_sign: tuple[int, int]
    design_mm: tuple[float, float]
    mount: Mount
    offsets: np.ndarray  # where each screen prints minus where it should, in exemplar pixels


def tilt_deg(alignment: Alignment) -> float:
    sizes = np.sort(np.abs(alignment.matrix), 1)
    return float(np.degrees(np.arctan2(*sizes.mean(0))))


def lay_out(
    separations: Separations,
    alignment: Alignment,
    frame_shape: tuple[int, int],
    advance_mm: float | None,
    flipped: bool,
) -> Layout:
    """`flipped` says that the web runs up the frame, once that is transposed if need be."""
    transposed = bool(abs(alignment.matrix[0, 1]) > abs(alignment.matrix[0, 0]))
    matrix = (alignment.matrix[:, ::-1] if transposed else alignment.matrix) * (1, -1 if flipped else 1)
    shape = (frame_shape[1], frame_shape[0]) if transposed else frame_shape
    sign = np.sign(np.diag(matrix)).astype(int)
    design_mm = np.array([separations.width_mm, separations.height_mm])
    period = np.maximum(np.round(design_mm / np.abs(np.diag(matrix))), 2).astype(int)
    pixel_mm = design_mm / period
    half = (np.array(shape[::-1]) - 1) / 2
    left = float((sign[0] * alignment.centre_mm[0] / pixel_mm[0] - 0.5 - half[0]) % period[0])

    margin = round(WANDER_MM / pixel_mm[0])
    first = round(left) - margin if shape[1] + 2 * margin < period[0] else 0
    size = (int(min(shape[1] + 2 * margin, period[0])), int(period[1]))
    source = np.array(separations.covers.shape[:0:-1])
    step = sign * source / period
    start = step * (np.array([first, 0]) + 0.5) - 0.5
    warp = np.array([[step[0], 0, start[0]], [0, step[1], start[1]]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    covers = np.array(
        [cv2.warpAffine(cover, warp, size, flags=flags, borderMode=cv2.BORDER_WRAP) for cover in separations.covers]
    )

    from_centre = node_places(shape, pixel_mm[1]) - half
    field = (from_centre @ (matrix * (sign / pixel_mm)[:, None]).T - from_centre).astype(np.float32)
    advance = advance_mm / pixel_mm[1] if advance_mm else USUAL_ADVANCE_SHARE * shape[0]
    flat = np.ones((*field.shape[:2], 3), np.float32)
    mount = Mount(frame_shape, Orientation(transposed, flipped), field, flat, left - first, None, float(advance))
    origin = (float(sign[0] * first * pixel_mm[0]), 0.0)
    offsets = alignment.offsets_mm * sign / pixel_mm
    return Layout(
        covers, tuple(pixel_mm.tolist()), origin, tuple(sign.tolist()), tuple(design_mm.tolist()), mount, offsets
    )
