"""Follows each screen's register error from frame to frame."""

from math import hypot
from statistics import median

from strikeoff_kernels.register import Register

# Gear play: how far a sound screen lands from its mean place in one frame.
PLAY_MM = 0.03
DRIFT_MM = 0.006
AGREE_MM = 0.15
# A frame measures a screen only if it does so at least this well.
USEFUL_MM = 0.12
JUMP_SIGMAS = 4
ENOUGH_PROBES = 400


class Offsets:
    """Errors across, along and diagonal in mm, relative to the largest group of screens that agree."""

    def __init__(self, screens: int, pixel_mm: tuple[float, float]) -> None:
        self.values = [[0.0, 0.0, 0.0] for _ in range(screens)]
        self.variances = [[1.0, 1.0, 1.0] for _ in range(screens)]
        self.measured = [False] * screens
        self.jumped = [False] * screens
        self._scales = (pixel_mm[0], pixel_mm[1], pixel_mm[1])

    def update(self, register: Register, drawn: list[tuple[float, float]], usable: list[bool]) -> None:
        """`drawn` is where the reference has each screen, in pixels; the register is measured from there."""
        errors, information = register.errors.tolist(), register.information.tolist()
        self.measured, self.jumped = [False] * len(drawn), [False] * len(drawn)
        # The information takes the other screens as known, which they are not when the frame shows few edges.
        doubt = 2 * max(ENOUGH_PROBES / (float(register.tally[:, 0].sum()) + 1), 1)
        for term, scale in enumerate(self._scales):
            looseness = 3.5 if term == 2 else 1  # a slope across the view is that much harder to measure than a mean
            least, play = doubt * (scale / (USEFUL_MM * looseness)) ** 2, (PLAY_MM * looseness) ** 2
            seen = [screen for screen, known in enumerate(information) if known[term] > least and usable[screen]]
            if len(seen) < 2:
                continue
            changes = [
                (errors[screen][term] + (term < 2 and drawn[screen][term])) * scale - self.values[screen][term]
                for screen in seen
            ]
            shared = median(changes) if len(changes) > 2 else changes[0]
            for screen, change in zip(seen, changes, strict=True):
                change, variances, variance = (
                    change - shared,
                    self.variances[screen],
                    doubt * scale * scale / information[screen][term] + play,
                )
                before = variances[term] + DRIFT_MM * DRIFT_MM
                if change * change > JUMP_SIGMAS * JUMP_SIGMAS * (before + variance):
                    before, self.jumped[screen] = 1.0, True
                share = before / (before + variance)
                self.values[screen][term] += share * change
                variances[term] = share * variance
                if term < 2:
                    self.measured[screen] = True
        self._find_agreement()

    def known(self, screen: int) -> tuple[float, float, float] | None:
        """The screen's errors for show, once it has been measured. A diagonal that could be chance is given as none."""
        (across, along, diagonal), variances = self.values[screen], self.variances[screen]
        if min(variances[:2]) >= 1:
            return None
        return round(across, 3), round(along, 3), round(diagonal, 2) if diagonal**2 > 6 * variances[2] else 0.0

    def restart(self, screen: int, offset_mm: tuple[float, float]) -> None:
        self.values[screen] = [*offset_mm, 0.0]
        self.variances[screen][2] = 1.0

    def loosen(self, screen: int) -> None:
        """A large error is measured short, so what was measured before the reference was moved counts for little."""
        self.variances[screen][:2] = [USEFUL_MM**2] * 2

    def _find_agreement(self) -> None:
        known = [screen for screen, variance in enumerate(self.variances) if variance[0] < 1 or variance[1] < 1]
        values = self.values
        group = [screen for screen in known if hypot(values[screen][0], values[screen][1]) < AGREE_MM]
        if 2 * len(group) <= len(known):
            for x, y, _ in [values[screen] for screen in known]:
                rival = [screen for screen in known if hypot(values[screen][0] - x, values[screen][1] - y) < AGREE_MM]
                group = rival if len(rival) > len(group) else group
        if not group:
            return
        centre = [median(term) for term in zip(*[values[screen] for screen in group], strict=True)]
        for screen in known:
            x, y, diagonal = values[screen]
            values[screen] = [x - centre[0], y - centre[1], diagonal - centre[2]]
