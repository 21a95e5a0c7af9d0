"""Chooses where a spot or line falls, so that it can be seen."""

import cv2
import numpy as np

from strikeoff_edge.colour import to_lab
from strikeoff_edge.sources.simulator.faults import LINES, RECURRING_SPOTS, Fault
from strikeoff_edge.sources.simulator.marks import Patch
from strikeoff_edge.sources.simulator.press import Press

_EDGE_SHARE = 0.12
_SINGLE_MARK_WINDOW_MM = 60
_STEP = 2


def _showing(press: Press, fault: Fault, patch: Patch) -> np.ndarray:
    """Where the mark would stand out."""
    lightness = to_lab(press.design.colours)[:, 0]
    covers = np.stack([press.cover(index, patch)[::_STEP, ::_STEP] for index in range(len(lightness))])
    if fault.screen:
        own = covers[fault.screen - 1]
        if fault.kind == "screen_damage":
            return covers[lightness <= lightness[fault.screen - 1]].max(0) < 20
        return (own >= 0.7 * own.max()) & (np.delete(covers, fault.screen - 1, 0).max(0, initial=0) < 20)
    depth = np.max([cover * np.float32(90 - light) for cover, light in zip(covers, lightness, strict=True)], 0)
    return depth <= np.median(depth) if fault.kind in ("stain", "hole") else depth >= 0.45 * depth.max()


def place(press: Press, fault: Fault, rng: np.random.Generator, fixed_along: bool) -> None:
    """Set `x_mm` unless it is given, and move a spot on from `start_mm` unless it is `fixed_along`."""
    design, (left_mm, right_mm) = press.design, press.view_mm
    if press.cloth.width_mm is not None:
        left_mm = max(left_mm, press.cloth.selvedge_mm)
        right_mm = min(right_mm, press.cloth.width_mm - press.cloth.selvedge_mm)
    is_line = fault.kind in LINES
    length_mm = design.repeat_mm[1] if is_line or fault.kind in RECURRING_SPOTS else _SINGLE_MARK_WINDOW_MM
    margin_mm = fault.size_mm + 1
    box_mm = fault.start_mm - margin_mm, left_mm, length_mm + 2 * margin_mm, right_mm - left_mm
    top, left, rows, columns = (round(value / design.pitch_mm) for value in box_mm)
    patch = Patch(top, left, rows, columns, design.pitch_mm)
    showing = _showing(press, fault, patch).astype(np.uint8)
    across_mm, along_mm = patch.across_mm[::_STEP], patch.along_mm[::_STEP]
    if is_line:
        merit = np.broadcast_to(showing.mean(0), showing.shape)
    else:
        merit = np.minimum(
            cv2.distanceTransform(showing, cv2.DIST_L2, 3) * _STEP * design.pitch_mm, 0.8 * fault.size_mm
        )
    if fault.x_mm is None:
        allowed = np.abs(across_mm - (left_mm + right_mm) / 2) < (0.5 - _EDGE_SHARE) * (right_mm - left_mm)
    else:
        allowed = np.arange(len(across_mm)) == np.abs(across_mm - fault.x_mm).argmin()
    if fixed_along:
        allowed = allowed & (np.abs(along_mm - fault.start_mm) <= _STEP * design.pitch_mm)
    else:
        allowed = allowed & (along_mm >= fault.start_mm + margin_mm)
    best = np.argwhere(allowed & (merit >= 0.9 * merit[allowed].max()))
    row, column = best[rng.integers(len(best))]
    fault.x_mm = float(across_mm[column]) if fault.x_mm is None else fault.x_mm
    if not (is_line or fixed_along):
        fault.start_mm = float(along_mm[row, 0])
