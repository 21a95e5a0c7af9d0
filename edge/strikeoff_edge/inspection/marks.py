"""Describes the blobs that lie outside the envelope, as evidence for the diagnosis."""

from math import pi, sqrt
from typing import Any

import numpy as np

from strikeoff_edge.inspection.blame import FITS_ABOVE, Scores, published_scores, score
from strikeoff_edge.inspection.pictures import good_and_bad
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.seams import seam_pixels
from strikeoff_kernels.scan import Scan
from strikeoff_kernels.view import View

MOST_MARKS = 12
CORE_PIXELS = 12
STRONG_MASSES = 3
JOIN_MM = 1.7
HOLE_BELOW, LINT_ABOVE = -0.75, 0.07


def describe_marks(view: View, reference: Reference, scan: Scan, origin: tuple[float, float]) -> list[dict[str, Any]]:
    """`origin` is the exemplar point from which `across_um` and `at_um` count. In a storm, only the thickest are kept."""
    if not len(scan.blobs):
        return []
    job, blobs = reference.job, scan.blobs
    flagged = scan.pixels[: blobs[-1, 6]]
    seam = seam_pixels(view, flagged, job.mm_per_pixel)
    if seam is not None:
        blobs = blobs[~seam[blobs[:, 5]]]
    crowded = scan.overflow or len(blobs) > 3 * MOST_MARKS
    if len(blobs) > 3 * MOST_MARKS:
        blobs = blobs[np.argsort(-blobs[:, 4] / (blobs[:, 2:4] - blobs[:, :2]).max(1))[: 3 * MOST_MARKS]]
    groups = [
        np.concatenate([flagged[blob[5] : blob[6]] for blob in group])
        for group in _joined(blobs, JOIN_MM / job.mm_per_pixel)
    ]
    groups = sorted(groups, key=lambda pixels: -int(pixels[:, 2].sum()))[:MOST_MARKS]
    if seam is not None:
        groups.append(flagged[seam])
    cores = [_core(pixels) for pixels in groups]
    points = np.array(
        [[round(at) for at in view.to_exemplar(x, y)] for core in cores for x, y, _ in core.tolist()], np.intc
    )
    colours = _colours(view, np.concatenate(cores))
    # The middle of a large mark is all change; that of a small one is blurred into its surroundings.
    filled = np.repeat([min(len(pixels) / 8, 6) for pixels in groups], [len(core) for core in cores])
    scores = score(reference, points, colours, filled)
    redrawn = _redrawn(reference, points)

    marks, start = [], 0
    for pixels, core in zip(groups, cores, strict=True):
        own, start = slice(start, start + len(core)), start + len(core)
        mark = _measure(view, reference, pixels, origin) | _judge(Scores(*(part[own] for part in scores)))
        mark["colour"] = [total / len(core) for total in published_scores(reference, colours[own])]
        solid = mark["size_um"] > max(2000, 0.55 * max(mark["width_um"], mark["length_um"]))
        is_seam = seam is not None and pixels is groups[-1]
        mark["doubtful"] = not (solid or is_seam) and (crowded or bool(redrawn[own].mean() > 0.25))
        if is_seam:
            mark["cause"] = "seam"
        elif redrawn[own].mean() > 0.5 and (mark["screens"] or not solid):
            continue  # the reference itself is in doubt here
        marks.append(mark)
    return marks


def _joined(blobs: np.ndarray, gap: float) -> list[list[list[int]]]:
    """Groups blobs whose boxes nearly touch: the print's edges cut one blot into pieces."""
    groups: list[list[list[int]]] = []
    for blob in blobs.tolist():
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
    return np.abs(reference.expected[y, x].astype(np.int16) - reference.taught[y, x]).max(1) > 10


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
        "strong": bool(pixels[:, 2].sum() >= STRONG_MASSES * job.norms.least_mass),
    }
    return mark | {"picture": good_and_bad(view, job, x, y)}


def _judge(scores: Scores) -> dict[str, Any]:
    """Each hypothesis's mean log likelihood, and what the mark is if no screen made it."""
    pale, over_cloth = bool(scores.change.mean() > 0), float(np.median(scores.over_cloth))
    fits = (np.maximum(scores.extra, scores.lack) > FITS_ABOVE).mean(0) >= 0.75
    if pale:
        cause = "lint" if over_cloth > LINT_ABOVE and scores.bare.mean() < -1.5 else "resist"
    else:
        cause = "hole" if np.median(scores.change) < HOLE_BELOW else "stain"
    return {
        "extra": scores.extra.mean(0).tolist(),
        "lack": scores.lack.mean(0).tolist(),
        "bare": float(scores.bare.mean()),
        "depth": float(np.median(scores.depth)),
        "screens": np.flatnonzero(fits).tolist(),
        "pale": pale,
        "cause": cause,
    }
