"""What is known of one screen while the range runs: its latest readings, and whether they call for a closer look."""

from math import hypot

import numpy as np

from strikeoff_edge.inspection.ink import Ink
from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.register import LEAST_SAMPLES
from strikeoff_kernels.render import SCATTER
from strikeoff_kernels.samples import COUNT, INK_SUM
from strikeoff_kernels.surprise import GAMMA

# The envelope takes a pixel's slack, part of which the tiles use up.
REDRAW_FROM_PIXELS = 0.45
DRAGGED_FROM_MM, DRAGGED_FROM_PIXELS = 0.06, 0.15
LEAST_PROBES = 5
# Overprints that teaching never saw are drawn less well, so this share more of the probes may be strained.
REDRAWN_STRAIN = 0.06
LONGEST_REST_FRAMES = 6
TOLERATE_FROM_DELTA_E = 2.3
# Samples on thin lines scatter this much more for each pixel that the screen is drawn astray, and in a JPEG.
ASTRAY_SCATTER, COMPRESSED_SCATTER = 4, 0.6


class Screen:
    """`error`, `tally` and `sums` are its rows from the registrar and the sampler, for the last frame read."""

    def __init__(self, index: int, reference: Reference) -> None:
        job, self.index, self._reference = reference.job, index, reference
        x, y, _ = job.sites.samples[job.sites.samples[:, 2] == index].T
        level = np.median(raised(reference.taught[y, x]), 0) if len(x) else np.full(3, 128.0)
        self.ink = Ink(index, level, job.norms, reference.weave, job.mm_per_pixel)
        self.taught = index not in job.untaught_screens
        self.error, self.tally, self.sums = [0.0] * 4, [0.0] * 2, [0.0] * 6
        self.astray = False  # the last frame that measured it had it away from where it is drawn
        self.ill_drawn = 0  # frames in a row that had it a little away
        self.rest = self.fruitless = 0  # frames until it is examined again, and examinations that found nothing
        self.hints = 0  # examinations in a row that found a faint change
        self.wrong_paste: str | None = None  # as last seen
        self.tolerated: str | None = None  # as the envelope has it
        self._tolerated_error = self.ink.error
        self._dragged_from = max(DRAGGED_FROM_MM / job.mm_per_pixel, DRAGGED_FROM_PIXELS)
        self._usual_strain = float(job.norms.strain[index])

    @property
    def seen(self) -> bool:
        return self.tally[0] >= LEAST_PROBES or self.sums[COUNT] >= LEAST_SAMPLES

    def suspicion(self) -> float:
        """Over 1 if it may have moved or changed state."""
        (across, along, _, spread), (count, strained), score = self.error, self.tally, 0.0
        if count >= LEAST_PROBES:
            usual = count * (self._usual_strain + (REDRAWN_STRAIN if self._reference.changed else 0))
            shift = hypot(across, along)
            score = (strained - usual - 1.5 - 2.2 * usual**0.5) / (0.05 * count)
            if self._reference.stencils[self.index].trail:  # few edges are left to show that it has ended
                score = max(score, shift / 0.35, abs(spread) / 0.2, min(-along, -spread) / (self._dragged_from / 2))
            elif shift > REDRAW_FROM_PIXELS and abs(spread) < 0.3 * shift and strained < 0.3 * count:
                score = 0  # a small, clean move, which the fine fit measures better than a search would
            elif along > self._dragged_from and spread > self._dragged_from:  # its trailing edges alone have moved
                score = max(score, shift / 0.9, spread / 0.35, 1.01)
            elif score <= 1 and (shift > 0.9 or not -0.35 <= spread <= 0.35):
                score = max(shift / 0.9, abs(spread) / 0.35)
        samples, ink = self.sums[COUNT], self.sums[INK_SUM]
        if samples >= LEAST_SAMPLES / 2 and not -0.5 * samples < ink < 0.5 * samples:
            return max(score, 8 * (abs(ink / samples) - 0.45))
        return score

    def printing(self) -> float | None:
        """The share of its paste that is on the cloth, if the frame has enough samples to say."""
        if self.sums[COUNT] < LEAST_SAMPLES:
            return None
        return self.sums[INK_SUM] / self.sums[COUNT] + (not self._reference.stencils[self.index].missing)

    def found_nothing(self) -> None:
        """It rests from examination, longer each time."""
        self.fruitless += 1
        self.ill_drawn = 0  # frames in a row that had it a little away
        self.rest = 1 + min(max(self.fruitless - 2, 0), LONGEST_REST_FRAMES)

    def follow_paste(self, readings: np.ndarray) -> bool:
        """Widens the envelope for a colour that is wrong all over, once two frames agree. Says if it is changing."""
        ink, held = self.ink, self.tolerated
        astray = max(hypot(self.error[0], self.error[1]) - 0.2, 0)
        ink.update(self.sums, readings, 1 + ASTRAY_SCATTER * astray + COMPRESSED_SCATTER * self._reference.compressed)
        off_shade = ink.rough_difference > TOLERATE_FROM_DELTA_E * (0.6 if held else 1)
        if not ink.measured or not (held or off_shade or ink.texture or self.wrong_paste):
            return False
        wrong = ink.texture or ("off_shade" if off_shade else None)
        steady, self.wrong_paste = wrong == self.wrong_paste, wrong
        drift = max(abs(now - then) for now, then in zip(ink.error, self._tolerated_error, strict=True))
        if wrong == held and not (held == "off_shade" and drift > 0.04):
            return False
        if steady:
            depth = np.log(self._reference.job.model.dyes[self.index]) * SCATTER / GAMMA
            shades = {
                "scabby": [-depth],
                "mottled": [-0.7 * depth, 1.5 * depth],
                "off_shade": [1.3 * np.array(ink.error)],
                None: [],
            }
            self._reference.tolerate(self.index, shades[wrong])
            self.tolerated, self._tolerated_error = wrong, ink.error
        return True
