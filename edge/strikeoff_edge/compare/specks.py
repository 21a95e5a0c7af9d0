"""Stick-ins where the good photo says nothing: lone pale specks in a flat colour, if the design has no dots."""

import numpy as np

from strikeoff_edge.compare.defects import Defect
from strikeoff_edge.compare.departures import fine_departures
from strikeoff_edge.compare.marks import Mark, marks_in
from strikeoff_edge.compare.overlay import Overlay, lay_itself
from strikeoff_edge.compare.verdict import spot_defects

_LEAST_STRENGTH, _LEAST_CONTRAST_LEVELS = 5, 60
_LONGEST_PX, _CLEARING_PX = 25, 7
_MOST_SPECKS = 2


def lone_specks(good: np.ndarray, suspect: np.ndarray, where: np.ndarray | None = None) -> list[Defect]:
    """`where` is 255 in the part of the suspect to search."""
    overlay = lay_itself(suspect)
    specks = _specks(overlay)
    wanted = [speck for speck in specks if where is None or where[speck.box[1], speck.box[0]]]
    if not wanted or len(specks) > _MOST_SPECKS or _specks(lay_itself(good)):
        return []
    return spot_defects(wanted, overlay)


def _specks(overlay: Overlay) -> list[Mark]:
    return [
        mark
        for mark in marks_in(fine_departures(overlay), longest_px=_LONGEST_PX)
        if mark.pale
        and mark.strength > _LEAST_STRENGTH
        and mark.contrast > _LEAST_CONTRAST_LEVELS
        and _stands_alone(mark, overlay.suspect)
    ]


def _stands_alone(mark: Mark, photo: np.ndarray) -> bool:
    """Whether one flat colour runs all round it, as it does not round the tip of a motif."""
    left, top, right, bottom = np.add(mark.box, _CLEARING_PX * np.array([-1, -1, 1, 1]))
    if min(left, top) < 0 or right > photo.shape[1] or bottom > photo.shape[0]:
        return False
    ring = np.abs(photo[top:bottom, left:right] - mark.wanted)
    inner = _CLEARING_PX - 2
    ring[inner:-inner, inner:-inner] = 0
    return bool(ring.max() < 0.5 * mark.contrast)
