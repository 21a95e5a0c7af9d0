"""The light and dark peaks of a bands profile, and their features."""

from dataclasses import dataclass

import numpy as np

from strikeoff_edge.bands.profile import Profile

_EDGE_NOISES = 2.5
_PEAK_NOISES = 5.5
_LEAST_NOISE = 0.02


@dataclass(frozen=True)
class Peak:
    position_mm: float
    light: bool
    delta_e: float  # its height
    width_mm: float  # at half height
    area: float  # delta E times mm
    sharpness_mm: float  # the shorter of its two transitions, from a quarter to three quarters of its height


def threshold(profile: Profile) -> float:
    """The paper's mean plus one standard deviation, capped so that strong bands do not hide weak ones."""
    size = np.abs(profile.delta_e[profile.seen > 0])
    return min(float(size.mean() + size.std()), _PEAK_NOISES * _noise(profile)) if len(size) else np.inf


def _noise(profile: Profile) -> float:
    return max(1.48 * float(np.median(np.abs(profile.delta_e[profile.seen > 0]))), _LEAST_NOISE)


def find_peaks(profile: Profile) -> list[Peak]:
    """Every run beyond the threshold that also stands clear of the page's grain. A change of sign splits a run."""
    if not profile.seen.any():
        return []
    delta_e, noise = profile.delta_e, _noise(profile)
    side = np.sign(delta_e) * (np.abs(delta_e) > max(threshold(profile), _EDGE_NOISES * noise))
    edges = np.flatnonzero(np.diff(side, prepend=0, append=0))
    tops = []
    for start, end in zip(edges[:-1], edges[1:], strict=True):  # noqa: RUF007
        if side[start]:
            tops += [start + top for top in _summits(side[start] * delta_e[start:end], _PEAK_NOISES * noise)]
    peaks: list[Peak] = []
    for top in sorted(tops, key=lambda top: -abs(delta_e[top])):
        if abs(delta_e[top]) * np.sqrt(profile.seen[top]) >= _PEAK_NOISES * noise:
            peak = measure_peak(profile, top)
            # A broad band that dips under the threshold is still one band.
            if not any(overlap(peak, stronger) for stronger in peaks):
                peaks.append(peak)
    return sorted(peaks, key=lambda peak: peak.position_mm)


def overlap(first: Peak, second: Peak) -> bool:
    reach_mm = max(first.width_mm / 2, second.width_mm / 2, 0.7)
    return first.light == second.light and abs(first.position_mm - second.position_mm) < reach_mm


def _summits(run: np.ndarray, least_dip: float) -> list[int]:
    """The top of a run, and any other top beyond a dip to under half its height."""
    top = int(run.argmax())
    tops = [top]
    for direction in (1, -1):
        flank = run[top::direction]
        floor = np.minimum.accumulate(flank)
        risen = np.flatnonzero((flank > 2 * floor) & (flank > floor + least_dip))
        if len(risen):
            tops += [top + direction * int(risen[0] + at) for at in _summits(flank[risen[0] :], least_dip)]
    return tops


def measure_peak(profile: Profile, top: int) -> Peak:
    shape = profile.delta_e / profile.delta_e[top]
    before, after = (
        np.array([_fall(flank, level) for level in (0.75, 0.5, 0.25)]) for flank in (shape[top::-1], shape[top:])
    )
    height = abs(float(profile.delta_e[top]))
    body = shape[max(top - int(before[2]) - 1, 0) : top + int(after[2]) + 2]
    return Peak(
        position_mm=float(profile.start_mm + profile.step_mm * (top + (after[1] - before[1]) / 2)),
        light=bool(profile.delta_e[top] > 0),
        delta_e=height,
        width_mm=float(profile.step_mm * (before[1] + after[1])),
        area=float(profile.step_mm * height * body.clip(0).sum()),
        sharpness_mm=float(profile.step_mm * min(before[2] - before[0], after[2] - after[0])),
    )


def _fall(flank: np.ndarray, level: float) -> float:
    """How many samples from the top a flank first drops below `level`."""
    below = int((flank < level).argmax())
    if not below:
        return len(flank) - 1.0
    return below - float((level - flank[below]) / (flank[below - 1] - flank[below]))
