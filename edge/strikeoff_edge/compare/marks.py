"""What each departure looks like: its size, shape and colour, and whether it lies along an edge of the design."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from strikeoff_edge.compare.defects import Box, gap_px
from strikeoff_edge.compare.departures import Departures
from strikeoff_edge.compare.edges import colour_slopes

_MOST_MARKS = 24
_FAINTEST = 1.5
_MARGIN_PX = 4
_NEARBY, _SUM = np.ones((7, 7), np.uint8), np.ones((1, 3), np.float32)
# Sound weave spans less than this within a few pixels; an edge of the design spans more.
_EDGE_LEVELS = 30


@dataclass(frozen=True, eq=False)
class Mark:
    box: Box
    pixels: np.ndarray  # rows of x and y
    area_px: int
    strength: float  # root of the summed squared excess, in tolerances
    peak: float
    shown: np.ndarray  # sRGB of the suspect at the mark's core
    wanted: np.ndarray  # and of the reference there
    along_edge: float  # 1 for a sliver that follows an edge of the design, about 0 for a spot
    thickness_px: float
    nearby_range: float  # the reference's range of levels within a few pixels
    foreign: bool  # the reference has no such colour nearby

    @property
    def beside_edge(self) -> bool:
        return self.along_edge > 0.3 or self.nearby_range > _EDGE_LEVELS

    @property
    def sliver(self) -> bool:
        return self.along_edge > 0.3 and self.length_px > 2.5 * self.thickness_px

    @property
    def length_px(self) -> float:
        return float(np.hypot(self.box[2] - self.box[0], self.box[3] - self.box[1]))

    @property
    def change(self) -> np.ndarray:
        return self.shown - self.wanted

    @cached_property
    def contrast(self) -> float:
        return float(np.abs(self.change).max())

    @cached_property
    def pale(self) -> bool:
        """Nearer to unprinted cloth in every channel."""
        return bool(self.change.max() > 0 and self.change.min() > -0.25 * self.change.max())


def find_marks(fine: Departures, broad: Departures) -> list[Mark]:
    """The strongest marks, strongest first. A broad patch counts only if the fine view made less of it."""
    marks = marks_in(fine)
    patches = [
        patch
        for patch in marks_in(broad)
        if patch.thickness_px >= 3 * broad.step_px
        and not any(gap_px(patch.box, mark.box) < 0 and mark.strength > patch.strength for mark in marks)
    ]
    return sorted(marks + patches, key=lambda mark: -mark.strength)


def total_strength(marks: list[Mark]) -> float:
    return float(np.sqrt(sum(mark.strength**2 for mark in marks)))


def marks_in(view: Departures, longest_px: float = np.inf) -> list[Mark]:
    """The strongest marks of one view, strongest first."""
    blobs = [blob for blob in view.blobs if max(cv2.boundingRect(blob)[2:]) <= longest_px]
    strengths = np.array([np.linalg.norm(view.excess[blob[:, 1], blob[:, 0]] - 0.5) for blob in blobs])
    most = _MOST_MARKS if view.excess.size < 1_000_000 else 3 * _MOST_MARKS
    strongest = [index for index in np.argsort(-strengths)[:most] if strengths[index] >= _FAINTEST]
    return [_describe(view, blobs[index], float(strengths[index])) for index in strongest]


def _describe(view: Departures, pixels: np.ndarray, strength: float) -> Mark:
    x, y, wide, high = cv2.boundingRect(pixels)
    left, top, step = max(x - _MARGIN_PX, 0), max(y - _MARGIN_PX, 0), view.step_px
    window = np.s_[top : y + high + _MARGIN_PX, left : x + wide + _MARGIN_PX]
    reference, suspect = view.reference[window], view.suspect[window]
    excess = np.zeros(reference.shape[:2], np.float32)
    excess[pixels[:, 1] - top, pixels[:, 0] - left] = view.excess[pixels[:, 1], pixels[:, 0]]
    peak = float(excess.max())
    core = (excess >= 0.7 * peak).view(np.uint8)
    images = suspect, reference, cv2.erode(reference, _NEARBY), cv2.dilate(reference, _NEARBY)
    shown, wanted, least, most = np.array([cv2.mean(image, core)[:3] for image in images])
    change = _orientation(cv2.subtract(suspect, reference, dtype=cv2.CV_16S))
    design = cv2.blur(_orientation(reference), (5, 5))
    near = cv2.dilate(excess, np.ones((3, 3), np.uint8))
    parallel = change[..., 0] * design[..., 0] + change[..., 1] * design[..., 1]
    parallel /= design[..., 2] + (12 + 0.2 * wanted.mean()) ** 2
    depth = cv2.distanceTransform((excess >= 0.4 * peak).astype(np.uint8), cv2.DIST_L2, 3)
    return Mark(
        (step * x, step * y, step * (x + wide), step * (y + high)),
        step * pixels + step // 2,
        len(pixels) * step**2,
        strength,
        peak,
        shown,
        wanted,
        float((parallel * near).sum() / ((change[..., 2] * near).sum() + 1)),
        2 * step * min(float(depth.max()), wide, high),
        float((most - least).max()),
        bool(np.maximum(shown - most, least - shown).max() > 0.4 * np.abs(shown - wanted).max()),
    )


def _orientation(image: np.ndarray) -> np.ndarray:
    """At each pixel, the cosine and sine of twice the slope's angle, times its energy; and that energy."""
    across, along = (slope.astype(np.float32) for slope in colour_slopes(image))
    xx, xy, yy = (cv2.transform(product, _SUM) for product in (across * across, across * along, along * along))
    return cv2.merge([xx - yy, 2 * xy, xx + yy])
