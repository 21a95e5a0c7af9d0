"""Picks the periodic bands of scanned pages, using what the bands look like as well as where they are."""

from collections.abc import Sequence

import numpy as np

from strikeoff_edge.bands.estimate import Estimate, estimate_auto, estimate_published, merge_twins
from strikeoff_edge.bands.page import Band, Page

_LEAST_LOG_ODDS = 1.0  # more than for a list, since both polarities get a try
_MOST_LIKENESS = 3.0
# Standard deviations of log height and log width, among one roller's bands and among unrelated ones.
_ALIKE, _UNRELATED = np.array([0.25, 0.18]), np.array([0.5, 0.45])


def find_periodic(pages: Sequence[Page], method: str) -> list[Estimate]:
    """Repeats, surest first, whose members index each page's bands. The paper's methods take a single page."""
    if method != "auto":
        return _published(pages[0], method)
    estimates = []
    for light in (False, True):
        chosen = [[n for n, band in enumerate(page.bands) if band.strongest.light == light] for page in pages]
        positions = [[page.bands[n].position_mm for n in own] for page, own in zip(pages, chosen, strict=True)]
        spans = [page.inspected_mm() for page in pages]
        for estimate in estimate_auto(positions, spans, _LEAST_LOG_ODDS - _MOST_LIKENESS):
            _renumber(estimate, chosen)
            bands = [page.bands[n] for page, own in zip(pages, estimate.members, strict=True) for n in own]
            estimate.log_odds = (estimate.log_odds or 0) + _likeness(bands)
            if estimate.log_odds >= _LEAST_LOG_ODDS:
                estimates.append(estimate)
    return merge_twins(sorted(estimates, key=lambda estimate: -(estimate.log_odds or 0)))


def _likeness(bands: list[Band]) -> float:
    """Log odds that these bands have one cause, from how alike they are. It can sway only a close case."""
    looks = np.log([(band.strongest.delta_e, band.strongest.width_mm) for band in bands])
    squares = ((looks - looks.mean(0)) ** 2).sum(0)
    odds = (len(bands) - 1) * np.log(_UNRELATED / _ALIKE) - squares / 2 * (_ALIKE**-2 - _UNRELATED**-2)
    return float(np.clip(odds.sum(), -_MOST_LIKENESS, _MOST_LIKENESS))


def _published(page: Page, method: str) -> list[Estimate]:
    """Phase 1's candidates: the centre region's bands, of the polarity that holds the strongest."""
    central = {n: band.peaks["centre"] for n, band in enumerate(page.bands) if "centre" in band.peaks}
    if not central:
        return []
    light = max(central.values(), key=lambda peak: peak.delta_e).light
    chosen = [n for n, peak in central.items() if peak.light == light]
    estimates = estimate_published([central[n].position_mm for n in chosen], method)
    for estimate in estimates:
        _renumber(estimate, [chosen])
    return estimates


def _renumber(estimate: Estimate, chosen: list[list[int]]) -> None:
    estimate.members = [[own[n] for n in members] for own, members in zip(chosen, estimate.members, strict=True)]
