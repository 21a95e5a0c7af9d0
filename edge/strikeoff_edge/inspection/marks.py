"""Describes the blobs that lie outside the envelope, as evidence for the diagnosis."""

from collections import Counter
from math import inf, pi, sqrt
from typing import Any

import numpy as np

from strikeoff_edge.inspection.blame import FITS_ABOVE, Scores, published_scores, score
from strikeoff_edge.inspection.examine import covers_at
from strikeoff_edge.inspection.pictures import good_and_bad
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.seams import seam_pixels
from strikeoff_edge.inspection.specks import Appraiser
from strikeoff_kernels.envelope import HEADROOM, TILE
from strikeoff_kernels.scan import Scan, Scanner
from strikeoff_kernels.view import View

MOST_MARKS = 12
SEVERAL_MARKS, SAME_LINE_UM = 3, 8000
CORE_PIXELS = 12
JOIN_MM = 1.7
HOLE_BELOW, HOLE_CHROMA, LINT_ABOVE, THREAD_BELOW_FILL = -0.95, 0.2, 0.09, 0.22
PLAIN_STAIN_ABOVE = -0.55
_AROUND_MM = np.array([(r * x, r * y) for r in (0.6, 1.4, 2.4, 3.6) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
_PIECE_SHARES = np.array([0.6, 0.8, 0.8, 1, 1], np.float32)


class MarkFinder:
    def __init__(self, reference: Reference, threads: int = 1) -> None:
        job, self._reference = reference.job, reference
        self._least_mass = max(round(HEADROOM * 2.5 * float(np.median(job.grain.sigma[: len(job.grain.palette)]))), 8)
        self._scanner = Scanner(job.mount.shape, self._least_mass // 2, threads)
        self.appraiser = Appraiser(job.mm_per_pixel)

    def scan(self, view: View) -> Scan:
        return self._scanner.scan(view, self._reference.envelope, self._least_mass)

    def describe(self, view: View, scan: Scan, origin: tuple[float, float]) -> list[dict[str, Any]]:
        """`origin` is the exemplar point from which `across_um` and `at_um` count. In a storm, only the thickest are kept."""
        if not len(scan.blobs):
            return []
        job = self._reference.job
        flagged = scan.pixels[: scan.blobs[-1, 6]]
        seam = seam_pixels(view, flagged, job.mm_per_pixel)
        measures = self.appraiser.measures(view, self._reference.expected, scan)
        # Pieces of one blot may each be too weak to stand alone.
        kept = np.flatnonzero((measures >= job.norms.specks[0] * _PIECE_SHARES).any(1))
        if seam is None and not len(kept):
            return []
        if seam is not None:
            kept = kept[~seam[scan.blobs[kept, 5]]]
        standing = (measures[kept] / job.norms.specks[1]).max(1, initial=0)
        crowded = scan.overflow or np.count_nonzero(standing >= 1) > 2 * MOST_MARKS
        if len(kept) > 3 * MOST_MARKS:
            sides = (scan.blobs[kept, 2:4] - scan.blobs[kept, :2]).max(1)
            kept = kept[np.argsort(-standing / sides)[: 3 * MOST_MARKS]]
        found = []
        for group in _joined([[*scan.blobs[index].tolist(), index] for index in kept], JOIN_MM / job.mm_per_pixel):
            parts = measures[[blob[-1] for blob in group]]
            faint, strong = (np.r_[parts[:, :3].sum(0), parts[:, 3:].max(0)] / job.norms.specks).max(1).tolist()
            if faint >= 1:
                found.append((strong, np.concatenate([flagged[blob[5] : blob[6]] for blob in group])))
        found = sorted(found, key=lambda entry: -entry[0])[:MOST_MARKS]
        if seam is not None:
            found.append((inf, flagged[seam]))
        return _describe(view, self._reference, found, origin, crowded) if found else []


def common_causes(marks: list[dict[str, Any]]) -> list[int]:
    """The screens that lie beside, or would explain, most of a frame's strong marks, when there are several."""
    strong = [mark for mark in marks if mark["strong"]]
    if len(strong) < SEVERAL_MARKS or np.ptp([mark["x_um"] for mark in strong]) < SAME_LINE_UM:
        return []
    votes = Counter(screen for mark in strong for screen in {*mark["screens"], *mark["near"]})
    return [screen for screen, count in votes.most_common(3) if count >= 0.6 * len(strong)]


def _describe(
    view: View, reference: Reference, found: list[tuple[float, np.ndarray]], origin: tuple[float, float], crowded: bool
) -> list[dict[str, Any]]:
    """`found` holds each mark's strength, infinite for a seam, and its pixels."""
    cores = [_core(pixels) for _, pixels in found]
    points = np.array(
        [[round(at) for at in view.to_exemplar(x, y)] for core in cores for x, y, _ in core.tolist()], np.intc
    )
    colours = _colours(view, np.concatenate(cores))
    # The middle of a large mark is all change; that of a small one is blurred into its surroundings.
    filled = np.repeat([min(len(pixels) / 8, 6) for _, pixels in found], [len(core) for core in cores])
    scores, redrawn, covers = (
        score(reference, points, colours, filled),
        _redrawn(reference, points),
        covers_at(reference.covers, points),
    )
    around = points[:, None] + np.round(_AROUND_MM / reference.job.mm_per_pixel).astype(np.intc)
    nearby = covers_at(reference.covers, around.reshape(-1, 2)).reshape(len(covers), len(points), -1)
    near = np.abs(nearby - covers[..., None]).max(2) > 0.25
    marks, start = [], 0
    for (strength, pixels), core in zip(found, cores, strict=True):
        own, start = slice(start, start + len(core)), start + len(core)
        if strength < inf and redrawn[own].mean() > 0.6:
            continue  # the reference itself is in doubt here
        mark = _measure(view, reference, pixels, origin) | _judge(Scores(*(part[own] for part in scores)), pixels)
        solid = mark["size_um"] > max(2000, 0.6 * max(mark["width_um"], mark["length_um"]))
        mark |= {
            "strong": strength >= 1,
            "colour": [total / len(core) for total in published_scores(reference, colours[own])],
            "under": np.flatnonzero(covers[:, own].mean(1) > 0.15).tolist(),
            "doubtful": bool(strength < inf and not solid and (crowded or redrawn[own].mean() > 0.25)),
        }
        # Slivers along edges are blends that no hypothesis fits, and an overprint may be darker than any.
        plain = solid and (mark["pale"] or float(np.median(scores.change[own])) > PLAIN_STAIN_ABOVE)
        mark["near"] = [] if plain or strength == inf else np.flatnonzero(near[:, own].mean(1) > 0.6).tolist()
        mark["solid"] = solid
        marks.append(mark | {"cause": "seam"} if strength == inf else mark)
    return marks


def _joined(blobs: list[list[Any]], gap: float) -> list[list[list[Any]]]:
    """Groups blobs whose boxes nearly touch: the print's edges cut one blot into pieces."""
    groups: list[list[list[Any]]] = []
    for blob in blobs:
        near = [
            group
            for group in groups
            if any(
                all(blob[k] - gap < other[k + 2] and other[k] - gap < blob[k + 2] for k in (0, 1)) for other in group
            )
        ]
        groups = [group for group in groups if group not in near] + [
            [blob, *(other for group in near for other in group)]
        ]
    return groups


def _core(pixels: np.ndarray) -> np.ndarray:
    """The strongest pixel of each stretch of the mark, so that a line is judged along all its length."""
    if len(pixels) <= CORE_PIXELS:
        return pixels[2 * pixels[:, 2] >= pixels[:, 2].max()]
    long_axis = int(np.ptp(pixels[:, 1]) > np.ptp(pixels[:, 0]))
    if np.ptp(pixels[:, long_axis]) < 2.5 * np.ptp(pixels[:, 1 - long_axis]) + 2:
        strongest = np.argsort(-pixels[:, 2])[: max(len(pixels) // 3, CORE_PIXELS // 2)]
        return pixels[strongest[:: -(-len(strongest) // CORE_PIXELS)]]
    stretches = np.array_split(pixels[np.argsort(pixels[:, long_axis])], CORE_PIXELS)
    return np.array([stretch[stretch[:, 2].argmax()] for stretch in stretches])


def _colours(view: View, pixels: np.ndarray) -> np.ndarray:
    points = np.array(
        [view.to_exemplar(min(x, view.columns - 1.1), min(y, view.rows - 1.1)) for x, y, _ in pixels.tolist()],
        np.float32,
    )
    return np.maximum(view.read(points + np.float32(0.02))[0], 1)


def _redrawn(reference: Reference, points: np.ndarray) -> np.ndarray:
    x, y = (points % reference.job.period).T
    changed = np.abs(reference.expected[y, x].astype(np.int16) - reference.taught[y, x]).max(1) > 10
    return changed | reference.is_unsure(points)


def _measure(view: View, reference: Reference, pixels: np.ndarray, origin: tuple[float, float]) -> dict[str, Any]:
    job = reference.job
    (left, top, _), (right, bottom, _) = pixels.min(0).tolist(), pixels.max(0).tolist()
    x, y = (left + right) / 2, (top + bottom) / 2
    column, row = view.to_exemplar(x, y)
    across_um, along_um = (1000 * size for size in job.pixel_mm)
    design = np.array(job.design_origin_mm) + np.multiply(job.design_sign, job.pixel_mm) * (
        (column, row) % np.array(job.period)
    )
    # A line that leans is no wider for it.
    width = (
        min(right - left + 1, 1.4 * len(pixels) / len(np.unique(pixels[:, 1])) + 1)
        if bottom - top > 2 * (right - left)
        else right - left + 1
    )
    mark = {
        "x_um": round((x + 0.5) * across_um),
        "y_um": round((y + 0.5) * along_um),
        "across_um": round((column - origin[0]) * across_um),
        "at_um": round((row + 0.5 - origin[1]) * along_um),
        "width_um": round(width * across_um),
        "length_um": round((bottom - top + 1) * along_um),
        "size_um": round(2 * sqrt(len(pixels) * across_um * along_um / pi)),
        "design_mm": np.round(design % job.design_mm, 1).tolist(),
    }
    return mark | {"picture": good_and_bad(view, job, x, y)}


def _judge(scores: Scores, pixels: np.ndarray) -> dict[str, Any]:
    """Each hypothesis's mean log likelihood, and what the mark is if no screen made it."""
    pale, over_cloth = bool(scores.change.mean() > 0), float(scores.over_cloth.mean())
    fits = (np.maximum(scores.extra, scores.lack) > FITS_ABOVE).mean(0) >= 0.75
    width, length = (np.ptp(pixels[:, :2], axis=0) + 1).tolist()
    if pale:
        thread = len(pixels) < THREAD_BELOW_FILL * width * width and 2 * width > length
        cause = "lint" if thread or over_cloth > LINT_ABOVE else "resist"
    else:
        # Through a hole the blanket shows, dark and with none of the print's colour; a stain tints the print.
        seen = np.median(scores.over_cloth, 0)
        cause = "hole" if seen.max() < HOLE_BELOW and np.ptp(seen) < HOLE_CHROMA else "stain"
    return {
        "extra": scores.extra.mean(0).tolist(),
        "lack": scores.lack.mean(0).tolist(),
        "bare": float(scores.bare.mean()),
        "depth": float(np.median(scores.depth)),
        "screens": np.flatnonzero(fits).tolist(),
        "pale": pale,
        "cause": cause,
    }
