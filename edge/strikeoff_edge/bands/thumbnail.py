"""A profile made short enough to send and store."""

from typing import Any

import numpy as np

MOST_POINTS = 400


def shrink_profile(start_mm: float, step_mm: float, delta_e: np.ndarray) -> dict[str, Any]:
    """Each point is the largest excursion in its stretch, so that narrow bands keep their height."""
    group = max(-(-len(delta_e) // MOST_POINTS), 1)
    groups = np.pad(delta_e.astype(float), (0, -len(delta_e) % group)).reshape(-1, group)
    extremes = groups[np.arange(len(groups)), np.abs(groups).argmax(1)]
    return {
        "start_mm": round(start_mm + step_mm * (group - 1) / 2, 2),
        "step_mm": round(step_mm * group, 5),
        "delta_e": np.round(extremes, 2).tolist(),
    }
