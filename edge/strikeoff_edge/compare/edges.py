"""How far each edge of the design lies from where the good photo has it."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.compare.field import warp
from strikeoff_edge.teach.layers import commonest_colours, label_colours

REACH_PX = 7
# Edge points within about this distance share their errors, for they lie on the same few threads.
RAGGED_PX = 8
_SIDE_PX = 3
_MOST_POINTS = 1500
_LEAST_CONTRAST_LEVELS = 25
_SAME_DYE_LEVELS = 28
_THIN_LINE_SHARE = 0.03


class Edges(NamedTuple):
    dyes: np.ndarray  # uint8 sRGB
    points: np.ndarray  # (n, 2) whole pixels, x and y
    normals: np.ndarray  # (n, 2), from the first side to the second
    sides: np.ndarray  # (n, 2) numbers of dyes, the lower first
    shifts_px: np.ndarray  # (n,) along the normal: where the suspect has the edge, minus where it should be
    weights: np.ndarray  # (n,) from 0 to 1: how well the shifted edge matches
    change: np.ndarray  # (n, steps, 3): the colours across the shifted edge minus those wanted, first side first


def measure_edges(reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray, colours: np.ndarray) -> Edges:
    """Slides the colour profile across each edge of the aligned reference over the suspect. Both are smoothed."""
    across, along = colour_slopes(reference)
    clear = cv2.erode(seen, np.ones((2 * _SIDE_PX + 1,) * 2, np.uint8), borderValue=0)
    found = np.flatnonzero(cv2.bitwise_and(cv2.Canny(across, along, 45, 70, L2gradient=True), clear) > 0)
    rows, columns = np.divmod(found[:: 1 + len(found) // _MOST_POINTS], reference.shape[1])
    points = np.stack([columns, rows], 1)
    if not len(points):
        return Edges(colours, points, np.zeros((0, 2)), points, np.zeros(0), np.zeros(0), np.zeros((0, 1, 3)))
    normals = _normals(across[rows, columns], along[rows, columns])
    wanted = _profiles(reference, points, normals, _SIDE_PX)
    shown = _profiles(suspect, points, normals, _SIDE_PX + REACH_PX)
    ends = _side_colours(wanted)
    dyes = _dyes(colours, ends.reshape(-1, 3))
    sides = label_colours(ends.astype(np.uint8), dyes).T
    contrast = ((ends[0] - ends[1]) ** 2).sum(1)
    costs = np.array([_cost(shown[start : start + len(wanted)] - wanted) for start in range(2 * REACH_PX + 1)])
    costs /= contrast + 1
    # In hatching the next line matches as well as the right one: the nearer wins.
    best = (costs + 0.0004 * np.arange(-REACH_PX, REACH_PX + 1)[:, None] ** 2).argmin(0)
    before, at, after = (costs[np.clip(best + way, 0, 2 * REACH_PX), np.arange(len(best))] for way in (-1, 0, 1))
    shifts = best - REACH_PX + np.clip(0.5 * (before - after) / np.maximum(before - 2 * at + after, 1e-6), -0.5, 0.5)
    keep = (sides[:, 0] != sides[:, 1]) & (contrast > _LEAST_CONTRAST_LEVELS**2) & (np.abs(best - REACH_PX) < REACH_PX)
    way = np.where(sides[:, 0] < sides[:, 1], 1, -1).astype(np.float32)
    steps = np.arange(-_SIDE_PX, _SIDE_PX + 1) * way.astype(int)[:, None] + _SIDE_PX
    each = np.arange(len(points))[:, None]
    change = shown[steps + best[:, None], each] - wanted[steps, each]
    parts = points, normals * way[:, None], np.sort(sides, 1), shifts * way, 1 / (1 + (at / 0.04) ** 2), change
    return Edges(dyes, *(part[keep] for part in parts))


def colour_slopes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change of each channel per pixel, across and along, as int16 in eighths of a level."""
    return cv2.Sobel(image, cv2.CV_16S, 1, 0), cv2.Sobel(image, cv2.CV_16S, 0, 1)


def _normals(across: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Unit (x, y) directions of fastest colour change, from (points, 3) slopes."""
    across, along = across.astype(np.float32), along.astype(np.float32)
    angle = 0.5 * np.arctan2(2 * (across * along).sum(1), (across**2 - along**2).sum(1))
    return np.stack([np.cos(angle), np.sin(angle)], 1)


def _profiles(image: np.ndarray, points: np.ndarray, normals: np.ndarray, reach_px: int) -> np.ndarray:
    """Colours along each normal, as (steps, points, 3)."""
    steps = np.arange(-reach_px, reach_px + 1, dtype=np.float32)[:, None, None]
    return warp(image, points.astype(np.float32) + steps * normals).astype(np.float32)


def _dyes(colours: np.ndarray, side_colours: np.ndarray) -> np.ndarray:
    """The colours between which edges run: the flat ones, and those of lines too thin to be flat anywhere."""
    unknown = side_colours[np.abs(side_colours.T.copy() - colours[..., None]).max(1).min(0) > _SAME_DYE_LEVELS]
    if len(unknown) >= (fewest := max(30, _THIN_LINE_SHARE * len(side_colours))):
        colours = np.concatenate([colours, commonest_colours(unknown, fewest)[:4]])
    # Moire splits one dye into several hues of the same lightness; the commonest stands for them all.
    difference = colours[:, None] - colours.astype(np.int16)
    same = (np.abs(difference).max(2) <= _SAME_DYE_LEVELS) & (np.abs(difference.mean(2)) <= _SAME_DYE_LEVELS / 2)
    return colours[same.argmax(1) == np.arange(len(colours))]


def _side_colours(profiles: np.ndarray) -> np.ndarray:
    """Where the colour stops changing on each side, which for a thin line is its middle; as (2, points, 3)."""
    progress = (profiles * (profiles[_SIDE_PX + 1] - profiles[_SIDE_PX - 1])).sum(2)
    steps = progress[:_SIDE_PX].argmin(0), _SIDE_PX + 1 + progress[_SIDE_PX + 1 :].argmax(0)
    return profiles[np.array(steps), np.arange(profiles.shape[1])]


def _cost(difference: np.ndarray) -> np.ndarray:
    return (difference * difference).mean(0) @ np.ones(3, np.float32)
