"""A lattice of slots fitted to bands, and the odds that it is no accident.

Chance scatters bands evenly. A roller prints on some share of its slots, a little off centre, among scattered
strays. Interval, phase, jitter and share are integrated out, so the odds already pay for having searched.
"""

from math import exp, floor, lgamma, log, pi, sqrt

SHORTEST_MM = 2.0
_JITTER_WEIGHT = 4  # the prior on jitter counts as this many observed bands
_SLIPPING = 3  # a slipping roller has this many times the usual jitter
_INTERVAL_RANGE = 2.7  # natural logs spanned by the intervals one would have believed, such as 20 to 300 mm
_DOUBT = {3: 1.5, 4: 0.7}  # a faulty roller seldom leaves so few bands, and chance often does


def usual_jitter_mm(interval_mm: float) -> float:
    return 0.22 + 0.0015 * interval_mm


class Strip:
    """The bands on one page or stretch of web, and the spans where they were looked for.

    Distances come as integer micrometres and are held from the strip's own origin, which suits 32-bit floats.
    """

    def __init__(self, positions_um: "list[int]", spans_um: "list[tuple[int, int]] | None" = None) -> None:
        self.order = sorted(range(len(positions_um)), key=lambda index: (positions_um[index], index))
        self.origin_um = positions_um[self.order[0]] if positions_um else 0
        self.at = [(positions_um[index] - self.origin_um) / 1000 for index in self.order]
        if spans_um:
            self.spans = [((start - self.origin_um) / 1000, (end - self.origin_um) / 1000) for start, end in spans_um]
        else:
            last = self.at[-1] if self.at else 0.0
            margin = max(last / max(len(self.at) - 1, 1) / 2, 1.0)
            self.spans = [(-margin, last + margin)]

    def without(self, members: "dict[int, int]") -> "Strip":
        """A copy that lacks these members. The rest keep their places in the caller's list."""
        taken = set(members.values())
        kept = [band for band in range(len(self.at)) if band not in taken]
        rest = Strip([])
        rest.origin_um, rest.spans = self.origin_um, self.spans
        rest.order, rest.at = [self.order[band] for band in kept], [self.at[band] for band in kept]
        return rest

    def inspected(self, low: float = -1e30, high: float = 1e30) -> "list[tuple[float, float]]":
        return [(max(start, low), min(end, high)) for start, end in self.spans if end > low and start < high]


def _log_beta(first: float, second: float) -> float:
    return lgamma(first) + lgamma(second) - lgamma(first + second)


def _log_mixture(usual: float, rare: float) -> float:
    top = max(usual, rare)
    return top + log(0.88 * exp(usual - top) + 0.12 * exp(rare - top))


def _log_fill(printed: int, empty: int) -> float:
    """Most rollers mark on most turns, but any share is possible."""
    return _log_mixture(_log_beta(printed + 6, empty + 1.5) - _log_beta(6, 1.5), _log_beta(printed + 1, empty + 1))


class Lattice:
    """A least-squares fit with one interval and a phase for each strip. `members` map slots to bands, by strip."""

    def __init__(self, strips: "list[Strip]", members: "list[dict[int, int]]") -> None:
        self.strips, self.members = strips, members
        self.count = sum(len(slots) for slots in members)
        self.centres = []
        spread = product = 0.0
        for strip, slots in zip(strips, members):
            mean_slot = sum(slots) / (len(slots) or 1)
            mean_at = sum([strip.at[band] for band in slots.values()]) / (len(slots) or 1)
            self.centres.append((mean_slot, mean_at))
            for slot, band in slots.items():
                spread += (slot - mean_slot) ** 2
                product += (slot - mean_slot) * (strip.at[band] - mean_at)
        self.spread = spread
        self.interval = product / spread if spread else 0.0
        self.phases = [mean_at - self.interval * mean_slot for mean_slot, mean_at in self.centres]
        self.freedom = self.count - 1 - len([slots for slots in members if slots])
        self.squares = sum([error * error for error, _, _ in self.errors()])
        prior_squares = _JITTER_WEIGHT * usual_jitter_mm(self.interval) ** 2
        self.jitter = sqrt((prior_squares + self.squares) / (_JITTER_WEIGHT + max(self.freedom, 0)))
        self.log_odds = self._log_odds() if self.interval >= SHORTEST_MM and self.freedom > 0 else -1e9

    def errors(self) -> "list[tuple[float, int, int]]":
        """How far each member lies from its slot, with its strip's number and the slot."""
        return [
            (abs(strip.at[band] - self.phases[number] - slot * self.interval), number, slot)
            for number, strip in enumerate(self.strips)
            for slot, band in self.members[number].items()
        ]

    def uncertainty(self) -> float:
        """Half the 95 % range of the interval; the fraction approximates Student's t."""
        return (1.96 + 3 / (_JITTER_WEIGHT + self.freedom)) * self.jitter / sqrt(self.spread)

    def _log_odds(self) -> float:
        usual_mm = usual_jitter_mm(self.interval)
        evenness = _log_mixture(self._log_evenness(usual_mm), self._log_evenness(_SLIPPING * usual_mm))
        evenness -= log(self.interval * _INTERVAL_RANGE * sqrt(self.spread))
        for slots in self.members:
            if slots:
                evenness -= log(self.interval * sqrt(len(slots)))
        return evenness + max(self._log_occupancy(False), self._log_occupancy(True)) - _DOUBT.get(self.count, 0)

    def _log_evenness(self, jitter_mm: float) -> float:
        """The density of the members' errors, when the jitter is only known to be about this."""
        prior_squares, half = _JITTER_WEIGHT * jitter_mm * jitter_mm, (_JITTER_WEIGHT + self.freedom) / 2
        scale = lgamma(half) - lgamma(_JITTER_WEIGHT / 2) - self.freedom / 2 * log(pi)
        return scale + _JITTER_WEIGHT / 2 * log(prior_squares) - half * log(prior_squares + self.squares)

    def _log_occupancy(self, partly: bool) -> float:
        """The odds from which bands and slots are taken: throughout, or `partly`, from first member to last.

        A fault may start or stop on the way. Judged on that stretch alone, it pays for the choice of stretch.
        """
        total, empty = 0.0, 0
        for strip, slots, phase in zip(self.strips, self.members, self.phases):
            bands, spans = len(strip.at), strip.spans
            if partly:
                total -= log(1 + bands * (bands + 1) / 2)
            if not slots:
                empty += 0 if partly else int(sum([end - start for start, end in spans]) / self.interval)
                continue
            if partly:
                low, high = phase + (min(slots) - 0.5) * self.interval, phase + (max(slots) + 0.5) * self.interval
                bands, spans = len([at for at in strip.at if low <= at <= high]), strip.inspected(low, high)
            length, places = 0.0, 0
            for start, end in spans:
                length += end - start
                places += floor((end - phase) / self.interval) - floor((start - phase) / self.interval)
            empty += max(places - len(slots), 0)
            strays = max(bands - len(slots), 0)
            total += len(slots) * log(max(length, 1.0)) + lgamma(strays + 1) - lgamma(strays + len(slots) + 1)
        return total + _log_fill(self.count, empty)
