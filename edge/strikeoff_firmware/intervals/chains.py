"""First guesses at a repeat: chains of evenly spaced bands, grown from pairs."""

from math import log, sqrt

from strikeoff_firmware.intervals.lattice import SHORTEST_MM, Strip, usual_jitter_mm

_PAIR_BUDGET = 16000  # bounds the time; pairs of near neighbours go first
_MOST_SLOTS_APART = 3
_GIVE_UP = 5.0  # a chain ends this far below its best score, at 1 for each empty slot


def grow_chains(strip: Strip, shortest_mm: float) -> "list[tuple[float, float, dict[int, int]]]":
    """Each chain's rough score, its interval, and its bands by slot."""
    at, count = strip.at, len(strip.at)
    if count < 2 or at[-1] < SHORTEST_MM:
        return []
    chains = []
    followed: set[tuple[int, int, int]] = set()
    reach = max(_PAIR_BUDGET // (2 * count), 4)
    density = count / at[-1]
    for first in range(count - 1):
        for slots in range(1, _MOST_SLOTS_APART + 1):
            for second in range(first + 1, min(first + 1 + reach // slots, count)):
                interval = (at[second] - at[first]) / slots
                if interval >= max(shortest_mm, SHORTEST_MM) and (first, second, slots) not in followed:
                    score, interval, links = _follow(at, first, second, slots, density)
                    if len(links) > 3:
                        for (slot, band), (next_slot, next_band) in zip(links[1:], links[2:]):
                            followed.add((band, next_band, next_slot - slot))
                    if len(links) > 2 or slots == 1:
                        chains.append((score, interval, dict(links)))
    return chains


def _follow(
    at: "list[float]", first: int, band: int, slot: int, density: float
) -> "tuple[float, float, list[tuple[int, int]]]":
    """Steps on from a pair, refitting the line at each band that it meets, for as long as that pays."""
    interval = (at[band] - at[first]) / slot
    jitter = 1.3 * usual_jitter_mm(interval)
    links = [(0, first), (slot, band)]
    mean_slot, mean_at, spread = slot / 2, (at[first] + at[band]) / 2, slot * slot / 2
    score = best = 1.0 - slot
    kept, last = 2, len(at) - 1
    while band < last and score > best - _GIVE_UP:
        slot += 1
        lever = slot - mean_slot
        expected = mean_at + lever * interval
        if expected > at[last] + interval / 3:
            break
        nearest, high = band + 1, last
        while nearest < high:
            middle = (nearest + high) >> 1
            if at[middle] + at[middle + 1] < 2 * expected:
                nearest = middle + 1
            else:
                high = middle
        error = at[nearest] - expected
        count = len(links)
        variance = jitter * jitter * (1 + 1 / count + lever * lever / spread)
        gain = -9.0
        if error * error < 16 * variance:
            gain = -log(3.3 * density * sqrt(variance)) - error * error / (2 * variance)
        if gain < -1:
            score -= 1
            continue
        band = nearest
        links.append((slot, band))
        share = count / (count + 1)
        spread += share * lever * lever
        interval += share * lever * error / spread
        mean_slot += lever / (count + 1)
        mean_at += (at[band] - mean_at) / (count + 1)
        score += gain
        if score > best:
            best, kept = score, count + 1
    return best, interval, links[:kept]
