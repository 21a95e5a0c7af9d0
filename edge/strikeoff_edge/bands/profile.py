"""The bands profile of a page's left, centre and right: signed delta E along the process direction."""

from dataclasses import dataclass

import numpy as np

from strikeoff_edge.bands.sheet import Sheet
from strikeoff_edge.colour import linear_to_xyz, xyz_to_lab

REGIONS = ("left", "centre", "right")
_BASELINE_MM = 20  # bands up to about a third of this keep their full height
_LEAST_SEEN = 0.2
_STREAK_DELTA_E = 0.4


@dataclass(frozen=True)
class Profile:
    """Positive is lighter than the background. It is zero where marks left too little `seen`."""

    start_mm: float
    step_mm: float
    delta_e: np.ndarray
    seen: np.ndarray  # the share of the region's width behind each value

    @property
    def positions_mm(self) -> np.ndarray:
        return self.start_mm + self.step_mm * np.arange(len(self.delta_e))


def region_profiles(sheet: Sheet) -> dict[str, Profile]:
    light = sheet.light[sheet.area]
    start_mm = sheet.first_line_mm + sheet.area[0].start * sheet.line_mm
    profiles = {}
    for third, name in enumerate(REGIONS):
        strips = slice(round(third * light.shape[1] / 3), round((third + 1) * light.shape[1] / 3))
        mean, seen = _project(light[:, strips], sheet.marked[:, strips], sheet.line_mm)
        lab = xyz_to_lab(linear_to_xyz(mean))
        delta_e = signed_delta_e(lab, baseline(lab, sheet.line_mm))
        seen = np.where(seen >= _LEAST_SEEN, seen, 0)
        profiles[name] = Profile(start_mm, sheet.line_mm, np.where(seen > 0, delta_e, 0), seen)
    return profiles


def _project(light: np.ndarray, marked: np.ndarray, line_mm: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each line, and the share of it that was not marked.

    A marked cell counts as its strip's level above and below, plus what the rest of its line shows. Leaving it out
    would make a step wherever the tone is uneven across the page.
    """
    strips = light.shape[1]
    clear = (~marked).astype(np.float32)
    total = (clear[:, None] @ light)[:, 0].astype(float)
    seen = clear.sum(1)
    lines = np.flatnonzero(seen < strips)
    reach = round(4 / line_mm)
    for run in np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1) if len(lines) else ():
        near = slice(max(run[0] - reach, 0), run[-1] + 1 + reach)
        weight = clear[near, :, None]
        usual = (light[near] * weight).sum((0, 1)) / max(weight.sum(), 1)
        level = ((light[near] * weight).sum(0) + 1e-3 * usual) / (weight.sum(0) + 1e-3)
        change = (total[run] - clear[run] @ level) / np.maximum(seen[run], 1)[:, None]
        total[run] = level.sum(0) + strips * change
    return total / strips, seen / strips


def baseline(lab: np.ndarray, step_mm: float) -> np.ndarray:
    """A running median of each channel, taken every millimetre."""
    reach, every = min(round(_BASELINE_MM / 2 / step_mm), len(lab) - 1), max(round(1 / step_mm), 1)
    padded = np.pad(lab.T, ((0, 0), (reach, reach)), "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1, 1)[:, ::every]
    lines = np.arange(len(lab))
    return np.stack([np.interp(lines, lines[::every], row) for row in np.sort(windows)[..., reach]], 1)


def count_streaks(sheet: Sheet) -> int:
    """Lines that run the other way, as the bands of a page fed sideways do."""
    clear = ~sheet.marked[::8, :, None]
    light = (sheet.light[sheet.area][::8] * clear).sum(0) / np.maximum(clear.sum(0), 1)
    lab = xyz_to_lab(linear_to_xyz(light))
    stands_out = np.linalg.norm(lab - baseline(lab, sheet.strip_mm), axis=1) > _STREAK_DELTA_E
    return int((stands_out[2:-1] & ~stands_out[1:-2]).sum())


def signed_delta_e(lab: np.ndarray, base: np.ndarray) -> np.ndarray:
    """Equation 1, with the sign of the change in L*.

    Yellow toner hardly moves L*. Where L* is under a fifth of the change, less colour counts as lighter.
    """
    change = lab - base
    delta_e = np.linalg.norm(change, axis=1)
    paler = -(change[:, 1:] * base[:, 1:]).sum(1)
    return np.copysign(delta_e, np.where(np.abs(change[:, 0]) >= delta_e / 5, change[:, 0], paler))
