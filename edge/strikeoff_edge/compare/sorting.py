"""Which marks are spots, which belong to the design's edges, and which are errors of alignment."""

import cv2
import numpy as np

from strikeoff_edge.compare.defects import gap_px
from strikeoff_edge.compare.marks import Mark, total_strength
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.inspection.slide import slide_explains

# Sound cloth has specks up to about these; they are in tolerances, but for the contrast.
SPOT_STRENGTH, _SPOT_PEAK, _SPOT_CONTRAST_LEVELS = 3.0, 1.6, 45
_EDGE_SPOT_STRENGTH, _EDGE_SPOT_CONTRAST_LEVELS = 4.5, 80
_SLIVER_STRENGTH = 9.0
SAME_SPOT_PX, _BLOT_PX = 8, 10
_SLIDE_PX, _SURROUND_PX = 14, 16


def sort_marks(marks: list[Mark], offset_px: float, overlay: Overlay) -> tuple[list[Mark], list[Mark]]:
    """Spots, and marks that belong to the design's edges. `offset_px` is the misfit measured, or 0."""
    marks = [mark for mark in marks if not _misplaced_at_rim(mark, overlay)]
    near_edges = [mark for mark in marks if _could_be_an_edge(mark, offset_px, overlay)]
    edge_marks = [mark for mark in near_edges if not _stands_out(mark, near_edges, offset_px > 0)]
    spots = [mark for mark in marks if mark not in edge_marks and _exceeds_specks(mark)]
    return [spot for spot in spots if not _is_pucker(spot, overlay)], edge_marks


def mostly_slivers(marks: list[Mark]) -> bool:
    """Whether the marks follow the design's edges, as a seam's do not, however well they line up."""
    return sum(mark.strength**2 * (mark.along_edge - 0.45) for mark in marks) > 0


def blots_outweigh(spots: list[Mark], edge_marks: list[Mark]) -> bool:
    """Whether the marks along edges may be only the fringes of a large stain, or of print starved of paste."""
    return total_strength([spot for spot in spots if spot.thickness_px >= _BLOT_PX]) > total_strength(edge_marks)


def shows_other_motifs(marks: list[Mark], suspicious: list[Mark], overlay: Overlay) -> bool:
    """Whether most of what is marked are those suspicious shapes that have the design's own colours."""
    return total_strength(_in_design_colours(suspicious, overlay)) > 0.6 * total_strength(marks)


def _in_design_colours(marks: list[Mark], overlay: Overlay) -> list[Mark]:
    return [mark for mark in marks if mark.thickness_px >= 5 and is_design_colour(mark.shown, mark, overlay)]


def swaps_colours(marks: list[Mark], overlay: Overlay) -> bool:
    """Whether the design's own colours changed places, both ways. Damage only removes dye or adds dirt."""
    swapped = _in_design_colours(marks, overlay)
    lighter = [mark for mark in swapped if mark.change.sum() > 0]
    darker = [mark for mark in swapped if mark.change.sum() <= 0]
    return all(len(way) >= 2 and total_strength(way) > 0.35 * total_strength(marks) for way in (lighter, darker))


def is_design_colour(colour: np.ndarray, mark: Mark, overlay: Overlay) -> bool:
    return bool(np.abs(overlay.colours - colour).max(1).min() < 6 + 0.25 * mark.contrast)


def _could_be_an_edge(mark: Mark, offset_px: float, overlay: Overlay) -> bool:
    if mark.thickness_px >= max(12 if mark.along_edge > 0.7 else 7, 2 * offset_px + 2):
        return False
    return mark.beside_edge or (offset_px > 0 and not mark.pale and is_design_colour(mark.shown, mark, overlay))


def _stands_out(mark: Mark, near_edges: list[Mark], moved: bool) -> bool:
    """Whether a mark beside an edge is a spot all the same. A screen out of register leaves many marks alike."""
    rivals = [
        other.strength
        for other in near_edges
        if gap_px(other.box, mark.box) > SAME_SPOT_PX and other.contrast > mark.contrast / 2
    ]
    first, second, *_ = *rivals, 0, 0
    if mark.contrast < _SPOT_CONTRAST_LEVELS or (moved and not mark.foreign):
        return False
    if mark.sliver:
        return not moved and mark.length_px < 40 and mark.strength > max(_SLIVER_STRENGTH, 3 * first)
    # Slight misfit bares specks of cloth, but makes nothing much darker than the print around.
    dark = mark.foreign and mark.change.max() < -_SPOT_CONTRAST_LEVELS
    least = SPOT_STRENGTH if dark else _EDGE_SPOT_STRENGTH * max(1, _EDGE_SPOT_CONTRAST_LEVELS / mark.contrast)
    return mark.strength > max(least, 2.5 * second, 1.6 * first * moved)


def _exceeds_specks(mark: Mark) -> bool:
    """A faint mark counts when it is large."""
    faintness = max(1, _SPOT_PEAK / mark.peak, _SPOT_CONTRAST_LEVELS / max(mark.contrast, 1))
    return mark.strength >= SPOT_STRENGTH * faintness**3


def _misplaced_at_rim(mark: Mark, overlay: Overlay) -> bool:
    """Where the overlap ends, the field has edges on one side only, and can misplace the design by some pixels."""
    left, top, right, bottom = np.add(mark.box, (-4, -4, 4, 4))
    rim = min(left, top) < 0 or np.count_nonzero(overlay.seen[top:bottom, left:right]) < (right - left) * (bottom - top)
    small = mark.thickness_px < 10 and mark.length_px < 60
    of_design = mark.beside_edge or mark.contrast < _SPOT_CONTRAST_LEVELS or is_design_colour(mark.shown, mark, overlay)
    return bool(rim and small and of_design)


def _is_pucker(mark: Mark, overlay: Overlay) -> bool:
    """Whether the mark and its surroundings are sound print that the field put a little to one side."""
    if mark.length_px > 60 or not is_design_colour(mark.shown, mark, overlay):
        return False

    left, top = np.maximum(np.subtract(mark.box[:2], _SURROUND_PX), 0)
    shown = overlay.suspect[top : mark.box[3] + _SURROUND_PX, left : mark.box[2] + _SURROUND_PX]
    high, wide = shown.shape[:2]
    centre = left + (wide - 1) / 2, top + (high - 1) / 2
    wanted = cv2.getRectSubPix(overlay.reference, (wide + 2 * _SLIDE_PX, high + 2 * _SLIDE_PX), centre)
    return slide_explains(shown, wanted, mark.pixels[:, 0] - left, mark.pixels[:, 1] - top)
