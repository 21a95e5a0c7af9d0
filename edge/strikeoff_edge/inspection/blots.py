"""Finds what lies outside the envelope and stands out from the cloth's own specks."""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from strikeoff_edge.inspection.pictures import Box
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.seams import find_band
from strikeoff_edge.inspection.specks import speck_gauge
from strikeoff_kernels.appraise import appraise
from strikeoff_kernels.envelope import HEADROOM
from strikeoff_kernels.scan import Scan, Scanner
from strikeoff_kernels.view import View

# Of pale ones and of dark ones each, so that a storm of one kind does not hide the other.
MOST_BLOTS = 7
MOST_PIECES = 20
MOST_PIXELS = 600
TRAP_MM = 0.8
DOUBLING_SLACK = 10
JOIN_MM, SELVEDGE_MM = 1.7, 3
# A piece may be this share of a faint mark in each measure, since several may make one.
_PIECE_SHARES = np.array([0.6, 0.8, 0.8, 1, 1, 1], np.float32)


class Blot(NamedTuple):
    pixels: np.ndarray  # rows of x, y, excess; of a large blot, an even share of them
    area: int  # in pixels
    box: Box
    strength: float  # 1 or more for a strong mark, and infinite for a seam
    pale: bool
    crowded: bool  # the frame has more marks than are kept

    @property
    def sides(self) -> tuple[int, int]:
        return self.box[2] - self.box[0], self.box[3] - self.box[1]


class BlotFinder:
    def __init__(self, reference: Reference, threads: int = 1) -> None:
        job, self._reference = reference.job, reference
        self._least_mass = max(round(HEADROOM * 2.5 * float(np.median(job.grain.sigma[: len(job.grain.palette)]))), 8)
        self._scanner = Scanner(job.mount.shape, self._least_mass // 2, threads)
        self._gauge = speck_gauge(job.mm_per_pixel)
        self._piece_bars = (job.norms.specks[0] * _PIECE_SHARES).astype(np.float32)

    def scan(self, view: View, slack: int = 0) -> Scan:
        return self._scanner.scan(view, self._reference.for_marks, self._least_mass, slack)

    def scan_levels(self, view: View) -> Scan:
        """Flags nothing. Bands need the plain envelope: the one for compressed pictures leaves little flat cloth."""
        return self._scanner.scan(view, self._reference.envelope, self._least_mass, 255)

    def appraise(self, view: View, scan: Scan) -> tuple[np.ndarray, list[int]]:
        """The measures of each blob, and those blobs that could be a piece of a mark."""
        return appraise(view, self._reference.expected, scan, self._gauge, self._piece_bars)

    def blots(self, view: View, scan: Scan, slack: int) -> list[Blot]:
        """The noise that the scan's `slack` allows for raises the bars too."""
        measures, standing_out = self.appraise(view, scan)
        if self._reference.changed and len(standing_out) <= 2 * MOST_PIECES:
            standing_out = [each for each in standing_out if not self._is_bared_trap(view, scan.blobs[each].tolist())]
        if not standing_out:
            return []
        job, kept, flagged = self._reference.job, np.array(standing_out), scan.pixels[: scan.blobs[-1, 6]]
        sides = scan.blobs[kept, 2:4] - scan.blobs[kept, :2]
        band = find_band(view, flagged, job.mm_per_pixel) if sides[:, 0].sum() > view.columns / 8 else None
        if band is not None:
            # A dark blot of some size is kept all the same: it may be a second fault on a screen that is all gaps.
            outside = ~band[0][scan.blobs[kept, 5]] | (
                (measures[kept, 0] > measures[kept, 1]) & (sides[:, 0] < 3 * sides[:, 1]) & (not band[1])
            )
            kept, sides = kept[outside], sides[outside]
        crowded, pale = scan.overflow or len(kept) > 2 * MOST_PIECES, measures[kept, 1] > measures[kept, 0]
        if len(kept) > MOST_PIECES:  # the thickest are likeliest to be more than the slivers of a screen that moved
            order = np.argsort(-(measures[kept] / job.norms.specks[1]).max(1) / sides.max(1))
            kept = np.concatenate([kept[order[pale[order] == side][:MOST_PIECES]] for side in (False, True)])
        pieces = [
            blob + each
            for blob, each in zip(
                scan.blobs[kept].tolist(), (measures[kept] / (1 + slack / DOUBLING_SLACK)).tolist(), strict=True
            )
        ]
        found = [
            blot
            for group in _joined(pieces, JOIN_MM / job.mm_per_pixel)
            if (blot := self._weigh(group, flagged, crowded))
        ]
        found = [blot for blot in found if not _is_selvedge(view, blot, job.mm_per_pixel)]
        found.sort(key=lambda blot: -blot.strength / (max(blot.sides) if crowded else 1))
        found = [blot for side in (False, True) for blot in [each for each in found if each.pale == side][:MOST_BLOTS]]
        return [*found, _seam(flagged[band[0]], crowded)] if band and band[1] else found

    def _is_bared_trap(self, view: View, blob: list[int]) -> bool:
        """A moved screen bares the thin overlaps that it hid, and teaching never saw their colours."""
        left, top, right, bottom, _, first, end = blob
        thin = (end - first) / max(right - left, bottom - top) <= max(TRAP_MM / self._reference.job.mm_per_pixel, 2)
        return thin and self._reference.moved_near(*view.to_exemplar((left + right - 1) / 2, (top + bottom - 1) / 2))

    def _weigh(self, group: list[list[Any]], flagged: np.ndarray, crowded: bool) -> Blot | None:
        lefts, tops, rights, bottoms, _, firsts, ends, dark, pale, chroma, peak, disc, spot = zip(*group, strict=True)
        measures = (sum(dark), sum(pale), sum(chroma), max(peak), max(disc), max(spot))
        faint, strong = (
            max(map(float.__truediv__, measures, bars)) for bars in self._reference.job.norms.specks.tolist()
        )
        if faint < 1:
            return None
        area, box = sum(ends) - sum(firsts), (min(lefts), min(tops), max(rights), max(bottoms))
        pixels = np.concatenate([flagged[blob[5] : blob[6] : 1 + area // MOST_PIXELS] for blob in group])
        return Blot(pixels, area, box, strong, measures[1] > measures[0], crowded)


def _seam(pixels: np.ndarray, crowded: bool) -> Blot:
    x, y = pixels[:, 0], pixels[:, 1]
    box = int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1
    return Blot(pixels[:: 1 + len(pixels) // MOST_PIXELS], len(pixels), box, inf, False, crowded)


def _is_selvedge(view: View, blot: Blot, pixel_mm: float) -> bool:
    """The edge of the print or the cloth may wander into view, as a narrow strip along the side."""
    left, right, length = blot.box[0], blot.box[2] - 1, blot.sides[1] - 1
    at_side = left == 0 or right == view.columns - 1 or not (view.watched[left - 1] and view.watched[right + 1])
    return at_side and right - left < max(SELVEDGE_MM / pixel_mm, length / 4)


def _joined(blobs: list[list[Any]], gap: float) -> list[list[list[Any]]]:
    """Groups blobs whose boxes nearly touch: the print's edges cut one blot into pieces."""
    groups: list[list[list[Any]]] = []
    for blob in blobs:
        left, top, right, bottom = blob[0] - gap, blob[1] - gap, blob[2] + gap, blob[3] + gap
        apart, joined = [], [blob]
        for group in groups:
            if any(left < other[2] and other[0] < right and top < other[3] and other[1] < bottom for other in group):
                joined += group
            else:
                apart.append(group)
        groups = [*apart, joined]
    return groups
