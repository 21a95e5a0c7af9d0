"""Intervals from lists of band positions."""

from collections.abc import Sequence
from pathlib import Path

from strikeoff_edge.bands.estimate import estimate_auto, estimate_published, merge_twins
from strikeoff_edge.bands.findings import Report, build_report
from strikeoff_edge.bands.machine import Roller
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.lists import read_numbers

MAX_POSITION_MM = 1e9


def read_positions(path: str | Path) -> list[float]:
    """The file's positions in order; one that is given twice is one band."""
    positions = sorted({round(at, 3) for at in read_numbers(path)})
    if any(abs(at) > MAX_POSITION_MM for at in positions):
        raise InputError(f"{path}: a position is beyond {MAX_POSITION_MM / 1e6:g} km; give them in mm")
    return positions


def judge_lists(lists: Sequence[Sequence[float]], method: str = "auto", rollers: Sequence[Roller] = ()) -> list[Report]:
    """A report for each list. With `auto` they pool their evidence; the paper's methods take each alone."""
    if method != "auto" and len(lists) != 1:
        return [judge_lists([positions], method, rollers)[0] for positions in lists]
    estimates = merge_twins(estimate_auto(lists)) if method == "auto" else estimate_published(lists[0], method)
    return [
        build_report([{"position_mm": at} for at in positions], estimates, number, rollers, method)
        for number, positions in enumerate(lists)
    ]
