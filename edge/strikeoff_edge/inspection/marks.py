"""Describes blots as evidence for the diagnosis: where each is, its shape, and which screens could have made it."""

from collections import Counter
from collections.abc import Callable
from math import hypot, inf, pi, sqrt
from typing import Any

import numpy as np

from strikeoff_edge.inspection.blame import FITS_ABOVE, Scores, published_scores, score
from strikeoff_edge.inspection.blots import Blot
from strikeoff_edge.inspection.examine import covers_at
from strikeoff_edge.inspection.pictures import evened_crop, exemplar_crop, good_and_bad
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.slide import slide_explains
from strikeoff_kernels.view import View

Mark = dict[str, Any]

SEVERAL_MARKS, SAME_LINE_UM = 3, 8000
MANY_MARKS, MOST_SYMPTOMS = 5, 4
CORE_PIXELS = 10
# Within the register tolerance, gear play opens a pale line between two dark colours, or doubles an edge.
HAIRLINE_MM, HAIRLINE_PIXELS, HAIRLINE_FROM_MM = 0.5, 1.6, 4.0
SOLID_FROM_MM = 1.9
SLIDE_MM, AROUND_SLIDE_MM, LARGEST_PUCKER_MM = 1.0, 3.0, 30.0
THREAD_BELOW_FILL, CLEAR_BELOW_COVER = 0.22, 0.6
# In log levels: against bare cloth for a hole and lint, against the exemplar for the others.
HOLE_BELOW, HOLE_CHROMA, LINT_ABOVE = -0.95, 0.2, 0.09
PLAIN_STAIN_ABOVE, MILD_BELOW = -0.55, 0.28
_AROUND_MM = np.array([(r * x, r * y) for r in (0.6, 1.4, 2.4, 3.6) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


def describe_marks(
    view: View,
    reference: Reference,
    blots: list[Blot],
    origin: tuple[float, float],
    awaited: Callable[[Mark], bool],
    changing: bool,
) -> list[Mark]:
    """`origin` is the exemplar point from which `across_um` and `at_um` count.

    Most faint marks are never seen again, so one gets no more than its place unless the diagnosis has `awaited` it.
    While a screen is `changing`, a few of a crowd of ragged marks are enough to show which screen it is.
    """
    if not blots:
        return []
    marks = [_place(view, reference, blot, origin) for blot in blots]
    many = [sum(blot.pale == pale and blot.strength >= 1 for blot in blots) >= MANY_MARKS for pale in (False, True)]
    scored, symptoms = [], 0
    for blot, mark in [
        (blot, mark) for blot, mark in zip(blots, marks, strict=True) if mark["strong"] or awaited(mark)
    ]:
        mark["solid"] = _is_solid(blot, reference.job.mm_per_pixel)
        symptom = changing and not mark["solid"] and blot.strength < inf and (blot.crowded or many[blot.pale])
        symptoms += symptom
        cursory = mark["solid"] or (symptom and blot.crowded)
        if (symptom and symptoms > MOST_SYMPTOMS) or (not cursory and _is_pucker(view, reference, blot)):
            marks.remove(mark)
        else:
            scored.append((blot, mark))
    if not scored:
        return marks
    cores = [_core(blot.pixels) for blot, _ in scored]
    inside = np.minimum(np.concatenate(cores)[:, :2], (view.columns - 1.1, view.rows - 1.1)) + 0.02
    exact = np.array([view.to_exemplar(x, y) for x, y in inside.tolist()], np.float32)
    points, colours = np.round(exact).astype(np.intc), np.maximum(view.read(exact)[0], 1)
    # The middle of a large mark is all change; that of a small one is blurred into its surroundings.
    filled = np.repeat([min(blot.area / 8, 6) for blot, _ in scored], [len(core) for core in cores])
    scores, covers, redrawn = (
        score(reference, points, colours, filled),
        covers_at(reference.covers, points),
        _redrawn(reference, points),
    )
    around = points[:, None] + np.round(_AROUND_MM / reference.job.mm_per_pixel).astype(np.intc)
    nearby = covers_at(reference.covers, around.reshape(-1, 2)).reshape(len(covers), len(points), -1)
    clear = np.ptp(np.dstack([covers, nearby[..., :8]]), axis=2).max(0) < CLEAR_BELOW_COVER  # of the nearest ring
    near_edge, end = np.abs(nearby - covers[..., None]).max(2) > 0.25, 0
    for (blot, mark), core in zip(scored, cores, strict=True):
        own, end, seam = slice(end, end + len(core)), end + len(core), blot.strength == inf
        # The strongest pixels of a solid blot gather where the print is palest, which may be a moved screen's gap.
        in_doubt = redrawn[own].mean()
        if in_doubt > 0.6 and mark["solid"]:
            in_doubt = _redrawn(reference, _on_exemplar(view, blot)).mean()
        if in_doubt > 0.6 and not seam:
            marks.remove(mark)  # the reference itself is only a guess here
            continue
        own_scores = Scores(*(part[own] for part in scores))
        mark |= _judge(own_scores) | _look(view, reference, mark)
        mark["cause"] = "seam" if seam else _cloth_cause(own_scores, blot)
        mark["colour"] = [total / len(core) for total in published_scores(reference, colours[own])]
        mark["under"] = np.flatnonzero(covers[:, own].mean(1) > (0.6 if seam else 0.15)).tolist()
        mark["doubtful"] = bool(not (seam or mark["solid"]) and (blot.crowded or in_doubt > 0.25))
        # Slivers along edges are blends that no hypothesis fits, and an overprint may be darker than any.
        # Among many of its kind, a solid one is only their largest.
        lone = mark["solid"] and not many[blot.pale]
        plain = lone and (blot.pale or own_scores.change.mean() > PLAIN_STAIN_ABOVE)
        if seam:  # only the edge of a stripe across the web runs along a whole band
            plain = reference.job.shows_wander
        mark["clear"] = bool(clear[own].any())
        mark["hairline"] = not mark["clear"] and _is_hairline(blot, reference.job.mm_per_pixel)
        mark["beside"] = np.flatnonzero(near_edge[:, own].mean(1) > 0.6).tolist()
        mark["near"] = [] if plain else mark["beside"]
    return marks


def common_causes(marks: list[Mark]) -> list[int]:
    """The screens that lie beside, or would explain, most of a frame's strong marks, when there are several."""
    strong = [mark for mark in marks if mark["strong"]]
    if len(strong) < SEVERAL_MARKS or np.ptp([mark["x_um"] for mark in strong]) < SAME_LINE_UM:
        return []
    votes = Counter(screen for mark in strong for screen in {*mark["screens"], *mark["near"]})
    return [screen for screen, count in votes.most_common(3) if count >= 0.6 * len(strong)]


def _place(view: View, reference: Reference, blot: Blot, origin: tuple[float, float]) -> Mark:
    (left, top, right, bottom), (width, length) = blot.box, blot.sides
    x, y = (left + right - 1) / 2, (top + bottom - 1) / 2
    column, row = view.to_exemplar(x, y)
    across_um, along_um = 1000 * reference.job.pixel_mm[0], 1000 * reference.job.pixel_mm[1]
    if length > 2 * width:  # a line that leans is no wider for it
        width = min(width, round(1.4 * blot.area / np.count_nonzero(np.bincount(blot.pixels[:, 1]))) + 1)
    return {
        "x_um": round((x + 0.5) * across_um),
        "y_um": round((y + 0.5) * along_um),
        "across_um": round((column - origin[0]) * across_um),
        "at_um": round((row + 0.5 - origin[1]) * along_um),
        "width_um": round(width * across_um),
        "length_um": round(length * along_um),
        "size_um": round(2 * sqrt(blot.area * across_um * along_um / pi)),
        "strong": blot.strength >= 1,
        "pale": blot.pale,
    }


def _look(view: View, reference: Reference, mark: Mark) -> Mark:
    """Its picture, and its place on the separations."""
    job = reference.job
    x, y = mark["x_um"] / (1000 * job.pixel_mm[0]), mark["y_um"] / (1000 * job.pixel_mm[1])
    on_exemplar_mm = np.mod(view.to_exemplar(x, y), job.period) * job.pixel_mm
    design_mm = (job.design_origin_mm + on_exemplar_mm * job.design_sign) % job.design_mm
    return {"design_mm": np.round(design_mm, 1).tolist(), "picture": good_and_bad(view, job, x, y)}


def _core(pixels: np.ndarray) -> np.ndarray:
    """The strongest pixels; of a line, the strongest of each stretch, so that it is judged along all its length."""
    if len(pixels) <= CORE_PIXELS:
        return pixels[2 * pixels[:, 2] >= pixels[:, 2].max()]
    sides = np.ptp(pixels[:, :2], axis=0)
    if sides.max() < 2.5 * sides.min() + 2:
        strongest = np.argsort(-pixels[:, 2])[: max(len(pixels) // 3, CORE_PIXELS // 2)]
        return pixels[strongest[:: -(-len(strongest) // CORE_PIXELS)]]
    ordered = pixels[np.argsort(pixels[:, sides.argmax()])]
    stretches = ordered[: len(pixels) // CORE_PIXELS * CORE_PIXELS].reshape(CORE_PIXELS, -1, 3)
    return stretches[np.arange(CORE_PIXELS), stretches[..., 2].argmax(1)]


def _is_solid(blot: Blot, pixel_mm: float) -> bool:
    """Whether it is a blot of some thickness that fills its outline, and no sliver or ring."""
    if min(blot.sides) * pixel_mm < 0.7 * SOLID_FROM_MM or blot.area < 0.15 * max(blot.sides) ** 2:
        return False
    centred = blot.pixels[:, :2] - blot.pixels[:, :2].mean(0)
    thickness, length = 4 * np.sqrt(np.abs(np.linalg.eigvalsh(centred.T @ centred / len(centred))))
    return bool(
        thickness * pixel_mm > SOLID_FROM_MM and thickness > 0.5 * length and blot.area > 0.45 * thickness * length
    )


def _is_hairline(blot: Blot, pixel_mm: float) -> bool:
    length = hypot(*blot.sides)
    return length * pixel_mm > HAIRLINE_FROM_MM and blot.area < length * max(HAIRLINE_MM / pixel_mm, HAIRLINE_PIXELS)


def _is_pucker(view: View, reference: Reference, blot: Blot) -> bool:
    pixel_mm, (left, top, right, bottom) = reference.job.mm_per_pixel, blot.box
    if max(blot.sides) * pixel_mm > LARGEST_PUCKER_MM:
        return False
    around = round(AROUND_SLIDE_MM / pixel_mm)
    box = (
        max(left - around, 0),
        max(top - around, 0),
        min(right + around, view.columns),
        min(bottom + around, view.rows),
    )
    wanted = exemplar_crop(view, reference.expected, box, round(SLIDE_MM / pixel_mm))
    return slide_explains(evened_crop(view, box), wanted, blot.pixels[:, 0] - box[0], blot.pixels[:, 1] - box[1])


def _on_exemplar(view: View, blot: Blot) -> np.ndarray:
    corner = blot.box[:2]
    return blot.pixels[:, :2] + np.round(np.subtract(view.to_exemplar(*corner), corner)).astype(np.intc)


def _redrawn(reference: Reference, points: np.ndarray) -> np.ndarray:
    x, y = (points % reference.job.period).T
    changed = np.abs(reference.expected[y, x].astype(np.int16) - reference.taught[y, x]).max(1) > 10
    return changed | reference.is_unsure(points)


def _judge(scores: Scores) -> Mark:
    """Each hypothesis's mean log likelihood, and the screens that would explain most of the mark."""
    return {
        "extra": scores.extra.mean(0).tolist(),
        "lack": scores.lack.mean(0).tolist(),
        "bare": float(scores.bare.mean()),
        "depth": float(scores.depth.mean()),
        "screens": np.flatnonzero((np.maximum(scores.extra, scores.lack) > FITS_ABOVE).mean(0) >= 0.75).tolist(),
        "mild": bool(np.abs(scores.change).max(1).mean() < MILD_BELOW),
    }


def _cloth_cause(scores: Scores, blot: Blot) -> str:
    """What the mark is if no screen made it."""
    seen = scores.over_cloth.mean(0)
    if not blot.pale:
        # Through a hole the blanket shows, dark and with none of the print's colour; a stain tints the print.
        return "hole" if seen.max() < HOLE_BELOW and np.ptp(seen) < HOLE_CHROMA else "stain"
    width, length = blot.sides
    thread = blot.area < THREAD_BELOW_FILL * width * width and 2 * width > length
    return "lint" if thread or seen.mean() > LINT_ABOVE else "resist"
