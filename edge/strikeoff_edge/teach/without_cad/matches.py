"""Finds the shifts at which two frames show the same print."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import cv2
import numpy as np
from scipy import fft

from strikeoff_edge.teach.without_cad.light import log_levels, shrunk_size

CELL_MM, MOST_CELLS = 1.4, 40_000
WANDER_MM, MOST_TILT = 16, 0.06
LEAST_OVERLAP = 0.1
LEAST_LIKENESS = 0.75
MATCHES_FOR_A_PAIR = 4
# Of shifts that match equally well, as on stripes across the web, the least sideways one wins.
SIDEWAYS_COST = 0.002
# Weave has no colour, and the cells of a check differ in little else.
_LESS_LIGHTNESS = (np.eye(3) - 0.6 / 3).astype(np.float32)


class Matches(NamedTuple):
    """Frame `second` shows at a pixel what frame `first` shows at that pixel plus `shifts` (x, y)."""

    first: np.ndarray
    second: np.ndarray
    shifts: np.ndarray
    weights: np.ndarray
    cell: float  # the search's step in pixels


def find_matches(frames: Sequence[np.ndarray], mm_per_pixel: float) -> Matches:
    """A frame may match itself, a repeat further on."""
    shape = frames[0].shape
    cell = max(CELL_MM / mm_per_pixel, np.sqrt(shape[0] * shape[1] / MOST_CELLS), 1)
    columns, rows = size = shrunk_size(shape, cell)
    along = round((1 - LEAST_OVERLAP) * rows)
    across = min(round(WANDER_MM / mm_per_pixel / cell + MOST_TILT * rows), columns // 3)
    padded = fft.next_fast_len(rows + along), fft.next_fast_len(columns + across, real=True)
    ys, xs = np.arange(-along, along + 1), np.arange(-across, across + 1)

    def correlate(product: np.ndarray) -> np.ndarray:
        return fft.irfft(fft.ifft(product, axis=0)[ys], padded[1])[:, xs]

    whole, spectra, energies = np.conj(fft.rfft2(np.ones((rows, columns), np.float32), padded)), [], []
    for frame in frames:
        edges = _edges(frame, size)
        spectra.append(fft.rfft2(edges, padded))
        energies.append(np.maximum(correlate(fft.rfft2((edges**2).sum(0), padded) * whole), 0))
    usual = float(np.median([energy[along, across] for energy in energies])) + 1e-6

    found = []
    for first, second in combinations_with_replacement(range(len(frames)), 2):
        energy = (energies[first] + energies[second][::-1, ::-1]) / 2
        likeness = correlate((spectra[first] * np.conj(spectra[second])).sum(0)) / (energy + 0.002 * usual)
        peaks = [
            (first, second, x - across, y - along, height, energy[round(y), round(x)] / usual)
            for x, y, height in _peaks(likeness, SIDEWAYS_COST * np.abs(xs))
            if first != second or y > along + 1
        ]
        found += sorted(peaks, key=lambda peak: -_weight(*peak[4:]))[:MATCHES_FOR_A_PAIR]
    table = np.array(found).reshape(-1, 6)
    if len(table):  # a near miss, such as the same shapes in other colours, is far worse than the best matches
        table = table[1 - table[:, 4] < 2 * np.median(np.sort(1 - table[:, 4])[: len(frames)]) + 0.06]
    shifts = table[:, 2:4] * (shape[1] / columns, shape[0] / rows)
    return Matches(table[:, 0].astype(int), table[:, 1].astype(int), shifts, _weight(*table[:, 4:].T), cell)


def _weight(likeness: np.ndarray | float, overlap: np.ndarray | float) -> np.ndarray:
    return np.sqrt(overlap) / (1.03 - likeness)


def _edges(frame: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Changes along the web, which leave out the lamp and the selvedge."""
    smooth = cv2.GaussianBlur(cv2.transform(log_levels(frame, size), _LESS_LIGHTNESS), (0, 0), 1.2)
    return np.moveaxis(cv2.Sobel(smooth, cv2.CV_32F, 0, 1, ksize=1), 2, 0)


def _peaks(likeness: np.ndarray, sideways_cost: np.ndarray) -> list[tuple[float, float, float]]:
    """The x, y and height of each peak, between the cells."""
    best = (likeness - sideways_cost).argmax(1)
    ridge, peaks = likeness[np.arange(len(best)), best], []
    for y in 1 + np.flatnonzero((ridge[1:-1] > np.maximum(ridge[:-2], LEAST_LIKENESS)) & (ridge[1:-1] >= ridge[2:])):
        x = best[y]
        if 0 < x < likeness.shape[1] - 1:
            (right, gain_x), (down, gain_y) = _vertex(*likeness[y, x - 1 : x + 2]), _vertex(*likeness[y - 1 : y + 2, x])
            peaks.append((float(x + right), float(y + down), min(float(ridge[y] + gain_x + gain_y), 1.0)))
    return peaks


def _vertex(before: float, at: float, after: float) -> tuple[float, float]:
    """Where a parabola through three values has its top, and how far that is above the middle one."""
    offset = float(np.clip((after - before) / max(2 * (2 * at - before - after), 0.02), -0.5, 0.5))
    return offset, offset * (after - before) / 4
