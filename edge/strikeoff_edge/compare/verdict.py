"""From spots and measurements to defects: the kind of each, and the colour to blame."""

from math import hypot, sqrt

import numpy as np

from strikeoff_edge.compare.defects import Defect, enclosing, gap_px, sureness
from strikeoff_edge.compare.marks import Mark, total_strength
from strikeoff_edge.compare.misfit import Register
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.compare.sorting import SAME_SPOT_PX, SPOT_STRENGTH, is_design_colour

# Each sign of misfit is worth reporting on its own from these, which are just above what sound print shows.
_OFFSET_PX, _LOPSIDED_LEVELS, _UNLIKE_AREA_PX = 2.75, 14, 3300
_SLIVERS_STRENGTH, _LINES_STRENGTH, _EDGES_STRENGTH = 9.5, 7.5, 17
# From this offset on, marks beside edges are put down to it.
_SHOWN_MISFIT_PX = 1.6
_LARGEST_STICK_IN_PX = 90


def credible_offset_px(register: Register) -> float:
    """How far edges may have moved, or 0 for no more than in sound print."""
    misfit = register.misfit
    if misfit is None or misfit.least_px < _SHOWN_MISFIT_PX:
        return _SHOWN_MISFIT_PX if register.lopsided_levels > _LOPSIDED_LEVELS else 0
    return max(misfit.least_px, float(np.hypot(*misfit.offset_px)))


def spot_defects(spots: list[Mark], overlay: Overlay) -> list[Defect]:
    """One defect for each spot; crumbs around a stronger spot are part of it."""
    groups: list[list[Mark]] = []
    for spot in spots:
        if host := next((group for group in groups if _is_crumb(spot, group[0])), None):
            host.append(spot)
        else:
            groups.append([spot])
    return [_spot_defect(group, overlay) for group in groups]


def _is_crumb(spot: Mark, of: Mark) -> bool:
    apart_px = gap_px(spot.box, of.box)
    small, within = spot.area_px < max(60, 0.1 * of.area_px), apart_px < -spot.thickness_px
    return spot.pale == of.pale and apart_px <= SAME_SPOT_PX and (small or within)


def _spot_defect(marks: list[Mark], overlay: Overlay) -> Defect:
    spot, kind = marks[0], _kind(marks[0], overlay)
    box, confidence = enclosing([mark.box for mark in marks]), sureness(spot.strength, SPOT_STRENGTH)
    if kind not in ("stick_in", "screen_damage"):
        return Defect(kind, box, confidence)
    dye = spot.wanted if kind == "stick_in" else spot.shown
    return Defect(kind, box, confidence, *overlay.blame(dye))


def misfit_defect(register: Register, edge_marks: list[Mark], unlike_px: int, overlay: Overlay) -> Defect | None:
    """A design may show any of six signs of misfit, and a slight one shows a little of several."""
    photos = max(1, overlay.seen.size / 400**2)
    # The strongest marks of a larger photo are stronger by chance alone.
    chance = photos**0.15
    slivers = [mark for mark in edge_marks if mark.pale and mark.foreign]
    # Specks of bare cloth occur where three colours meet; a line of it along an edge, however broken, does not.
    lines = [mark for mark in slivers if mark.along_edge > 0.5]
    evidence = hypot(
        register.least_px / _OFFSET_PX,
        register.lopsided_levels / _LOPSIDED_LEVELS,
        total_strength(slivers) / chance / _SLIVERS_STRENGTH,
        total_strength(lines) / chance / _LINES_STRENGTH,
        total_strength([mark for mark in edge_marks if mark not in slivers]) / chance / _EDGES_STRENGTH,
        sqrt(unlike_px / photos / _UNLIKE_AREA_PX),
    )
    if evidence < 1:
        return None
    confidence = sureness(max(evidence, total_strength(edge_marks) / chance / SPOT_STRENGTH), 1)
    parts = tuple(mark.box for mark in edge_marks)
    if (misfit := register.misfit) and misfit.least_px > 1:
        (left, top), (right, bottom) = misfit.points.min(0).tolist(), (misfit.points.max(0) + 1).tolist()
        box, offset = enclosing([(left, top, right, bottom), *parts]), tuple(misfit.offset_px.tolist())
        return Defect("misfit", box, confidence, *overlay.blame(misfit.dye), offset, parts)
    box = enclosing(list(parts)) if parts else (0, 0, overlay.seen.shape[1], overlay.seen.shape[0])
    return Defect("misfit", box, confidence, parts=parts)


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
