"""Runs any of the four interval methods and puts their answers in one form."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from strikeoff_edge.errors import InputError
from strikeoff_firmware.intervals.lattice import Strip
from strikeoff_firmware.intervals.search import CONVINCING_LOG_ODDS, find_repeats

MAX_BANDS = {"auto": 2000, "histogram": 2000, "cost": 60, "synthetic": 60}


@dataclass
class Estimate:
    """One repeat. For each page or list, `members` index its bands, and `synthetic_mm` fill the gaps between them."""

    interval_mm: float
    members: list[list[int]]
    synthetic_mm: list[list[float]]
    uncertainty_mm: float | None = None
    log_odds: float | None = None
    fitting_error: float | None = None


def _check_count(count: int, method: str) -> None:
    if count > MAX_BANDS[method]:
        advice = "use --method auto" if count <= MAX_BANDS["auto"] else "take a shorter stretch"
        raise InputError(f"{count} bands, and the limit of the {method} method is {MAX_BANDS[method]}; {advice}")


def estimate_auto(
    positions_mm: Sequence[Sequence[float]],
    spans_mm: Sequence[Sequence[tuple[float, float]]] | None = None,
    least_log_odds: float = CONVINCING_LOG_ODDS,
) -> list[Estimate]:
    """The repeats common to these pages or lists, whose distances from one another are unknown."""
    _check_count(sum(map(len, positions_mm)), "auto")
    strips = [
        Strip([round(1000 * at) for at in positions], [(round(1000 * low), round(1000 * high)) for low, high in spans])
        for positions, spans in zip(positions_mm, spans_mm or [()] * len(positions_mm), strict=True)
    ]
    return [
        Estimate(
            repeat.interval_um / 1000,
            repeat.members,
            [[at / 1000 for at in missing] for missing in repeat.missing_um],
            repeat.uncertainty_um / 1000,
            repeat.log_odds,
        )
        for repeat in find_repeats(strips, least_log_odds)
    ]


def estimate_published(positions_mm: Sequence[float], method: str) -> list[Estimate]:
    """The repeat that one of the paper's methods finds on a single page or list, if any."""
    # Imported here so that `strikeoff interval` starts without NumPy.
    import numpy as np

    from strikeoff_edge.bands import published

    index = {at: number for number, at in enumerate(positions_mm)}
    _check_count(len(index), method)
    estimator = {"histogram": published.by_histogram, "cost": published.by_cost, "synthetic": published.by_synthetic}
    found = estimator[method](np.array(sorted(index), float))
    if found is None:
        return []
    members = [index[at] for at in found.bands if at in index]
    synthetic = [at for at in found.bands if at not in index]
    error = None if method == "histogram" else found.error
    return [Estimate(found.interval_mm, [members], [synthetic], fitting_error=error)]


def merge_twins(estimates: list[Estimate]) -> list[Estimate]:
    """Joins repeats of one interval: a roller with two flaws, or a flaw that prints light beside dark."""
    kept: list[Estimate] = []
    for estimate in estimates:
        for twin in kept:
            gap_mm = abs(twin.interval_mm - estimate.interval_mm)
            if gap_mm <= math.hypot(twin.uncertainty_mm or 0, estimate.uncertainty_mm or 0):
                twin.members = [a + b for a, b in zip(twin.members, estimate.members, strict=True)]
                twin.synthetic_mm = [a + b for a, b in zip(twin.synthetic_mm, estimate.synthetic_mm, strict=True)]
                break
        else:
            kept.append(estimate)
    return kept
