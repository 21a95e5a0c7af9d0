"""In set-up, a screen may begin to print only after teaching. This finds it, and learns its colour."""

from dataclasses import replace

import numpy as np

from strikeoff_edge.colour import to_hex, to_srgb
from strikeoff_edge.inspection.examine import FAR_MM, best_shift, edge_points, points_in_view
from strikeoff_edge.inspection.levels import distance_squared, raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.job import Job
from strikeoff_kernels.render import SCATTER, mix
from strikeoff_kernels.stencil import LEVELS, covers_at
from strikeoff_kernels.surprise import GAMMA
from strikeoff_kernels.view import View

# The shapes must explain this share of what they could, and be changed in this share of their area.
LEAST_EXPLAINED, LEAST_CHANGED = 0.5, 0.7
LEAST_POINTS = 12


def find_newcomer(view: View, reference: Reference, screen: int) -> tuple[Job, tuple[float, float]] | None:
    """The job with this screen's colour, and the screen's offset, if its shapes now show in the frame."""
    job = reference.job
    points, colours = edge_points(view, job, screen)
    if len(points) < 5 * LEAST_POINTS:
        return None
    changed = _changed(reference, _change(reference, points, colours))
    costs = np.outer(np.where(changed, -1, 1), np.linspace(0, 1, LEVELS)).astype(np.float32)
    cost, offset = best_shift(job.covers[screen], points, costs, FAR_MM, job.mm_per_pixel)
    if -cost < max(LEAST_EXPLAINED * changed.sum(), LEAST_POINTS):
        return None
    inside = points_in_view(view, job.sites.samples[job.sites.samples[:, 2] == screen], 200)[0]
    cover, inside = covers_at(job.covers[screen : screen + 1], inside)[0], inside + np.round(offset).astype(np.intc)
    colours, _, seen = view.read(inside.astype(np.float32))
    change = _change(reference, inside[seen], colours[seen])
    if seen.sum() < LEAST_POINTS or _changed(reference, change).mean() < LEAST_CHANGED:
        return None
    dyes = job.model.dyes.copy()
    dyes[screen] = np.median(1 + np.expm1(change * GAMMA / SCATTER) / cover[seen, None], 0).clip(0.2, 1)
    model = job.model._replace(dyes=dyes)
    swatches = tuple(map(to_hex, to_srgb(mix(model, np.eye(len(dyes))))))
    return replace(job, model=model, swatches=swatches), offset


def _change(reference: Reference, points: np.ndarray, colours: np.ndarray) -> np.ndarray:
    x, y = (points % reference.job.period).T
    return np.log(colours / raised(reference.expected[y, x]))


def _changed(reference: Reference, change: np.ndarray) -> np.ndarray:
    return (distance_squared(change, reference.weave + 0.02, 0.03) > 9) & (change.mean(1) < 0)
