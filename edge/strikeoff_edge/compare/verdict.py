"""From spots and measurements to defects: the kind of each, and the colour to blame."""

import numpy as np

from strikeoff_edge.compare.defects import Defect, enclosing, gap_px, sureness
from strikeoff_edge.compare.marks import Mark, total_strength
from strikeoff_edge.compare.misfit import Misfit
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.compare.sorting import SAME_SPOT_PX, SLIVER_STRENGTH, SPOT_STRENGTH, is_design_colour
from strikeoff_kernels.palette import palettize

# Sound print is out of register by up to about 2 px. An offset counts from the first when marks bear it out.
_SHOWN_MISFIT_PX, _MISFIT_PX = 1.6, 2.8
_LARGEST_STICK_IN_PX = 90


def credible_offset_px(misfit: Misfit | None) -> float:
    """How far edges may have moved, or 0 for no more than in sound print."""
    if misfit is None or misfit.least_px < _SHOWN_MISFIT_PX:
        return 0
    return max(misfit.least_px, float(np.hypot(*misfit.offset_px)))


def spot_defects(spots: list[Mark], overlay: Overlay) -> list[Defect]:
    """One defect for each spot; crumbs around a stronger spot are part of it."""
    groups: list[list[Mark]] = []
    for spot in spots:
        for group in groups:
            crumb = (
                spot.area_px < max(60, 0.1 * group[0].area_px) or gap_px(spot.box, group[0].box) < -spot.thickness_px
            )
            if crumb and spot.pale == group[0].pale and gap_px(spot.box, group[0].box) <= SAME_SPOT_PX:
                group.append(spot)
                break
        else:
            groups.append([spot])
    defects = []
    for group in groups:
        spot, kind = group[0], _kind(group[0], overlay)
        blamed = {"stick_in": spot.wanted, "streak": spot.wanted, "screen_damage": spot.shown}.get(kind)
        blame = (
            (None, None)
            if blamed is None
            else overlay.blame(palettize(blamed.astype(np.uint8)[None], overlay.table)[0])
        )
        box = enclosing([mark.box for mark in group])
        defects.append(Defect(kind, box, sureness(spot.strength, SPOT_STRENGTH), *blame))
    return defects


def misfit_defect(misfit: Misfit | None, edge_marks: list[Mark], overlay: Overlay) -> Defect | None:
    """A misfit shows as an offset between colours, or as slivers of bare cloth that the good photo lacks."""
    # The strongest marks of a larger photo are stronger by chance alone.
    chance = max(1, overlay.seen.size / 400**2) ** 0.15
    shown = total_strength(edge_marks) / chance
    slivers = [mark for mark in edge_marks if mark.pale and mark.foreign]
    evidence = max(
        total_strength(slivers) / chance / SLIVER_STRENGTH, shown / (2 * SLIVER_STRENGTH) * (len(edge_marks) > 4)
    )
    if misfit:
        borne_out = min(misfit.least_px / _SHOWN_MISFIT_PX, shown / 6)
        evidence = max(evidence, misfit.least_px / _MISFIT_PX, borne_out)
    if evidence < 1:
        return None
    confidence = sureness(max(evidence, shown / SPOT_STRENGTH), 1)
    parts = tuple(mark.box for mark in edge_marks)
    if misfit and misfit.least_px > 1:
        (left, top), (right, bottom) = misfit.points.min(0).tolist(), (misfit.points.max(0) + 1).tolist()
        box, offset = enclosing([(left, top, right, bottom), *parts]), tuple(misfit.offset_px.tolist())
        return Defect("misfit", box, confidence, *overlay.blame(misfit.colour), offset, parts)
    return Defect("misfit", enclosing(list(parts)), confidence, parts=parts)


def _kind(spot: Mark, overlay: Overlay) -> str:
    wide, high = spot.box[2] - spot.box[0], spot.box[3] - spot.box[1]
    if high > 0.6 * overlay.seen.shape[0] and high > 5 * wide and (spot.pale or spot.change.max() < 10):
        return "streak"
    if spot.pale:
        thread = spot.thickness_px < 8
        return "stick_in" if spot.length_px < _LARGEST_STICK_IN_PX * (2 if thread else 1) else "resist"
    if np.ptp(spot.shown) > 40 and is_design_colour(spot.shown, spot, overlay) and spot.length_px < 40:
        return "screen_damage"
    if spot.change.max() > 15 or spot.length_px > 60:
        return "stain"
    if spot.shown.max() < 0.3 * spot.wanted.max() and spot.length_px < 3 * spot.thickness_px:
        return "hole"
    return "lint" if spot.thickness_px < 7 else "stain"
