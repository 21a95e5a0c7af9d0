"""Decides where the suspect lies on the good photo, or that it lies nowhere on it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from strikeoff_edge.compare.field import Agreement, FieldFitter, placed, spread
from strikeoff_edge.compare.scale import reduced
from strikeoff_edge.compare.search import likely_shifts, turned_placement

_CANDIDATES = 3
_CHOOSING_PIXELS = 1_000_000


class Alignment(NamedTuple):
    field: np.ndarray  # from the suspect to the good photo
    doubtful: bool  # little matches and much does not: a large fault, or a like motif elsewhere in the design


def align(good: np.ndarray, suspect: np.ndarray) -> Alignment | None:
    """None when the photos share no pattern."""
    step = int(np.ceil(np.sqrt(min(good.size, suspect.size) / 3 / _CHOOSING_PIXELS)))
    small = reduced(good, step), reduced(suspect, step)
    fitter = FieldFitter(*small)
    if not fitter.has_pattern() or (best := _best_field(fitter, *small)) is None:
        return None
    field, agreement = best
    if step > 1:
        fitter = FieldFitter(good, suspect)
        cells = placed(np.eye(2, 3), suspect.shape).shape
        field = fitter.follow(step * (spread(field, cells, step) + 0.5) - 0.5)
    field = fitter.polish(field, 2)
    return Alignment(field, agreement.locked < min(0.1, agreement.unlike / 2) and not _mostly_alike(agreement))


def _best_field(fitter: FieldFitter, good: np.ndarray, suspect: np.ndarray) -> tuple[np.ndarray, Agreement] | None:
    best, best_merit = None, 0.0
    for placement in _placements(good, suspect):
        rigid = placed(placement, suspect.shape)
        field = fitter.follow(rigid)
        agreement = fitter.agreement(field)
        # A large fault can lead the flow astray.
        if agreement.unlike > agreement.alike and (unmoved := fitter.agreement(rigid)).locked > agreement.locked:
            field, agreement = rigid, unmoved
        merit = agreement.alike + agreement.locked + 0.15 * agreement.overlap
        turned = not np.array_equal(placement[:, :2], np.eye(2))
        # Tossed designs repeat a motif at every angle, so a turned match must be clean all over.
        if turned and (agreement.overlap < 0.5 or agreement.unlike > 0.3 * agreement.alike):
            continue
        if _convincing(agreement) and merit > best_merit:
            best, best_merit = (field, agreement), merit
            if agreement.overlap > 0.75 and agreement.locked > max(0.8 * agreement.alike, 3 * agreement.unlike):
                break
    return best


def _placements(good: np.ndarray, suspect: np.ndarray) -> Iterator[np.ndarray]:
    """The likeliest first, and the dearest to find last."""
    shifts = likely_shifts(good, suspect, _CANDIDATES)
    # Photos are mostly taken of the same place, and a large fault can hide that from the search.
    if all(shift[:, 2].any() for shift in shifts):
        shifts.insert(1, np.eye(2, 3))
    yield from shifts
    if (turned := turned_placement(good, suspect)) is not None:
        yield turned


def _convincing(agreement: Agreement) -> bool:
    """A small overlap must be clean, for motifs resemble each other. A large one may be largely spoilt by a fault."""
    if agreement.overlap < 0.6:
        return agreement.locked >= 0.03 and agreement.unlike <= 0.3 * agreement.alike
    return agreement.locked >= min(0.03, max(0.005, 0.6 * agreement.alike)) or _mostly_alike(agreement)


def _mostly_alike(agreement: Agreement) -> bool:
    """A screen that is absent or far out spoils every motif a little, and leaves no part clean."""
    return agreement.alike > max(0.1, 1.1 * agreement.unlike)
