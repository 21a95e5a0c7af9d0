"""Asks of one screen whether it has moved, been dragged or stopped printing, by the likelihood of each."""

from functools import cache
from typing import NamedTuple

import numpy as np

from strikeoff_edge.inspection.locate import vertex
from strikeoff_edge.inspection.neighbours import CROSS
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.job import Job
from strikeoff_kernels.render import KEPT, mix_variants
from strikeoff_kernels.stencil import LEVELS, covers_at, try_shifts, try_trails
from strikeoff_kernels.surprise import surprise
from strikeoff_kernels.view import View

NEAR_MM, FAR_MM = 4.8, 12.0
COARSE_STEP_MM = 0.8
TRAILS_MM = (1.2, 1.8, 2.5, 3.2, 4, 5, 6, 7.5, 9, 12)
# Where the cloth is read, on both sides of the screen's edges.
ASIDE_MM = (0.4, 0.8, 1.3, 2, 3, 4.4, 7, 10)
MOST_EDGES = 110
TRAIL_STRENGTHS = (0.9, 0.55, 0.33)
LEAST_GAIN = 15
# Costs as shares of what the screen's paste could change. Below each: it is in place, is found, and cannot be far.
IN_PLACE_SHARE, FOUND_SHARE, NEARBY_SHARE = 0.05, 0.08, 0.14
# The share of the present cost that another stencil may leave. A faint smear, or its end, leaves more.
SURE_SHARE, HINT_SHARE = 0.72, 0.88
_COVERS = np.linspace(0, 1, LEVELS, dtype=np.float32)


class Verdict(NamedTuple):
    stencil: Stencil
    gain: float  # in log likelihood, over the stencil that the reference has now
    shown: tuple[np.ndarray, np.ndarray] | None = None  # for a move: points that show it, and the colours there
    sure: bool = True  # otherwise it counts only if the next frames say the same


