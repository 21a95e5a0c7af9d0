"""Figures for aiming a camera that has no job yet: focus and exposure."""

from typing import Any

import cv2
import numpy as np

DARK, BRIGHT_ENOUGH, MOST_CLIPPED = 0.1, 0.55, 0.01
SHARP_ENOUGH = 0.4  # About that of a blur of 1.5 pixels.
_CROP = 384


def sharpness(pixels: np.ndarray) -> float:
    """In the middle of the view: 1 for edges one pixel wide, and near 0 for a blur.

    It is the share of an edge's steepness that a further blur takes away, so contrast and light do not matter.
    """
    top, left = (max(0, (side - _CROP) // 2) for side in pixels.shape[:2])
    middle = pixels[top : top + _CROP, left : left + _CROP, 1].astype(np.float32)
    figures = []
    for image in (middle, np.ascontiguousarray(middle.T)):
        # Averaging along the edge, and counting only the steepest, keeps sensor noise from passing for detail.
        calm = cv2.blur(image, (1, 3))
        steep, blurred = (np.percentile(np.abs(np.diff(view)), 99.5) for view in (calm, cv2.blur(calm, (7, 1))))
        figures.append(float(np.clip((1 - blurred / steep) * 7 / 6, 0, 1)) if steep > 2 else 0.0)
    # The better direction, since motion blurs one, and stripes have edges in only one.
    return max(figures)


def exposure(pixels: np.ndarray) -> tuple[float, float]:
    """The level of the brightest hundredth of the view, from 0 to 1, and the share of it that is clipped."""
    brightest = pixels[::4, ::4].max(axis=2)
    return float(np.percentile(brightest, 99)) / 255, float(np.mean(brightest >= 254))


def exposure_advice(level: float, clipped: float) -> str | None:
    if clipped > MOST_CLIPPED:
        return f"{clipped:.0%} of the view is burnt out: shorten exposure_us or close the aperture"
    if level < DARK:
        return "The view is black: check the lamp and the lens cap"
    if level < BRIGHT_ENOUGH:
        return "The view is dim: add light, open the aperture or raise gain"
    return None


def focus_advice(focus: float) -> str | None:
    if focus < SHARP_ENOUGH:
        return "The view is soft: with printed cloth in view, turn the focus ring until the figure peaks"
    return None


class Aim:
    """The figures for one view, beside the best focus of the last minute or so."""

    def __init__(self) -> None:
        self._best_focus = 0.0

    def measure(self, pixels: np.ndarray) -> dict[str, Any]:
        focus, (level, clipped) = sharpness(pixels), exposure(pixels)
        self._best_focus = max(focus, 0.998 * self._best_focus)
        return {
            "columns": pixels.shape[1],
            "focus": round(focus, 3),
            "best_focus": round(self._best_focus, 3),
            "exposure": round(level, 3),
            "clipped": round(clipped, 4),
            "advice": exposure_advice(level, clipped) or focus_advice(focus),
        }
