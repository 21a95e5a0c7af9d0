"""Runs the frames past a draft job, with the inspector's own registration, and keeps where each one lay."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.inspection.follow import Follower
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.job import Job
from strikeoff_edge.mount import node_weights
from strikeoff_kernels.view import View

BLURRED_SHARE, LEAST_WATCHED_SHARE = 0.8, 0.1


@dataclass(frozen=True)
class Sighting:
    view: View  # with a field and gain of its own
    top: float  # its distance along the web, in exemplar pixels
    sharpness: float
    tally: np.ndarray
    readings: np.ndarray

    def pixels(self, count: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Watched frame pixels at random: their places (x, y), the exemplar points that they show, and their gain."""
        view, random = self.view, np.random.default_rng(seed)
        places = np.column_stack(
            [random.choice(np.flatnonzero(view.watched), count), random.integers(view.rows, size=count)]
        )
        weights = node_weights(places, view.field.shape, (view.rows, view.columns)).astype(np.float32)
        points = np.round(places + weights @ view.field.reshape(-1, 2)).astype(int)
        return places, points, weights @ view.gain.reshape(-1, 3)


@dataclass(frozen=True)
class Survey:
    reference: Reference
    sightings: list[Sighting]  # of the frames that matched
    offsets: np.ndarray  # each screen's misfit in exemplar pixels
    advance: float


def survey(job: Job, frames: Sequence[np.ndarray], offsets: np.ndarray) -> Survey:
    """`offsets` are the screens' misfits as far as they are known."""
    follower = Follower(job)
    reference, tracker, watch, odometer = follower.reference, follower.tracker, follower.watch, follower.odometer
    tracker.mask(job.settings.masks_mm)
    if tracker.view(frames[0]).watched.mean() < LEAST_WATCHED_SHARE:
        raise InputError("the masks cover nearly all of the view; teaching needs a tenth of it")
    for screen, (across, along) in enumerate(offsets.tolist()):
        if np.hypot(across, along) > 0.5:
            watch.set_stencil(screen, Stencil((across, along)))
    sightings: list[Sighting] = []
    advances: list[float] = []
    for frame in frames:
        view = tracker.view(frame)
        odometer.step(None, None)
        before = odometer.top - odometer.advance
        if isinstance(follower.follow(view), str):
            continue
        advances += [odometer.top - before] if sightings else []
        kept = View(view.frame, view.field.copy(), view.gain.copy(), view.watched.copy(), job.period)
        sharpness, readings = follower.lock.sharpness * job.norms.sharpness, tracker.sampler.readings.copy()
        sightings.append(Sighting(kept, odometer.top, sharpness, watch.register.tally.copy(), readings))
    sharp = BLURRED_SHARE * np.median([sighting.sharpness for sighting in sightings] or [0])
    measured = watch.offsets.values[:, :2] / job.pixel_mm
    # The fields follow the screens as drawn, which may differ from their agreed place by a shared shift.
    measured += np.median(watch.offsets.drawn - measured, 0)
    advance = float(np.median(advances)) if advances else job.mount.advance
    return Survey(reference, [sighting for sighting in sightings if sighting.sharpness >= sharp], measured, advance)
