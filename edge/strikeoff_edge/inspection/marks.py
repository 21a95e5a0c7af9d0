"""Describes blots as evidence for the diagnosis: where each is, its shape, and which screens could have made it."""

from collections import Counter
from collections.abc import Callable
from math import inf, pi, sqrt
from typing import Any

import numpy as np

from strikeoff_edge.inspection.blame import FITS_ABOVE, Scores, published_scores
from strikeoff_edge.inspection.blots import Blot
from strikeoff_edge.inspection.cores import GUESSED_ABOVE, Core, all_points, core_points, read_cores, redrawn_share
from strikeoff_edge.inspection.pictures import good_and_bad
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.shapes import is_hairline, is_pucker, is_solid
from strikeoff_kernels.view import View

Mark = dict[str, Any]

SEVERAL_MARKS, SAME_LINE_UM = 3, 8000
MANY_MARKS, MOST_SYMPTOMS = 5, 4
WELL_BEFORE_MM = 30
THREAD_BELOW_FILL, CLEAR_BELOW_COVER = 0.22, 0.6
# In log levels: against bare cloth for a hole and lint, against the exemplar for the others.
HOLE_BELOW, HOLE_CHROMA, LINT_ABOVE = -0.95, 0.2, 0.09
PLAIN_STAIN_ABOVE, MILD_BELOW = -0.55, 0.28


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
    A blot on redrawn print is no mark, and the reference is told to stop flagging it.
    """
    if not blots:
        return []
    counts = [sum(blot.pale == pale and blot.strength >= 1 for blot in blots) for pale in (False, True)]
    many = [count >= MANY_MARKS for count in counts]
    # Dark and pale marks together are what print leaves that lies otherwise than it was registered.
    askew = changing and min(counts) >= 2 and sum(counts) >= MANY_MARKS
    marks, chosen, places, symptoms = [], [], [], 0
    for blot in blots:
        mark = _place(view, reference, blot, origin)
        if not (mark["strong"] or awaited(mark)):
            marks.append(mark)
            continue
        mark["solid"] = is_solid(blot, reference.job.mm_per_pixel)
        symptom = changing and not mark["solid"] and blot.strength < inf and (blot.crowded or many[blot.pale])
        symptoms += symptom
        if symptom and symptoms > MOST_SYMPTOMS:
            continue
        in_doubt = redrawn_share(view, reference, blot, points := core_points(view, blot), mark["solid"])
        if in_doubt > GUESSED_ABOVE and blot.strength < inf:
            if not changing:  # or it would be weighed and passed over again in every repeat
                reference.stop_flagging(all_points(view, blot))
            continue
        if mark["solid"] or (symptom and blot.crowded) or not is_pucker(view, reference, blot):
            chosen.append((blot, mark, in_doubt))
            places.append(points)
    cores = read_cores(view, reference, [blot for blot, _, _ in chosen], places)
    for (blot, mark, in_doubt), core in zip(chosen, cores, strict=True):
        before_them = mark["solid"] and _comes_first(blot, blots, reference.job.mm_per_pixel)
        ragged = not mark["solid"] and (blot.crowded or in_doubt > 0.25)
        mark["doubtful"] = bool(blot.strength < inf and (ragged or (askew and not before_them)))
        surroundings = _surroundings(reference, blot, core, before_them or (mark["solid"] and not many[blot.pale]))
        marks.append(mark | _judge(reference, blot, core) | surroundings | _look(view, reference, mark))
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


def _comes_first(blot: Blot, blots: list[Blot], pixel_mm: float) -> bool:
    """Whether it lies on cloth from well before the frame's other marks, where the print was still sound."""
    return all(
        other is blot or (other.box[1] - blot.box[3]) * pixel_mm > WELL_BEFORE_MM
        for other in blots
        if other.strength >= 1
    )


def _judge(reference: Reference, blot: Blot, core: Core) -> Mark:
    """Each hypothesis's mean log likelihood, and the screens that would explain most of the mark."""
    scores = core.scores
    return {
        "extra": scores.extra.mean(0).tolist(),
        "lack": scores.lack.mean(0).tolist(),
        "bare": float(scores.bare.mean()),
        "depth": float(scores.depth.mean()),
        "colour": [total / len(core.colours) for total in published_scores(reference, core.colours)],
        "screens": np.flatnonzero((np.maximum(scores.extra, scores.lack) > FITS_ABOVE).mean(0) >= 0.75).tolist(),
        "mild": bool(np.abs(scores.change).max(1).mean() < MILD_BELOW),
        "cause": "seam" if blot.strength == inf else _cloth_cause(scores, blot),
    }


def _surroundings(reference: Reference, blot: Blot, core: Core, lone: bool) -> Mark:
    """Where it lies in the design. A `lone` blot is solid, and not merely the largest of many."""
    seam, covers = blot.strength == inf, core.covers[..., None]
    clear = bool(np.ptp(np.dstack([covers, core.around[..., :8]]), axis=2).max(1).min() < CLEAR_BELOW_COVER)
    beside = np.flatnonzero((np.abs(core.around - covers).max(2) > 0.25).mean(0) > 0.6).tolist()
    if seam:  # only the edge of a stripe across the web runs along a whole band
        plain = reference.job.shows_wander
    else:  # slivers along edges are blends that no hypothesis fits, and an overprint may be darker than any
        plain = lone and (blot.pale or core.scores.change.mean() > PLAIN_STAIN_ABOVE)
    return {
        "under": np.flatnonzero(core.covers.mean(0) > (0.6 if seam else 0.15)).tolist(),
        "clear": clear,  # some pixel has no edge within the nearest ring
        "hairline": not clear and is_hairline(blot, reference.job.mm_per_pixel),
        "beside": beside,
        "near": [] if plain else beside,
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
