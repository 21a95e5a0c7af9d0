"""How a repeat fits around the screen, and how it joins its neighbour across the web."""

import numpy as np

STANDARD_CIRCUMFERENCES_MM = (640, 725, 819, 914, 1018)
# Engravers stretch a design by about this much to close it around the screen.
FIT_TOLERANCE = 0.01
# A side joins when it steps no more than this many times as much as neighbouring columns do.
_JOIN_STEPS = 2.5


def repeats_around(length_mm: float, circumference_mm: float, tolerance: float = FIT_TOLERANCE) -> int | None:
    """How many repeats of this length go around, if a whole number does."""
    count = round(circumference_mm / length_mm)
    return count if abs(count * length_mm / circumference_mm - 1) <= tolerance else None


def _dropped(covers: np.ndarray) -> np.ndarray:
    rows = covers.shape[1]
    dropped = np.roll(covers, rows // 2, 1)
    if rows % 2:
        for cover in dropped:
            cover[:] = (cover.astype(np.uint16) + np.roll(cover, 1, 0) + 1) // 2
    return dropped


def looks_half_drop(covers: np.ndarray) -> bool:
    """Whether the right side runs on into the left one only when that is dropped by half a repeat."""
    if covers.shape[2] < 4:
        return False
    sides = covers[:, :, [0, 1, -2, -1]]
    left, beside_left, beside_right, right = np.moveaxis(sides.astype(np.float32), 2, 0)
    usual = (np.abs(left - beside_left).mean() + np.abs(right - beside_right).mean()) / 2
    straight, dropped = np.abs(right - left).mean(), np.abs(right - _dropped(sides)[:, :, 0]).mean()
    return bool(dropped <= _JOIN_STEPS * usual + 0.05 and straight > 2 * max(dropped, usual) + 0.05)


def unfold_half_drop(covers: np.ndarray) -> np.ndarray:
    """The straight repeat, twice as wide."""
    return np.concatenate([covers, _dropped(covers)], 2)