def points_in_view(view: View, sites: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """About `most` of the places (x, y) where the view shows these sites, and the site at each."""
    visits = np.empty((4096, 3), np.intc)
    count = view.visit(np.ascontiguousarray(sites[:, :2]), 2, visits)
    visits = visits[: count : max(round(count / most), 1)]
    return visits[:, 1:], sites[visits[:, 0]]


def across_edges(view: View, probe_sites: np.ndarray, most: int, steps: np.ndarray) -> np.ndarray:
    """Points at these `steps` along the profiles of about `most` probes in view."""
    centres, sites = points_in_view(view, probe_sites, most)
    return (centres[:, None] + steps[:, None] * np.eye(2, dtype=np.intc)[sites[:, 3]][:, None]).reshape(-1, 2)


def edge_points(view: View, job: Job, screen: int) -> tuple[np.ndarray, np.ndarray]:
    """Points of one repeat on both sides of the screen's taught edges, and the frame's colours at them."""
    aside = np.round(np.array(ASIDE_MM) / job.mm_per_pixel).astype(np.intc)
    points = across_edges(view, job.sites.probes[job.sites.probes[:, 2] == screen], MOST_EDGES, np.r_[-aside, 0, aside])
    colours, _, seen = view.read(points.astype(np.float32))
    return np.ascontiguousarray(points[seen] % job.period, np.intc), colours[seen]


def examine(view: View, reference: Reference, screen: int) -> Verdict | None:
    """A stencil that explains the frame much better than the present one, if there is such a thing."""
    job, now = reference.job, reference.stencils[screen]
    points, colours = edge_points(view, job, screen)
    if len(points) < 60:
        return None
    costs = _cover_costs(reference, screen, points, colours)
    floor, span = float((costs.min(1) - costs[:, 0]).sum()), float(np.abs(costs[:, -1] - costs[:, 0]).sum())
    present = float(try_shifts(reference.covers[screen], points, costs, np.zeros((1, 2)))[0]) - floor
    if present < LEAST_GAIN:
        return None

    cover = job.covers[screen]
    options = [(-floor, Stencil(missing=True))]
    for reach_mm in (NEAR_MM, FAR_MM) if present > IN_PLACE_SHARE * span or now.trail else ():
        cost, offset = best_shift(cover, points, costs, reach_mm, job.mm_per_pixel)
        options.append((cost - floor, Stencil(offset)))
        if cost - floor < FOUND_SHARE * span or present < NEARBY_SHARE * span:
            break
    lengths = np.round(np.array(TRAILS_MM) / job.mm_per_pixel)
    trails = try_trails(cover, points - np.round(now.offset).astype(np.intc), costs, lengths, TRAIL_STRENGTHS)
    strength, length = divmod(int(trails.argmin()), len(lengths))
    options.append((float(trails.min()) - floor, Stencil(now.offset, int(lengths[length]), TRAIL_STRENGTHS[strength])))
    # A smear has more freedom to fit a blurred edge than a clean print has, so it must win clearly.
    cost, stencil = min(options, key=lambda option: option[0] * (1.15 if option[1].trail else 1))
    if present - cost < LEAST_GAIN or cost > 0.22 * span:
        return None
    if cost > SURE_SHARE * present:
        faint_smear = bool(stencil.trail) != bool(now.trail) and not stencil.missing and cost < HINT_SHARE * present
        return Verdict(stencil, present - cost, sure=False) if faint_smear else None
    if stencil.missing or stencil.trail:
        return Verdict(stencil, present - cost)
    since = slice(_move_begins(reference.covers[screen], cover, stencil, points, costs), None)
    if since.start:
        stencil = Stencil(_settle_shift(cover, points[since], costs[since], np.round(stencil.offset).astype(int))[1])
    return Verdict(stencil, present - cost, (points[since], colours[since]))


def _move_begins(drawn: np.ndarray, cover: np.ndarray, stencil: Stencil, points: np.ndarray, costs: np.ndarray) -> int:
    """The frame may show the screen in its old place first. Points run down the web, and this is where that ends."""
    shifted = points - np.round(stencil.offset).astype(np.intc)
    before, after = (
        np.take_along_axis(costs, np.rint(covers_at(each[None], at).T * (LEVELS - 1)).astype(np.intp), 1)
        for each, at in ((drawn, points), (cover, shifted))
    )
    first = int(np.cumsum(after - before)[: -len(points) // 3].argmax())
    return first if first > len(points) // 20 else 0


def _cover_costs(reference: Reference, screen: int, points: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """How unlikely each point's colour is for each cover of this screen, given what the others print there."""
    variants = np.full((LEVELS, len(reference.covers)), KEPT, np.float32)
    variants[:, screen] = _COVERS
    light = mix_variants(reference.job.model, covers_at(reference.covers, points), variants)
    return surprise(light, colours, 2 * (reference.weave + 0.03), 0.08).T


def best_shift(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, reach_mm: float, pixel_mm: float
) -> tuple[float, tuple[float, float]]:
    step = max(round(COARSE_STEP_MM / pixel_mm), 1)
    some = points[::2].copy(), costs[::2]
    shift = _best_of(cover, *some, _square(round(reach_mm / pixel_mm / step)) * step, pixel_mm)
    return _settle_shift(cover, points, costs, _best_of(cover, points, costs, shift + _square(step), pixel_mm))


@cache
def _square(reach: int) -> np.ndarray:
    return np.indices((2 * reach + 1,) * 2, np.intc)[::-1].reshape(2, -1).T - reach


def _best_of(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shifts: np.ndarray, pixel_mm: float
) -> np.ndarray:
    """Stripes match as well when slid along themselves or by a whole stripe: the shortest move wins."""
    totals = try_shifts(cover, points, costs, shifts)
    return shifts[(totals + np.hypot(*shifts.T) * pixel_mm * (0.004 * np.ptp(totals) + 1e-3)).argmin()]


def _settle_shift(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shift: np.ndarray
) -> tuple[float, tuple[float, float]]:
    """The cost at this whole shift, and the offset to a fraction of a pixel."""
    centre, right, left, down, up = try_shifts(cover, points, costs, shift + CROSS).tolist()
    offset = (float(shift[0]) + vertex(left, centre, right), float(shift[1]) + vertex(up, centre, down))
    return centre, (0.0, 0.0) if np.hypot(*offset) < 0.5 else offset
