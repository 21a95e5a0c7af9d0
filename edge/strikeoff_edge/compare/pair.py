"""The steps of a comparison, in order, on photos of the working size."""

import cv2
import numpy as np

from strikeoff_edge.compare.align import align
from strikeoff_edge.compare.defects import Comparison, Defect, gap_px
from strikeoff_edge.compare.departures import broad_departures, fine_departures
from strikeoff_edge.compare.fading import faded, faded_defects
from strikeoff_edge.compare.hatching import unlike_area_px
from strikeoff_edge.compare.marks import Mark, find_marks
from strikeoff_edge.compare.misfit import Register, measure_register
from strikeoff_edge.compare.overlay import Overlay, is_plain, lay_ground, lay_pattern, without_motifs
from strikeoff_edge.compare.seam import find_seam
from strikeoff_edge.compare.shade import shade_defects
from strikeoff_edge.compare.sorting import blots_outweigh, mostly_slivers, shows_other_motifs, sort_marks, swaps_colours
from strikeoff_edge.compare.specks import lone_specks
from strikeoff_edge.compare.verdict import credible_offset_px, misfit_defect, spot_defects

_UNMATCHED = Comparison(False, 0, [])
_LEAST_GROUND_SHARE = 0.85
_NEARLY_ALL = 0.85
_GROSS_MISFIT_PX = 3
_LARGEST_SPECKS_PX = 400


def inspect_pair(good: np.ndarray, suspect: np.ndarray) -> Comparison:
    """Boxes are in the suspect's pixels."""
    if alignment := align(good, suspect):
        overlay = lay_pattern(good, suspect, alignment.field)
        comparison = _inspect_print(overlay, alignment.doubtful)
        if comparison.matched:
            if comparison.inspected_share > _NEARLY_ALL:
                return comparison
            return _comparison(overlay, comparison.defects + lone_specks(good, suspect, ~overlay.seen))
    if (alignment is None or alignment.doubtful) and (ground := lay_ground(good, suspect)):
        comparison = _inspect_ground(ground, is_plain(good))
        if comparison.matched:
            return comparison
    return Comparison(False, 0, lone_specks(good, suspect))


def _inspect_print(overlay: Overlay, doubtful: bool) -> Comparison:
    shades, seen = shade_defects(overlay)
    rest = overlay._replace(seen=seen)
    fine, broad, lost = fine_departures(rest), broad_departures(rest), faded(rest)
    marks = find_marks(fine, broad)
    seam = None if mostly_slivers(marks) else find_seam(fine, broad, lost, seen)
    # The cloth puckers around a seam, and no register can be read there.
    register = Register() if seam else measure_register(rest)
    if swaps_colours(marks, overlay) or (doubtful and shows_other_motifs(marks, _apart_from(seam, marks), overlay)):
        if doubtful:
            return _UNMATCHED
        wider = [measure_register(rest, step_px) for step_px in (2, 4)]
        register, seam = max([register, *wider], key=lambda measured: measured.least_px), None
        if register.least_px < _GROSS_MISFIT_PX:
            return _UNMATCHED
    if doubtful and shades:
        return _UNMATCHED
    spots, edge_marks = sort_marks(_apart_from(seam, marks), credible_offset_px(register), overlay)
    found = [*shades, *spot_defects(spots, overlay), *filter(None, [seam])]
    patches = faded_defects(lost)
    if not seam:
        unlike_px = unlike_area_px(rest, [defect.box for defect in found[len(shades) :] + patches])
        if blots_outweigh(spots, edge_marks):
            edge_marks, unlike_px = [], 0
        found += filter(None, [misfit_defect(register, edge_marks, unlike_px, overlay)])
    for patch in patches:
        if not any(gap_px(patch.box, other.box) < 0 and other.confidence > patch.confidence for other in found):
            found.append(patch)
    return _comparison(overlay, found)


def _inspect_ground(overlay: Overlay, plain: bool) -> Comparison:
    fine, broad = fine_departures(overlay), broad_departures(overlay)
    outside = fine.excess > 1
    seam = find_seam(fine, broad, np.zeros_like(overlay.seen), overlay.seen)
    if not (seam and _plain_beside(seam, outside)):
        seam, overlay = None, overlay._replace(seen=without_motifs(overlay, outside.astype(np.uint8)))
        if cv2.countNonZero(overlay.seen) < _LEAST_GROUND_SHARE * overlay.seen.size:
            return _UNMATCHED
        if not overlay.seen.all():
            fine, broad = fine_departures(overlay), broad_departures(overlay)
    spots, _ = sort_marks(_apart_from(seam, find_marks(fine, broad)), 0, overlay)
    # The good photo's own motifs were not found again, so large shapes may be other motifs.
    if not plain and not seam and sum(spot.area_px for spot in spots) > _LARGEST_SPECKS_PX:
        return _UNMATCHED
    return _comparison(overlay, [*spot_defects(spots, overlay), *filter(None, [seam])])


def _plain_beside(seam: Defect, outside: np.ndarray) -> bool:
    """With no pattern to go by, a band is a seam only if it reaches both sides and the rest is plain."""
    band = np.s_[seam.box[1] : seam.box[3]]
    rest = np.delete(outside, band, 0)
    crosses = all(part.any() for part in np.array_split(outside[band], 10, 1))
    return crosses and rest.size > 0.5 * outside.size and rest.mean() < 0.04


def _apart_from(seam: Defect | None, marks: list[Mark]) -> list[Mark]:
    return [mark for mark in marks if not (seam and seam.box[1] <= (mark.box[1] + mark.box[3]) / 2 <= seam.box[3])]


def _comparison(overlay: Overlay, defects: list[Defect]) -> Comparison:
    share = cv2.countNonZero(overlay.seen) / overlay.seen.size
    return Comparison(True, share, sorted(defects, key=lambda defect: -defect.confidence))
