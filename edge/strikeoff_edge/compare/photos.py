"""The way in: two photos of any size, in colour or grey."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Box, Comparison, Defect
from strikeoff_edge.compare.pair import inspect_pair
from strikeoff_edge.compare.scale import reduced, working_step
from strikeoff_edge.errors import InputError

SMALLEST_SIDE_PX = 64
LONGEST_SIDE_PX = 32_000
MOST_DEFECTS = 20


def check_photo(photo: np.ndarray, name: str) -> None:
    if photo.dtype != np.uint8 or photo.ndim != 3 or photo.shape[2] != 3:
        raise InputError(f"{name}: expected uint8 rows x columns x RGB, not {photo.dtype} {photo.shape}")
    high, wide = photo.shape[:2]
    if min(high, wide) < SMALLEST_SIDE_PX or max(high, wide) > LONGEST_SIDE_PX:
        limits = f"each side must have {SMALLEST_SIDE_PX} to {LONGEST_SIDE_PX}"
        raise InputError(f"{name}: {wide} x {high} pixels cannot be compared; {limits}")


def compare_photos(good: np.ndarray, suspect: np.ndarray) -> Comparison:
    """Inspects the suspect against the good photo. Both are uint8 sRGB, with the web running down the picture."""
    check_photo(good, "the good photo")
    check_photo(suspect, "the suspect photo")
    # Once glibc has freed a block this large, it reuses memory for smaller ones in place of faulting in new pages.
    np.empty(30 << 20, np.uint8)
    if _is_grey(good) or _is_grey(suspect):
        good, suspect = (cv2.merge([cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)] * 3) for photo in (good, suspect))
    step = working_step(suspect)
    # Not always the suspect's step: the good photo may come from a camera with fewer pixels.
    good_step = min(step, max(1, min(good.shape[:2]) // 200))
    found = inspect_pair(np.ascontiguousarray(reduced(good, good_step)), np.ascontiguousarray(reduced(suspect, step)))
    return found._replace(defects=[_enlarged(defect, step, suspect.shape) for defect in found.defects[:MOST_DEFECTS]])


def _is_grey(photo: np.ndarray) -> bool:
    samples = photo[::8, ::8]
    return bool((samples == samples[..., :1]).all())


def _enlarged(defect: Defect, step: int, shape: tuple[int, ...]) -> Defect:
    def enlarge(box: Box) -> Box:
        return step * box[0], step * box[1], min(step * box[2], shape[1]), min(step * box[3], shape[0])

    offset_px = defect.offset_px and (step * defect.offset_px[0], step * defect.offset_px[1])
    return defect._replace(box=enlarge(defect.box), offset_px=offset_px, parts=tuple(map(enlarge, defect.parts)))
