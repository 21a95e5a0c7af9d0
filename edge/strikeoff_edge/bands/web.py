"""Bands on the running range: from each frame's residual against the exemplar to `bands` events."""

import math
from bisect import bisect_right
from collections import deque
from typing import Any

import numpy as np

from strikeoff_edge.bands.episode import DELTA_E_PER_CHANGE, Episode
from strikeoff_edge.bands.flicker import Flicker
from strikeoff_edge.bands.marks import Mark, Marks
from strikeoff_edge.bands.thumbnail import shrink_profile
from strikeoff_kernels.profile import Track

Event = dict[str, Any]

_BATCH_MM = 3000
_CONTEXT_MM = 24  # kept either side of a batch, so that a mark on the boundary is seen whole
_LEAST_SCORE = 3.6
_LEAST_CHANGE = 0.012
_LEAST_SCREEN_CHANGE = 0.025
_FITFUL_SHARE = 0.4
_NOISY = 0.007
_UPDATE_EVERY_MM = 50_000
_MOST_EPISODES = 24
_MOST_SPANS = 512


class WebBands:
    """Joins residuals in web distance, picks out marks every few metres, and follows the repeats among them."""

    def __init__(self, circumference_mm: float, repeat_mm: float) -> None:
        self._circumference_mm, self._repeat_mm = circumference_mm, repeat_mm
        self._track = Track(2 * _BATCH_MM)
        self._origin_mm = self._judged_mm = 0  # where the track begins, and how far it has been searched
        self._end_mm = 0.0
        self._frames_mm: list[float] = []
        self._clock: list[tuple[float, float]] = []
        self._spans: deque[tuple[int, int]] = deque(maxlen=_MOST_SPANS)
        self._marks = {True: Marks(), False: Marks()}
        self._flicker = Flicker()
        self._episodes: list[Episode] = []
        self._reported = 0
        self._longest: Episode | None = None
        self._shown: tuple[int, np.ndarray] = (0, np.zeros(0))

    @property
    def interval_mm(self) -> float | None:
        """The interval of the repeat that marked the cloth most often, or None if none beat chance."""
        return round(self._longest.interval_mm, 2) if self._longest else None

    def feed(
        self, start_mm: float, step_mm: float, residual: np.ndarray, weight: np.ndarray, time_s: float | None = None
    ) -> list[Event]:
        """Takes one frame's relative change of level, a float32 value every `step_mm` from `start_mm`.

        `weight` is the share of the width behind each value, and 0 on masked cloth.
        """
        length_mm = len(residual) * step_mm
        frames = self._frames_mm
        # A crawling, stopped or reversing web shows the same cloth again.
        if not length_mm or (frames and start_mm < frames[-1] + length_mm / 8):
            return []
        events: list[Event] = []
        if not frames or start_mm + length_mm + 4 > self._origin_mm + self._track.length_mm:
            events = self._restart_at(start_mm, length_mm)
        elif start_mm >= self._judged_mm + _BATCH_MM:
            events = self._judge(int(start_mm) - _CONTEXT_MM)
        self._frames_mm.append(start_mm)
        if time_s is not None:
            self._clock.append((start_mm, time_s))
        self._end_mm = start_mm + length_mm
        self._flicker.compare(self._track.add(start_mm - self._origin_mm, step_mm, residual, weight))
        return events

    def close(self) -> list[Event]:
        """Judges the cloth still in hand and closes what is open."""
        events = self._judge(math.ceil(self._end_mm))
        events += [self._event(episode, "closed") for episode in self._episodes if episode.id is not None]
        self._episodes = []
        return events

    def _restart_at(self, start_mm: float, length_mm: float) -> list[Event]:
        """Moves the track on to a frame that lies beyond it."""
        events = self._judge(min(math.ceil(self._end_mm), int(start_mm) - _CONTEXT_MM))
        if length_mm > self._track.length_mm - _BATCH_MM - 4 * _CONTEXT_MM:
            self._track = Track(_BATCH_MM + 2 * math.ceil(length_mm))
        origin_mm = math.floor(start_mm) - 2 * _CONTEXT_MM
        self._track.advance(max(origin_mm - self._origin_mm, 0))
        self._origin_mm, self._judged_mm = origin_mm, origin_mm + _CONTEXT_MM
        return events

    def _judge(self, until_mm: int) -> list[Event]:
        if not self._frames_mm or until_mm <= self._judged_mm:
            return []
        low, high = self._judged_mm - self._origin_mm, until_mm - self._origin_mm
        found, spans, noise = self._track.find_marks(low, high, _LEAST_SCORE, _LEAST_CHANGE)
        if spans and (found or self._episodes or noise > _NOISY):
            self._shown = (self._judged_mm, self._track.levels(low, high))
        self._flicker.listen(self._shown[1] if noise > _NOISY else None, self._speed_mm_s())
        events = self._flicker.events(float(self._judged_mm))
        for start, end in spans:
            self._note_inspected(start + self._origin_mm, end + self._origin_mm)
        for at, change, looks, spread in found:
            # Light that one frame saw and the next did not was never on the cloth.
            if looks < 2 or spread < 0.7:
                self._take(at + self._origin_mm, change, looks >= 2 and spread < 0.3)
        self._judged_mm = until_mm
        events += self._follow() + self._discover()
        self._track.advance(high - _CONTEXT_MM)
        self._origin_mm = until_mm - _CONTEXT_MM
        del self._frames_mm[:-2], self._clock[:-1]
        return events

    def _speed_mm_s(self) -> float:
        if len(self._clock) < 2:
            return 0.0
        (first_mm, first_s), (last_mm, last_s) = self._clock[0], self._clock[-1]
        return (last_mm - first_mm) / (last_s - first_s) if last_s > first_s else 0.0

    def _note_inspected(self, start_mm: int, end_mm: int) -> None:
        if self._spans and start_mm - self._spans[-1][1] <= 2:
            start_mm = self._spans.pop()[0]
        self._spans.append((start_mm, end_mm))

    def _take(self, position_mm: float, change: float, confirmed: bool) -> None:
        frame_mm = self._frames_mm[max(bisect_right(self._frames_mm, position_mm) - 1, 0)]
        mark = Mark(position_mm, change, confirmed, position_mm - frame_mm)
        if not any(episode.claims(mark) for episode in self._episodes):
            self._marks[change > 0].add(mark)

    def _follow(self) -> list[Event]:
        events = []
        for episode in list(self._episodes):
            gone = episode.has_gone(reversed(self._spans))
            if gone:
                self._episodes.remove(episode)
            if episode.id is not None:
                before_mm = episode.interval_mm
                episode.review(self._marks[episode.light], self._spans)
                revised = abs(episode.interval_mm / before_mm - 1) > 0.1
                if revised:
                    episode.source = self._source(episode) or episode.source
                if gone or revised or self._judged_mm >= episode.reported_mm + _UPDATE_EVERY_MM:
                    events.append(self._event(episode, "cleared" if gone else "updated"))
        return events

    def _discover(self) -> list[Event]:
        """Opens an episode for each new repeat. Those that are no roller stay silent, but soak up their marks."""
        for marks in self._marks.values():
            for interval_mm, members in marks.search(self._spans):
                if len(self._episodes) < _MOST_EPISODES:
                    marks.remove(members)
                    self._episodes.append(Episode(members, interval_mm))
        events = []
        for episode in self._episodes:
            # A sharper interval may yet set a silent one apart from the design's repeat.
            if episode.id is None and episode.count >= 2 * episode.judged_count:
                episode.judged_count = episode.count
                if source := self._source(episode):
                    self._reported += 1
                    episode.id, episode.source = self._reported, source
                    events.append(self._event(episode, "raised"))
            if episode.id is not None and (self._longest is None or episode.count > self._longest.count):
                self._longest = episode
        return events

    def _source(self, episode: Episode) -> str | None:
        """What makes a repeat: "roller", "screens", or None if it is not a band or is already reported."""
        in_frame = sorted(mark.in_frame_mm for mark in episode.marks)
        if in_frame[-2] - in_frame[1] < 2:  # fixed to the camera: a dirty lens or a stale flat field
            return None
        if self._flicker.raised and sum(mark.confirmed for mark in episode.marks) < 2:
            return None
        others = [other for other in self._episodes if other is not episode]
        if any(other.id is not None and _divides(episode, other.interval_mm) == 1 for other in others):
            return None
        # A leftover of the design that is only now and then above the noise can fit any multiple of its repeat.
        fitful = episode.strength < _LEAST_SCREEN_CHANGE and episode.printed_share < _FITFUL_SHARE
        if fitful and _divides(episode, self._repeat_mm * round(episode.interval_mm / self._repeat_mm)):
            return None
        if _divides(episode, self._circumference_mm, slack=0.003) == 1:
            if self._circumference_mm > 1.5 * self._repeat_mm:
                return "screens"
            # The design has this period too. Its leftovers are faint, and come at several places.
            alone = not any(_divides(other, self._repeat_mm) for other in others)
            return "screens" if alone and episode.strength >= _LEAST_SCREEN_CHANGE else None
        return None if _divides(episode, self._repeat_mm) else "roller"

    def _event(self, episode: Episode, state: str) -> Event:
        episode.reported_mm = self._judged_mm
        end_mm = episode.marks[-1].position_mm if state == "cleared" else self._judged_mm
        start_mm, levels = self._shown
        return episode.event(state, end_mm, shrink_profile(start_mm, 1.0, DELTA_E_PER_CHANGE * levels))


def _divides(episode: Episode, length_mm: float, slack: float = 0.0002) -> int:
    """How many of the episode's intervals make up this length, or 0 if no whole number does."""
    times = round(length_mm / episode.interval_mm)
    error_mm = abs(episode.interval_mm - length_mm / max(times, 1))
    return times if error_mm <= 1.5 * episode.uncertainty_mm + slack * episode.interval_mm else 0
