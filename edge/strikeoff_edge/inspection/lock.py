"""Gets and keeps the lock on the print, and says why when a frame cannot be inspected."""

from functools import cached_property

import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.locate import ANYWHERE, NEAR, WIDE, Place
from strikeoff_edge.inspection.register import Tracker
from strikeoff_edge.inspection.screens import ScreenWatch
from strikeoff_kernels.view import View

LEAST_MET_SHARE = 0.3
# With fewer edges in view than this, the colours alone decide.
LEAST_EDGES = 12
PLAIN_COST = 32
DARK_SHARE = 0.45
BLANK_BELOW_SHARE = 0.015
BLURRED_SHARE = 0.68
RESCUE_ROUNDS = 3
LONGEST_PAUSE_FRAMES = 8


class Lock:
    def __init__(self, tracker: Tracker, watch: ScreenWatch) -> None:
        self._tracker, self._watch = tracker, watch
        self._lost_frames, self._on_leader = 0, False
        self.sharpness = 1.0
        self._held_cost: float | None = None

    def fit(self, view: View, place: Place, expected_top: float | None) -> Place | str:
        """Fits the field roughly, at `place` or wherever the frame is found. Otherwise returns the reason."""
        tracker, lamp = self._tracker, self._tracker.lamp
        if self._on_leader:  # the frame in which the print begins is part leader too, and is written off with it
            self._on_leader = self._obvious_trouble(view, place) == "blank"
            return "blank"
        if self._holds(view, place):
            return self._judge(place)
        trouble = self._obvious_trouble(view, place)
        if trouble is None:
            found = self._search(view, expected_top)
            if found:
                return self._judge(found)
            trouble = "blurred" if place.cost < 1.5 * PLAIN_COST and self.sharpness < BLURRED_SHARE else "lost_lock"
        tracker.set_lamp(lamp if self._lost_frames < 2 else np.ones(3, np.float32))  # a wrong lamp must not last
        self.release()
        self._on_leader = trouble == "blank"
        self._lost_frames += trouble == "lost_lock"
        return trouble

    def locate(self, view: View, expected_top: float | None) -> Place:
        """The coarse match. Fine hatching matches a stripe away too, so without a lock the search is wider."""
        if self._held_cost is None:
            return self._tracker.locator.locate(view, expected_top, WIDE)
        return self._tracker.locator.locate(view, expected_top, NEAR, 1.2 * self._held_cost)

    def still_holds(self, place: Place) -> bool:
        """Whether the coarse match alone shows that nothing has changed since the last good frame."""
        return self._held_cost is not None and place.cost < 1.3 * self._held_cost + 3

    def release(self) -> None:
        """Cloth has gone by unseen, and may have wandered."""
        self._held_cost = None

    def _judge(self, place: Place) -> Place | str:
        self._held_cost, self._lost_frames = place.cost, 0
        if min(self._tracker.lamp.tolist()) > 1 / DARK_SHARE:
            self._tracker.set_lamp(np.ones(3, np.float32))
            return "dark"
        return "blurred" if self.sharpness < BLURRED_SHARE else place

    def _holds(self, view: View, place: Place) -> bool:
        search = self._tracker.fit_roughly(view, place.left, place.top)
        self.sharpness = search.sharpness / self._tracker.reference.job.norms.sharpness
        if search.tried < LEAST_EDGES:
            return place.cost < PLAIN_COST
        return search.met >= LEAST_MET_SHARE * search.tried + 3

    def _obvious_trouble(self, view: View, place: Place) -> str | None:
        colours = self._tracker.locator.glance(view)
        if len(colours) < LEAST_EDGES:
            return "masked"
        expected = self._tracker.locator.expected_colours(place)
        if np.percentile(colours / self._tracker.lamp, 90) < DARK_SHARE * np.percentile(expected, 90):
            return "dark"
        return "blank" if self._printed_share(colours) < self._blank_below else None

    @cached_property
    def _blank_below(self) -> float:
        """A tone-on-tone print on a coarse weave looks nearly blank, and must not pass for a leader."""
        design = raised(self._tracker.reference.taught[::7, ::7].reshape(-1, 3))
        return min(BLANK_BELOW_SHARE, self._printed_share(design) / 2)

    def _printed_share(self, colours: np.ndarray) -> float:
        astray = np.abs(np.log(colours / np.median(colours, 0))).max(1) > 4 * self._tracker.reference.weave + 0.06
        return float(astray.mean())

    def _find(self, view: View, expected_top: float | None) -> tuple[Place, bool]:
        """The place that holds, or else the likeliest anywhere, and whether it holds.

        Nearby comes first: a half-drop design looks the same half a repeat across, but the web does not wander so far.
        """
        near = self._tracker.locator.locate(view, expected_top, WIDE)
        if self._holds(view, near):
            return near, True
        place = self._tracker.locator.locate(view, expected_top, ANYWHERE)
        return place, place != near and self._holds(view, place)

    def _search(self, view: View, expected_top: float | None) -> Place | None:
        """Tries other places, then another lamp, then other places for the screens."""
        tracker, lamp = self._tracker, self._tracker.lamp
        place, holds = self._find(view, expected_top)
        if holds:
            return place
        colours = tracker.locator.glance(view)
        brighter = np.float32(np.percentile(raised(tracker.reference.taught[::16, ::16]), 90)) / np.percentile(
            colours, 90
        )
        if abs(brighter - 1) > 0.06:
            tracker.set_lamp(lamp * np.float32(brighter))
            relit, holds = self._find(view, expected_top)
            if holds:
                return relit
            tracker.set_lamp(lamp)
        if self._lost_frames > 2 and self._lost_frames % LONGEST_PAUSE_FRAMES:
            return None
        before = list(tracker.reference.stencils)
        for _ in range(RESCUE_ROUNDS):
            tracker.start_at(place.left, place.top)
            if not self._watch.rescue(view):
                break
            if self._holds(view, place):
                return place
        for screen, stencil in enumerate(before):
            if tracker.reference.stencils[screen] != stencil:
                self._watch.set_stencil(screen, stencil)
        return None
