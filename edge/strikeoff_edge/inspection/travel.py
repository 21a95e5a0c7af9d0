"""Counts the web's travel. The pattern gives it only modulo the repeat; encoder, speed and weave settle the rest."""

from math import pi, sin, sqrt

import numpy as np

from strikeoff_edge.job import Job
from strikeoff_kernels.samples import Sampler, Weave

# An advance may differ from the last by this share before the count of repeats is checked against the weave.
SURPRISE = 0.2
CHECK_EVERY_FRAMES = 32
SAME_WEAVE_CORRELATION = 0.4
LEAST_SHARED_STEPS = 22


class Odometer:
    """Lengths are exemplar pixels. `top` is the distance of the latest frame's top from the first one's."""

    def __init__(self, job: Job) -> None:
        self._repeat, self._rows, self._pixel_mm = job.period[1], job.mount.shape[0], job.mm_per_pixel
        self._shows_travel = job.shows_travel
        self.top, self.advance = 0.0, job.mount.advance
        self.speed: float | None = None  # pixels a second
        # Of the count of repeats: since the weave was last remembered, and in the stretch before that.
        self._sure = self.was_sure = True
        self._phase: float | None = None  # the exemplar row at distance zero
        self.found_top, self._frames_since_found, self._frames = 0.0, 0, 0
        self._time_s: float | None = None
        self._found_time_s: float | None = None
        self._travel_mm: float | None = None
        self._measured = False
        self._weave: tuple[float, int, Weave] | None = None  # a frame's top, its rows' shift to the first repeat's

    def step(self, time_s: float | None, travel_mm: float | None) -> None:
        """Moves on to the next frame by dead reckoning."""
        self._measured = travel_mm is not None and self._travel_mm is not None
        if travel_mm is not None and self._travel_mm is not None:
            self.top += (travel_mm - self._travel_mm) / self._pixel_mm
        elif time_s is not None and self._time_s is not None and self.speed is not None:
            self.top += self.speed * max(time_s - self._time_s, 0)
        elif self._frames:
            self.top += self.advance
        self._time_s, self._travel_mm = time_s, travel_mm
        self._frames += 1
        self._frames_since_found += 1

    def lose_frame(self) -> None:
        """A frame went by unseen. With a clock or an encoder, the next frame accounts for it."""
        if self._time_s is None and self._travel_mm is None:
            self.step(None, None)

    @property
    def expected_row(self) -> float | None:
        return None if self._phase is None else self._phase + self.top

    def nearest(self, row: float) -> float:
        """The distance nearest to the reckoned one at which a frame's top shows this exemplar row."""
        if self._phase is None:
            return self.top
        return self.top + (row - self._phase - self.top + self._repeat / 2) % self._repeat - self._repeat / 2

    def is_plain(self, top: float, cell: float) -> bool:
        """Whether this distance can be believed without a look at the weave."""
        if self._measured or self._phase is None or not self._shows_travel:
            return True
        reckoned, moved = self.top - self.found_top, top - self.found_top
        if moved < -2 * cell:  # a range does not run backwards, and cloth taken for old would go uninspected
            return False
        may_have_stopped = moved > 2 * cell and (moved + 2 * cell) % self._repeat < 4 * cell
        routine = self._frames % CHECK_EVERY_FRAMES == 2
        return abs(moved - reckoned) <= SURPRISE * abs(reckoned) + 2 * cell and not may_have_stopped and not routine

    def by_weave(self, row: float, sampler: Sampler) -> float:
        """The distance at which this frame shares its weave with the last inspected one, or else the likeliest."""
        top = self.nearest(row)
        if self._weave is None or not self._shows_travel:
            return top
        last_top = self._weave[0]
        first = last_top + (top - last_top + self._rows) % self._repeat - self._rows
        candidates = np.arange(first, last_top + self._rows, self._repeat).tolist()
        tested = {each: alike for each in candidates if (alike := self._likeness(each - row, sampler)) is not None}
        if max(tested.values(), default=0) > SAME_WEAVE_CORRELATION:
            return float(max(tested, key=lambda each: tested[each]))
        reckoned = max(self.top - self.found_top, 1)

        def oddness(candidate: float) -> float:
            frames = max(round((candidate - self.found_top) / reckoned), 1)  # more than one if some were dropped
            miss = abs(candidate - self.found_top - frames * reckoned) / (0.08 * reckoned * sqrt(frames))
            return miss + 2 * (frames - 1)

        forward = [each for n in range(-1, 5) if (each := top + n * self._repeat) >= self.found_top - 1]
        best = min(forward or [top], key=oddness)
        self._sure = self._sure and abs(best - self.top) <= SURPRISE * reckoned
        return best

    def found(self, top: float, row: float) -> None:
        """The frame's top is at this distance, and shows this exemplar row."""
        frames, moved = self._frames_since_found, top - self.found_top
        if self._phase is None:
            self._phase = row - top
        else:
            self._sure = self._sure and (frames == 1 or self._measured)
            each = max(moved / frames, 0)
            if each < max(1.5 * self.advance, self._rows):  # else frames were dropped unannounced
                self.advance += (each - self.advance) * (
                    0.5 if abs(each - self.advance) < SURPRISE * self.advance else 1
                )
            if self._time_s is not None and self._found_time_s is not None and self._time_s > self._found_time_s:
                speed = max(moved, 0) / (self._time_s - self._found_time_s)
                # A leap that also leaves a gap is likelier a miscount of repeats, which must not feed on itself.
                if self.speed is None or speed <= 1.5 * self.speed or moved <= self._rows or self._measured:
                    self.speed = speed
        self.top, self.found_top, self._found_time_s, self._frames_since_found = top, top, self._time_s, 0

    def remember_weave(self, origin_row: float, sampler: Sampler) -> None:
        """Keeps the samples of an inspected frame, on which `origin_row` is at no distance."""
        self._weave = self.top, round((self._phase or 0) - origin_row), sampler.weave()
        self.was_sure, self._sure = self._sure, True

    def _likeness(self, shift: float, sampler: Sampler) -> float | None:
        """How the samples that both frames would share correlate, if this frame's rows plus `shift` are distances."""
        assert self._weave is not None and self._phase is not None
        _, earlier_shift, weave = self._weave
        shared, agreement = sampler.share_steps(weave, round(shift + self._phase) - earlier_shift)
        return sin(pi / 2 * agreement / shared) if shared >= LEAST_SHARED_STEPS else None
