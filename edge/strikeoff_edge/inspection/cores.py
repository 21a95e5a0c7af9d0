"""Picks the strongest pixels of each blot, and reads what the frame and the exemplar have at them."""

from itertools import accumulate, pairwise, starmap
from typing import NamedTuple

import numpy as np

from strikeoff_edge.inspection.blame import Scores, score
from strikeoff_edge.inspection.blots import Blot
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.view import View

CORE_PIXELS = 10
# With more than this share of a blot on redrawn print, the reference itself is only a guess there.
GUESSED_ABOVE = 0.6
_AROUND_MM = np.array([(r * x, r * y) for r in (0.6, 1.4, 2.4, 3.6) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])


class Core(NamedTuple):
    """A blot's strongest pixels, one to a row."""

    colours: np.ndarray
    covers: np.ndarray  # of each screen
    around: np.ndarray  # (pixels, screens, places): the same on rings about the pixel
    scores: Scores


def core_points(view: View, blot: Blot) -> np.ndarray:
    """The float32 exemplar points that its strongest pixels show."""
    right, bottom = view.columns - 1.1, view.rows - 1.1
    pixels = _strongest(blot.pixels).tolist()
    return np.array([view.to_exemplar(min(x, right) + 0.02, min(y, bottom) + 0.02) for x, y, _ in pixels], np.float32)


def redrawn_share(view: View, reference: Reference, blot: Blot, points: np.ndarray, solid: bool) -> float:
    """How much of the blot, whose core is at these `points`, lies where the reference has changed since teaching."""
    share = np.count_nonzero(reference.redrawn(np.rint(points).astype(np.intc))) / len(points)
    if share <= GUESSED_ABOVE or not solid:
        return share
    # The strongest pixels of a solid blot gather where the print is palest, which may be a moved screen's gap.
    return np.count_nonzero(reference.redrawn(all_points(view, blot))) / len(blot.pixels)


def all_points(view: View, blot: Blot) -> np.ndarray:
    """The whole exemplar points of all its pixels."""
    left, top = blot.box[:2]
    x, y = view.to_exemplar(left, top)
    return blot.pixels[:, :2] + np.array([round(x - left), round(y - top)], np.intc)


def read_cores(view: View, reference: Reference, blots: list[Blot], places: list[np.ndarray]) -> list[Core]:
    """`places` has each blot's `core_points`. All are read in one go, which costs little more than one."""
    if not blots:
        return []
    counts, exact = [len(each) for each in places], np.concatenate(places)
    points, colours = np.rint(exact).astype(np.intc), np.maximum(view.read(exact)[0], 1)
    # The middle of a large mark is all change; that of a small one is blurred into its surroundings.
    scores = score(reference, points, colours, np.repeat([min(blot.area / 8, 6) for blot in blots], counts))
    rings = points[:, None] + np.rint(_AROUND_MM / reference.job.mm_per_pixel).astype(np.intc)
    around = covers_at(reference.covers, rings.reshape(-1, 2)).reshape(-1, *rings.shape[:2]).swapaxes(0, 1)
    covers = covers_at(reference.covers, points).T
    return [
        Core(colours[own], covers[own], around[own], Scores(*(part[own] for part in scores)))
        for own in starmap(slice, pairwise(accumulate(counts, initial=0)))
    ]


def _strongest(pixels: np.ndarray) -> np.ndarray:
    """Of a line, the strongest of each stretch, so that it is judged along all its length."""
    if len(pixels) <= CORE_PIXELS:
        return pixels[2 * pixels[:, 2] >= pixels[:, 2].max()]
    sides = np.ptp(pixels[:, :2], axis=0)
    if sides.max() < 2.5 * sides.min() + 2:
        strongest = np.argsort(-pixels[:, 2])[: max(len(pixels) // 3, CORE_PIXELS // 2)]
        return pixels[strongest[:: -(-len(strongest) // CORE_PIXELS)]]
    ordered = pixels[np.argsort(pixels[:, sides.argmax()])]
    stretches = ordered[: len(pixels) // CORE_PIXELS * CORE_PIXELS].reshape(CORE_PIXELS, -1, 3)
    return stretches[np.arange(CORE_PIXELS), stretches[..., 2].argmax(1)]
