"""Measures every screen on a registered frame, and keeps the reference true to what they print."""

from dataclasses import replace
from math import hypot

import numpy as np

from strikeoff_edge.inspection.examine import Verdict, examine
from strikeoff_edge.inspection.opacity import OpacityGauge
from strikeoff_edge.inspection.register import Tracker
from strikeoff_edge.inspection.screen import REDRAW_FROM_PIXELS, Screen
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_kernels.offsets import Offsets
from strikeoff_kernels.register import SEARCH_REACH
from strikeoff_kernels.view import View

COARSE_REDRAW_MM = 1.5
SAMPLES_MISS_FROM_PIXELS = 0.75
# A moved screen that is drawn this far out is drawn again in time: thin lines and large errors are measured badly so.
ILL_DRAWN_PIXELS, ILL_DRAWN_MM, ILL_DRAWN_FRAMES = 0.36, 0.14, 4
EXAMINED_AT_ONCE = 3
PLAIN_GAIN, HINTS_MAKE_SURE = 400, 3
NO_PASTE, SOME_PASTE = 0.12, 0.35


class ScreenWatch:
    """After `follow`, three sets of indices say how the frame differs from the one before.

    The `restless` show otherwise than the reference does, the `moved` were redrawn, and the `repasted` are changing
    colour. The `prompted` are examined with the next frame, whatever their readings.
    """

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self.reference = tracker, tracker.reference
        job = self.reference.job
        self.screens = [Screen(index, self.reference) for index in range(len(job.covers))]
        self.offsets = Offsets(len(self.screens), job.pixel_mm)
        self.offsets.usable[job.untaught_screens] = False
        self.restless: set[int] = set()
        self.moved: set[int] = set()
        self.repasted: set[int] = set()
        self.prompted: list[int] = []
        self._redrawn: set[int] = set()
        self._opacity = OpacityGauge(self.reference)
        self._ill_drawn_from = max(ILL_DRAWN_PIXELS, ILL_DRAWN_MM / job.mm_per_pixel)
        self._shows_lamp = np.ones(len(self.screens) + 1, np.uint8)

    def read(self, view: View) -> None:
        """Fits the field finely and sets the lamp. The field must have been fitted roughly."""
        register = self.register = self._tracker.fit_finely(view)
        sums = self._tracker.read_samples(view, self._shows_lamp)
        for screen, *rows in zip(self.screens, register.errors.tolist(), register.tally.tolist(), sums, strict=False):
            screen.error, screen.tally, screen.sums = rows

    def follow(self, view: View, left: float, top: float) -> None:
        """Takes the frame that was last read, at this place, as news of the screens."""
        suspects, latest = self._suspects(), None
        if self._most(suspects):  # then the field is likelier to be wrong than they are
            self._tracker.search_everywhere(view)
            self.read(view)
            suspects = self._suspects()
        for _ in range(2 * len(self.screens)):  # two stencils may each seem better than the other
            due = [screen for screen in suspects if not screen.rest and screen is not latest]
            if not (found := self._examine(view, due)):
                break
            screen, verdict = found
            x, y = np.subtract(verdict.stencil.offset, self.reference.stencils[screen.index].offset).tolist()
            if self._most(suspects) and hypot(x, y) > SEARCH_REACH and self._fits_better(view, left - x, top - y):
                left, top = left - x, top - y
            else:
                if verdict.shown:
                    self._opacity.learn(screen.index, verdict.stencil.offset, *verdict.shown)
                self.set_stencil(screen.index, verdict.stencil)
                self._refit(view, left, top)
                latest = screen
            suspects = self._suspects()
        self.restless = {each.index for each in suspects if not each.tolerated and each.fruitless < 3} | self._redrawn
        self.repasted = set()
        self.offsets.update(*self.register)
        for screen in self.screens:
            self._follow_one(screen)
        self.moved, self._redrawn = self._redrawn, set()

    def troubled(self) -> list[int]:
        """The screens that are known to print otherwise than was taught."""
        unsettled = [each.index for each in self.screens if each.astray or each.wrong_paste or each.tolerated]
        return [*{*unsettled, *self.reference.changed, *self.moved}]

    def rescue(self, view: View) -> bool:
        """For a frame whose edges do not match: redraws every screen that can be found somewhere else, or nowhere."""
        verdicts = {
            screen.index: verdict
            for screen in self.screens
            if screen.taught and (verdict := examine(view, self.reference, screen.index)) and verdict.sure
        }
        # With several screens out, those not yet found hide one another: only the plainest absence or smear counts.
        found = [index for index, (stencil, *_) in verdicts.items() if not (stencil.missing or stencil.trail)]
        for index in found or sorted(verdicts, key=lambda index: -verdicts[index].gain)[:1]:
            self.set_stencil(index, verdicts[index].stencil)
        return bool(verdicts)

    def set_stencil(self, index: int, stencil: Stencil) -> None:
        before, pixel_mm = self.reference.stencils[index], self.reference.job.pixel_mm
        self._redraw(self.screens[index], stencil)
        self.offsets.restart(index, self._in_common_frame(index))
        self.forget_inks()  # its paste lay on the others' samples too
        jump_mm = hypot(*np.subtract(stencil.offset, before.offset) * pixel_mm)
        if stencil.missing != before.missing or jump_mm > COARSE_REDRAW_MM:
            self._tracker.locator.redraw()

    def forget_inks(self) -> None:
        for screen in self.screens:
            screen.ink.forget()

    def _most(self, suspects: list[Screen]) -> bool:
        return len(suspects) > max(len(self.screens) / 2, 2)

    def _refit(self, view: View, left: float, top: float) -> float:
        """Returns the share of the probes that are strained at this place."""
        self._tracker.fit_roughly(view, left, top)
        self.read(view)
        return self._strain()

    def _strain(self) -> float:
        read, strained = self.register.tally.sum(0).tolist()
        return float(strained / (read + 1))

    def _fits_better(self, view: View, left: float, top: float) -> bool:
        """A design that nearly repeats can be locked a motif away, and then every screen seems to have moved alike."""
        before = self._strain()
        return self._refit(view, left, top) < before / 2

    def _in_common_frame(self, index: int) -> tuple[float, float]:
        """The reference may have drawn the majority moved instead of the one: what they share is no error."""
        drawn_mm = self.offsets.drawn * self.reference.job.pixel_mm
        apart = np.delete(drawn_mm - self.offsets.values[:, :2], index, 0)
        across, along = drawn_mm[index] - (np.median(apart, 0) if len(apart) else 0)
        return float(across), float(along)

    def _redraw(self, screen: Screen, stencil: Stencil) -> None:
        index, offsets = screen.index, self.offsets
        self.reference.set_stencil(index, stencil)
        self._redrawn.add(index)
        screen.astray, screen.ill_drawn = False, 0
        self._shows_lamp[index] = not (stencil.missing or screen.wrong_paste)
        offsets.drawn[index] = stencil.offset
        offsets.usable[index] = screen.taught and not (stencil.missing or stencil.trail)
        offsets.loosen(index)
        for each in self.screens:
            each.hints = 0

    def _suspects(self) -> list[Screen]:
        """The screens that may have moved or changed state, likeliest first."""
        scores = {}
        for screen in self.screens:
            score = screen.suspicion()
            if screen.taught and (score > 1 or (screen.index in self.prompted and not screen.astray)):
                scores[screen] = max(score, 1.01)
            else:
                screen.rest = screen.fruitless = 0
        return sorted(scores, key=lambda screen: -scores[screen])

    def _examine(self, view: View, suspects: list[Screen]) -> tuple[Screen, Verdict] | None:
        """The suspect whose change explains most."""
        for start in range(0, len(suspects), EXAMINED_AT_ONCE):
            verdicts = {}
            for screen in suspects[start : start + EXAMINED_AT_ONCE]:
                if verdict := self._verdict(view, screen):
                    verdicts[screen] = verdict
                    if verdict.gain > PLAIN_GAIN:
                        break
            if verdicts:
                return max(verdicts.items(), key=lambda entry: entry[1].gain)
        for screen in suspects:
            screen.found_nothing()
        return None

    def _verdict(self, view: View, screen: Screen) -> Verdict | None:
        """A screen that prints in patches is not missing, however much of it is."""
        missing, printing = self.reference.stencils[screen.index].missing, screen.printing()
        verdict = examine(view, self.reference, screen.index)
        screen.hints = screen.hints + 1 if verdict and not (verdict.sure or screen.wrong_paste) else 0
        if verdict and not verdict.sure and screen.hints < HINTS_MAKE_SURE:
            verdict = None
        if printing is None:
            return verdict
        if verdict is None and (printing > SOME_PASTE if missing else abs(printing) < NO_PASTE):
            return Verdict(Stencil(missing=not missing), 0)  # fine lines have too few edges to go by
        return None if verdict and verdict.stencil.missing and printing > SOME_PASTE else verdict

    def _follow_one(self, screen: Screen) -> None:
        """Follows its paste, and redraws it once two frames have shown it a little away from where it is drawn."""
        index, (across, along, _, _) = screen.index, screen.error
        stencil = self.reference.stencils[index]
        if screen.rest:
            screen.rest -= 1
        off_samples = self.offsets.measured[index] and hypot(across, along) > SAMPLES_MISS_FROM_PIXELS
        # Once any screen is redrawn, part of the frame may be from before the change.
        if stencil.missing or self._redrawn or off_samples or not screen.taught:
            screen.ink.measured = False
        else:
            before = screen.wrong_paste
            if screen.follow_paste(self._tracker.sampler.readings):
                self.repasted.add(index)
            if screen.wrong_paste != before:
                self._shows_lamp[index] = not screen.wrong_paste
        if not self.offsets.measured[index]:
            return
        error, as_taught, was_astray = hypot(across, along), stencil.offset == (0, 0), screen.astray
        screen.astray = error > REDRAW_FROM_PIXELS * (1 if as_taught else 1.3)
        screen.ill_drawn = screen.ill_drawn + 1 if not as_taught and error > self._ill_drawn_from else 0
        if screen.astray:
            self.restless.add(index)
        due = (screen.astray and was_astray and not screen.ink.texture) or screen.ill_drawn >= ILL_DRAWN_FRAMES
        if due and not self.offsets.jumped[index]:
            offset = (stencil.offset[0] + across, stencil.offset[1] + along)
            self._redraw(screen, replace(stencil, offset=offset if hypot(*offset) > 0.3 else (0.0, 0.0)))
