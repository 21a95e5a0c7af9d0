"""Stripes match when slid along themselves, so their direction has to say what their matches cannot."""

from collections.abc import Sequence

import cv2
import numpy as np

from strikeoff_edge.teach.without_cad.light import log_levels, shrunk_size
from strikeoff_edge.teach.without_cad.matches import CELL_MM, WANDER_MM
from strikeoff_edge.teach.without_cad.repeat import Repeat, find_repeat

# Stripes change with this share of the energy along themselves that they do across.
STRIPE_RATIO = 0.03
MOST_LEAN = 0.2
# Stripes along the web repeat at any length.
STRIPE_REPEAT_MM = 80


def find_any_repeat(frames: Sequence[np.ndarray], mm_per_pixel: float, circumference_mm: float) -> Repeat | None:
    size = shrunk_size(frames[0].shape, max(CELL_MM / mm_per_pixel, 1))
    cells = np.array([cv2.GaussianBlur(log_levels(frame, size), (0, 0), 1.2) for frame in frames])
    along, across = np.gradient(cells, axis=(1, 2))
    if (lean := _lean(along, across)) is not None:
        # They say nothing of the scale, which is taken as given.
        length = circumference_mm / max(round(circumference_mm / STRIPE_REPEAT_MM), 1) / mm_per_pixel
        step = length * np.array([lean, 1]) / np.hypot(lean, 1)
        lefts = _wander(across[:, size[1] // 2 - 2 : size[1] // 2 + 2].mean(1)) * frames[0].shape[1] / size[0]
        return Repeat(step, {number: (left, 0) + step * (0.382 * number % 1) for number, left in enumerate(lefts)})
    repeat = find_repeat(frames, mm_per_pixel)
    if repeat and (lean := _lean(across, along)) is not None:
        way = np.array([-lean, 1]) / np.hypot(lean, 1)
        places = {number: way * (place @ way) for number, place in repeat.places.items()}
        return Repeat(way * (repeat.step @ way), places, same_across=True)
    return repeat


def _lean(with_stripes: np.ndarray, over_stripes: np.ndarray) -> float | None:
    """The stripes' slope against the first of these two gradients' axes, if they are stripes."""
    energy = float((over_stripes**2).sum())
    lean = -float((with_stripes * over_stripes).sum()) / (energy + 1e-9)
    striped = abs(lean) < MOST_LEAN and ((with_stripes + lean * over_stripes) ** 2).sum() < STRIPE_RATIO * energy
    return lean if striped else None


def _wander(profiles: np.ndarray) -> np.ndarray:
    """How many cells each frame's profile across the web lies from the first one's."""
    reach, lefts = min(round(WANDER_MM / CELL_MM), profiles.shape[1] // 3), [0]
    for profile in profiles[1:]:
        costs = cv2.matchTemplate(profiles[0][None], profile[None, reach:-reach], cv2.TM_SQDIFF)[0]
        # Even stripes match at several shifts: the cloth has moved little since the last frame.
        moved = np.abs(np.arange(len(costs)) - reach - lefts[-1])
        lefts.append(int((costs + 0.01 * np.ptp(costs) * moved).argmin()) - reach)
    return np.array(lefts)
