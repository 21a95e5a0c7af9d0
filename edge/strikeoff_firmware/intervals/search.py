"""Finds every repeat that beats chance, on one strip or on several with unknown gaps between them."""

from math import log, sqrt

from strikeoff_firmware.intervals.chains import grow_chains
from strikeoff_firmware.intervals.lattice import Lattice, Strip, usual_jitter_mm

CONVINCING_LOG_ODDS = 0.0  # scattered bands reach it about once in 70 lists, as only the best membership counts
_FURTHER_LOG_ODDS = 1.0  # a second faulty roller is rarer than a first
MOST_REPEATS = 4
_HALVING_COST = 2.0
_CHAINS_REFINED = 8
_MOST_MISSING_LISTED = 2000


class Repeat:
    """One roller's bands. For each strip, `members` index the positions given, and `missing_um` are empty slots."""

    def __init__(self, lattice: Lattice) -> None:
        self.interval_um = round(1000 * lattice.interval)
        self.uncertainty_um = max(round(1000 * lattice.uncertainty()), 1)
        self.log_odds = lattice.log_odds
        self.members: list[list[int]] = []
        self.missing_um: list[list[int]] = []
        for strip, slots, phase in zip(lattice.strips, lattice.members, lattice.phases):
            self.members.append([strip.order[slots[slot]] for slot in sorted(slots)])
            between = range(min(slots), min(max(slots), min(slots) + _MOST_MISSING_LISTED)) if slots else ()
            empty = [phase + slot * lattice.interval for slot in between if slot not in slots]
            self.missing_um.append([strip.origin_um + round(1000 * at) for at in empty if strip.inspected(at, at)])


def find_repeats(
    strips: "list[Strip]", least_log_odds: float = CONVINCING_LOG_ODDS, shortest_um: int = 0
) -> "list[Repeat]":
    """The repeats whose natural-log odds against chance reach `least_log_odds`, each on bands of its own."""
    repeats: list[Repeat] = []
    while len(repeats) < MOST_REPEATS:
        lattice = _best_lattice(strips, shortest_um / 1000)
        if lattice is None or lattice.log_odds < least_log_odds + (_FURTHER_LOG_ODDS if repeats else 0):
            break
        repeats.append(Repeat(lattice))
        strips = [strip.without(slots) for strip, slots in zip(strips, lattice.members)]
    return repeats


def _best_lattice(strips: "list[Strip]", shortest_mm: float) -> "Lattice | None":
    refined: list[Lattice] = []
    for number, slots in _ranked_chains(strips, shortest_mm):
        bands = set(slots.values())
        if any(bands.issubset(set(lattice.members[number].values())) for lattice in refined):
            continue
        refined.append(_refine(_spread_to_all(strips, number, slots)))
        if len(refined) == _CHAINS_REFINED:
            break
    refined.sort(key=lambda lattice: (-lattice.log_odds, lattice.interval))
    for lattice in refined[:2]:
        refined += [_refine(relative) for relative in _relatives(lattice) if relative.interval >= shortest_mm]
    usable = [lattice for lattice in refined if lattice.interval >= shortest_mm]
    if not usable:
        return None
    best = max(usable, key=lambda lattice: lattice.log_odds)
    # A stray that falls midway is a likelier story than a roller that happens to skip nearly every other turn.
    double = Lattice(strips, [_thinned(slots, 2) for slots in best.members])
    holds_most = double.count >= max(0.75 * best.count, 5)
    return double if holds_most and double.log_odds > best.log_odds - _HALVING_COST else best


