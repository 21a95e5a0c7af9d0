"""Follows the web through a run of frames: where each one lies, how far the cloth has come, and the screens."""

from collections.abc import Callable

from strikeoff_edge.inspection.lock import Lock
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.register import Tracker
from strikeoff_edge.inspection.screens import ScreenWatch
from strikeoff_edge.inspection.travel import Odometer
from strikeoff_edge.job import Job
from strikeoff_kernels.view import View


class Follower:
    """Teaching and inspection both follow the web with this. An `odometer` carries the distance over from another."""

    def __init__(self, job: Job, odometer: Odometer | None = None) -> None:
        self.reference = Reference(job)
        self.tracker = Tracker(self.reference)
        self.watch = ScreenWatch(self.tracker)
        self.lock = Lock(self.tracker, self.watch)
        self.odometer = odometer or Odometer(job)

    def follow(self, view: View, is_old: Callable[[float], bool] | None = None) -> float | str | None:
        """Lays the frame on the exemplar, and returns the exemplar row that is at no distance along the web.

        A string says why the frame is of no use. None says that `is_old` has passed over its distance. With no
        `is_old`, every frame is followed and its distance checked against the weave.
        """
        tracker, odometer, cell = self.tracker, self.odometer, self.tracker.locator.cell[1]
        place = self.lock.locate(view, odometer.expected_row)
        top = odometer.nearest(place.top)
        plain = is_old is not None and odometer.is_plain(top, cell)
        if is_old and plain and self.lock.still_holds(place) and is_old(top):
            odometer.found(top, place.top)
            return None
        found = self.lock.fit(view, place, odometer.expected_row)
        if isinstance(found, str):
            return found
        self.watch.read(view)
        left, row = tracker.mean_shift()
        if is_old and found is not place:
            plain = odometer.is_plain(odometer.nearest(row), cell)
        top = odometer.nearest(row) if plain else odometer.by_weave(row, tracker.sampler)
        old = is_old and is_old(top)
        odometer.found(top, row)
        if old:
            return None
        self.watch.follow(view, left, row)
        tracker.settle()
        odometer.remember_weave(row - top, tracker.sampler)
        return row - top
