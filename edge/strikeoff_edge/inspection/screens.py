"""Measures every screen on a registered frame, and keeps the reference true to what they print."""

from dataclasses import replace
from math import hypot

import numpy as np

from strikeoff_edge.inspection.examine import Verdict, examine
from strikeoff_edge.inspection.ink import Ink
from strikeoff_edge.inspection.levels import GAMMA, raised
from strikeoff_edge.inspection.offsets import Offsets
from strikeoff_edge.inspection.reference import Stencil
from strikeoff_edge.inspection.register import LEAST_SAMPLES, Tracker
from strikeoff_kernels.register import Register
from strikeoff_kernels.render import SCATTER
from strikeoff_kernels.view import View

# The envelope takes a pixel's slack, part of which the tiles use up.
REDRAW_FROM_PIXELS = 0.45
COARSE_REDRAW_MM = 1.5
EXAMINED_AT_ONCE = 3
LONGEST_REST_FRAMES = 6
TOLERATE_FROM_DELTA_E = 2.3
NO_PASTE, SOME_PASTE = 0.12, 0.35


class ScreenWatch:
    """After `follow`, `restless` lists the screens that this frame shows otherwise than the reference does."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self.reference = tracker, tracker.reference
        job = self.reference.job
        count, (x, y, owners) = len(job.covers), job.sites.samples.T
        self.offsets = Offsets(count, job.pixel_mm)
        levels = raised(self.reference.taught[y, x])
        self.inks = [
            Ink(
                screen,
                _typical(levels[owners == screen]),
                float(job.norms.ink_sigma[screen]),
                self.reference.weave,
                job.mm_per_pixel,
            )
            for screen in range(count)
        ]
        self.restless: set[int] = set()
        self.redrawn: set[int] = set()
        self.moved: set[int] = set()
        self.prompted: list[int] = []
        self.repasted: set[int] = set()
        self.seen = [False] * count
        self.tally: list[list[float]] = []
        self.sums: list[list[float]] = []
        self._untaught = job.untaught_screens
        self._usual_strain = job.norms.strain.tolist()
        self._rest, self._fruitless = [0] * count, [0] * count
        self._tolerated: list[tuple[str, tuple[float, ...]] | None] = [None] * count
        self._wanted: list[str | None] = [None] * count
        self._astray = [False] * count

    def follow(self, view: View, left: float, top: float) -> None:
        """Takes the frame that was last read, at this place, as news of the screens."""
        suspects = self._suspects(self._register)
        for _ in range(2 * len(self.inks)):  # two stencils may each seem better than the other
            if not self._examine(view, [s for s in suspects if not self._rest[s]]):
                break
            self._tracker.fit_roughly(view, left, top)
            self.read(view)
            suspects = self._suspects(self._register)
        self.restless = {
            screen for screen in suspects if not self._tolerated[screen] and self._fruitless[screen] < 3
        } | self.redrawn
        self.repasted = set()
        self._update(self._register)
        self.moved, self.redrawn = self.redrawn, set()

    def rescue(self, view: View) -> bool:
        """For a frame whose edges do not match: redraws every screen that can be found somewhere else, or nowhere."""
        found = [
            (screen, examine(view, self.reference, screen))
            for screen in range(len(self.inks))
            if screen not in self._untaught
        ]
        verdicts = [(screen, verdict) for screen, verdict in found if verdict]
        gone = [entry for entry in verdicts if entry[1].stencil.missing]
        # With several screens out, those not yet found hide one another: only the plainest absence is believed.
        verdicts = [entry for entry in verdicts if entry not in gone] or sorted(gone, key=lambda entry: -entry[1].gain)[
            :1
        ]
        for screen, verdict in verdicts:
            self.set_stencil(screen, verdict.stencil)
        return bool(verdicts)

    def set_stencil(self, screen: int, stencil: Stencil) -> None:
        before, pixel_mm = self.reference.stencils[screen], self.reference.job.pixel_mm
        self._redraw(screen, stencil)
        self.offsets.restart(screen, self._in_common_frame(screen, stencil.offset))
        self.inks[screen].forget()
        jump_mm = hypot(*np.subtract(stencil.offset, before.offset) * pixel_mm)
        if stencil.missing != before.missing or jump_mm > COARSE_REDRAW_MM:
            self._tracker.locator.redraw()

    def _in_common_frame(self, screen: int, offset: tuple[float, float]) -> tuple[float, float]:
        """The reference may have drawn the majority moved instead of the one: what they share is no error."""
        pixel_mm = self.reference.job.pixel_mm
        apart = [
            np.multiply(stencil.offset, pixel_mm) - value[:2]
            for other, (stencil, value) in enumerate(zip(self.reference.stencils, self.offsets.values, strict=True))
            if other != screen
        ]
        across, along = np.multiply(offset, pixel_mm) - (np.median(apart, 0) if apart else 0)
        return float(across), float(along)

    def _redraw(self, screen: int, stencil: Stencil) -> None:
        self.reference.set_stencil(screen, stencil)
        self.redrawn.add(screen)
        self._astray[screen] = False
        self.offsets.loosen(screen)

    def read(self, view: View) -> None:
        """Fits the field finely and sets the lamp. The field must have been fitted roughly."""
        register = self._register = self._tracker.fit_finely(view)
        self.tally = register.tally.tolist()
        seen = [error for error, (count, _) in zip(register.errors.tolist(), self.tally, strict=True) if count >= 10]
        if seen:  # the field follows most of the screens, not their mean
            shared = np.array([sorted(error[term] for error in seen)[len(seen) // 2] for term in range(2)], np.float32)
            view.field[...] -= shared
            register.errors[:, :2] -= shared
        trusted = [
            not (stencil.missing or wanted)
            for stencil, wanted in zip(self.reference.stencils, self._wanted, strict=True)
        ]
        self.sums = self._tracker.read_samples(view, [*trusted, True])

    def _suspects(self, register: Register) -> list[int]:
        """The screens that may have moved or changed state, likeliest first."""
        scores = {}
        for screen, (across, along, _, spread) in enumerate(register.errors.tolist()):
            (count, strained), usual, sums = self.tally[screen], self._usual_strain[screen], self.sums[screen]
            score = 0.0
            if count >= 5:
                score = (strained - usual * count - 1.5 - 2.2 * (count * usual) ** 0.5) / (0.05 * count)
                shift = hypot(across, along)
                if self.reference.stencils[screen].trail:  # few edges are left to show that it has ended
                    score = max(score, shift / 0.35, abs(spread) / 0.2)
                elif shift > REDRAW_FROM_PIXELS and abs(spread) < 0.3 * shift and strained < 0.3 * count:
                    score = 0  # a small, clean move, which the fine fit measures better than a search would
                elif score <= 1:
                    score = max(shift / 0.9, abs(spread) / 0.35)
            if sums[0] >= LEAST_SAMPLES / 2 and not -0.5 * sums[0] < sums[4] < 0.5 * sums[0]:
                score = max(score, 8 * (abs(sums[4] / sums[0]) - 0.45))
            if screen in self.prompted and not self._astray[screen]:
                score = max(score, 1.01)
            if score > 1 and screen not in self._untaught:
                scores[screen] = score
            else:
                self._rest[screen] = self._fruitless[screen] = 0
        return sorted(scores, key=lambda screen: -scores[screen])

    def _examine(self, view: View, suspects: list[int]) -> bool:
        """Redraws the suspect whose change explains most. Those that explain nothing rest, longer each time."""
        for start in range(0, len(suspects), EXAMINED_AT_ONCE):
            verdicts = []
            for screen in suspects[start : start + EXAMINED_AT_ONCE]:
                if verdict := self._verdict(view, screen):
                    verdicts.append((screen, verdict))
                    if verdict.gain > 400:
                        break
            if verdicts:
                screen, verdict = max(verdicts, key=lambda entry: entry[1].gain)
                if verdict.opacity is not None:
                    self.reference.learn_opacity(verdict.opacity)
                self.set_stencil(screen, verdict.stencil)
                return True
        for screen in suspects:
            self._fruitless[screen] += 1
            self._rest[screen] = 1 + min(max(self._fruitless[screen] - 2, 0), LONGEST_REST_FRAMES)
        return False

    def _verdict(self, view: View, screen: int) -> Verdict | None:
        """A screen that prints in patches is not missing, however much of it is."""
        now, verdict, sums = self.reference.stencils[screen], examine(view, self.reference, screen), self.sums[screen]
        if sums[0] < LEAST_SAMPLES:
            return verdict
        printing = sums[4] / sums[0] + (not now.missing)
        if verdict is None and (printing > SOME_PASTE if now.missing else abs(printing) < NO_PASTE):
            return Verdict(Stencil(missing=not now.missing), 0)  # fine lines have too few edges to go by
        return None if verdict and verdict.stencil.missing and printing > SOME_PASTE else verdict

    def _update(self, register: Register) -> None:
        stencils = self.reference.stencils
        self._rest = [max(rest - 1, 0) for rest in self._rest]
        usable = [
            not (stencil.missing or stencil.trail or screen in self._untaught)
            for screen, stencil in enumerate(stencils)
        ]
        self.offsets.update(register, [stencil.offset for stencil in stencils], usable)
        readings = self._tracker.sampler.readings
        for screen, (across, along, _, _) in enumerate(register.errors.tolist()):
            stencil, ink = stencils[screen], self.inks[screen]
            self.seen[screen] = self.tally[screen][0] >= 5 or self.sums[screen][0] >= LEAST_SAMPLES
            if (
                stencil.missing or self.redrawn or screen in self._untaught
            ):  # part of the frame may be from before the change
                ink.measured = False
            else:
                ink.update(self.sums[screen], readings)
                self._tolerate(screen)
            astray = self.offsets.measured[screen] and hypot(across, along) > REDRAW_FROM_PIXELS * (
                1.3 if any(stencil.offset) else 1
            )
            if astray:
                self.restless.add(screen)
            if astray and self._astray[screen] and not self.offsets.jumped[screen] and not ink.texture:
                offset = (stencil.offset[0] + across, stencil.offset[1] + along)
                self._redraw(screen, replace(stencil, offset=offset if hypot(*offset) > 0.3 else (0.0, 0.0)))
            elif self.offsets.measured[screen]:
                self._astray[screen] = astray

    def _tolerate(self, screen: int) -> None:
        """Widens the envelope for a colour that is wrong all over, once two frames agree on it."""
        ink, held = self.inks[screen], self._tolerated[screen]
        if not ink.measured or not (
            held or ink.texture or self._wanted[screen] or ink.rough_difference > TOLERATE_FROM_DELTA_E
        ):
            return
        wanted = ink.texture or (
            "off_shade" if ink.rough_difference > TOLERATE_FROM_DELTA_E * (0.6 if held else 1) else None
        )
        steady, self._wanted[screen] = wanted == self._wanted[screen], wanted
        drifted = (
            held and wanted == "off_shade" and max(abs(a - b) for a, b in zip(ink.error, held[1], strict=True)) > 0.04
        )
        if wanted == (held and held[0]) and not drifted:
            return
        self.repasted.add(screen)
        if steady:
            depth = np.log(self.reference.job.model.dyes[screen]) * SCATTER / GAMMA
            shades = {
                "scabby": [-depth],
                "mottled": [-0.7 * depth, 1.5 * depth],
                "off_shade": [1.3 * np.array(ink.error)],
                None: [],
            }
            self.reference.tolerate(screen, shades[wanted])
            self._tolerated[screen] = (wanted, ink.error) if wanted else None


def _typical(levels: np.ndarray) -> np.ndarray:
    return np.median(levels, 0) if len(levels) else np.full(3, 128.0)