def _ranked_chains(strips: "list[Strip]", shortest_mm: float) -> "list[tuple[int, dict[int, int]]]":
    """Chains with their strip's number, best first. One gains from chains of its interval on other strips."""
    chains = []
    support: dict[int, dict[int, float]] = {}
    for number, strip in enumerate(strips):
        for score, interval, slots in grow_chains(strip, shortest_mm):
            step = round(100 * log(interval))
            chains.append((score, step, number, slots))
            for near in (step - 1, step, step + 1) if len(strips) > 1 else ():
                scores = support.setdefault(near, {})
                scores[number] = max(scores.get(number, 0.0), score + 1)
    # The index breaks ties, as MicroPython's sort is not stable.
    ranked = sorted(
        (-score - sum([gain for other, gain in support.get(step, {}).items() if other != number]), index)
        for index, (score, step, number, _) in enumerate(chains)
    )
    return [chains[index][2:] for _, index in ranked]


def _spread_to_all(strips: "list[Strip]", number: int, slots: "dict[int, int]") -> Lattice:
    """A chain as a lattice, with the phase on every other strip that takes in most bands."""
    members = [slots if other == number else {} for other in range(len(strips))]
    lattice = Lattice(strips, members)
    if len(strips) == 1:
        return lattice
    gate = 4 * usual_jitter_mm(lattice.interval)
    for other, strip in enumerate(strips):
        if other != number and strip.at:
            options = [_gather(strip, (0, at), lattice, gate, 1) for at in strip.at[:40]]
            fullest = max(options, key=len)
            members[other] = fullest if len(fullest) > 1 else {}
    return Lattice(strips, members)


def _gather(strip: Strip, centre: "tuple[float, float]", lattice: Lattice, gate: float, known: int) -> "dict[int, int]":
    """The nearest band to each slot. The gate widens away from the `known` members that fix the centre."""
    mean_slot, mean_at = centre
    interval, spread = lattice.interval, lattice.spread
    slots: dict[int, int] = {}
    nearest = 0.0
    for band, at in enumerate(strip.at):
        slot = round(mean_slot + (at - mean_at) / interval)
        lever = slot - mean_slot
        error = abs(at - mean_at - lever * interval)
        if error < interval / 4 and error < gate * sqrt(1 + 1 / known + lever * lever / spread):  # noqa: SIM102
            if slot not in slots or error < nearest:
                slots[slot], nearest = band, error
    return slots


def _refine(lattice: Lattice) -> Lattice:
    """Takes in bands and lets members go while the odds rise."""
    for _ in range(12):
        if lattice.interval <= 0:
            break
        best = lattice
        for members in _neighbours(lattice):
            if members != lattice.members and members != best.members:
                other = Lattice(lattice.strips, members)
                if other.log_odds > best.log_odds:
                    best = other
        if best is lattice:
            break
        lattice = best
    return lattice


def _neighbours(lattice: Lattice) -> "list[list[dict[int, int]]]":
    """Memberships worth trying next: gathered at three gates, or less the worst member or one at either end."""
    groups = list(zip(lattice.strips, lattice.centres, lattice.members))
    options = [
        [
            _gather(strip, centre, lattice, gate * lattice.jitter, len(slots)) if slots else {}
            for strip, centre, slots in groups
        ]
        for gate in (2.5, 4, 8)
    ]
    if lattice.freedom > 1:
        _, number, worst = max(lattice.errors())
        for dropped in {worst, min(lattice.members[number]), max(lattice.members[number])}:
            fewer = list(lattice.members)
            fewer[number] = {slot: band for slot, band in fewer[number].items() if slot != dropped}
            options.append(fewer)
    return options


def _relatives(lattice: Lattice) -> "list[Lattice]":
    """The same bands at a half to a fifth of the interval, and the fuller share of them at twice or three times it."""
    options = []
    for factor in (2, 3, 4, 5):
        options.append([{slot * factor: band for slot, band in slots.items()} for slots in lattice.members])
    for factor in (2, 3):
        options.append([_thinned(slots, factor) for slots in lattice.members])
    return [Lattice(lattice.strips, members) for members in options]


def _thinned(slots: "dict[int, int]", factor: int) -> "dict[int, int]":
    shares = [{slot // factor: band for slot, band in slots.items() if slot % factor == turn} for turn in range(factor)]
    return max(shares, key=len)
