"""Brings the good photo to the suspect's lighting, without letting a fault pass for light."""

import cv2
import numpy as np

from strikeoff_edge.teach.sampling import middle, spread_samples

_CELL_PX = 4
# Added to every level before taking ratios, so that near-black cloth does not set the gain.
_FLOOR_LEVELS = 20.0
_LAMP_REACH_CELLS = 10


def relight(reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The aligned good photo under the suspect's light. `seen` is 255 where both photos show the cloth."""
    size = [max(1, side // _CELL_PX) for side in suspect.shape[1::-1]]
    before, after, whole = (cv2.resize(cv2.blur(image, (4, 4)), size) for image in (reference, suspect, seen))
    usable = whole == 255
    if not usable.any():
        return reference
    ratio = np.log((after + np.float32(_FLOOR_LEVELS)) / (before + np.float32(_FLOOR_LEVELS)))
    gain = np.broadcast_to(middle(ratio.reshape(-1, 3)[spread_samples(usable, 2000)]), ratio.shape)
    for outlier in (0.12, 0.07):
        rest = ratio - gain
        trust = usable / (1 + cv2.transform(rest * rest, np.ones((1, 3))) / (3 * outlier**2)) ** 2
        total = np.dstack([rest * trust[..., None], trust])
        for _ in range(2):
            total = cv2.blur(total, (2 * _LAMP_REACH_CELLS + 1,) * 2)
        gain = gain + total[..., :3] / (total[..., 3:] + 0.05)
    factor = cv2.resize(np.exp(gain), suspect.shape[1::-1])
    lifted = reference + np.float32(_FLOOR_LEVELS)
    lifted *= factor
    return cv2.add(lifted, (-_FLOOR_LEVELS,) * 3, dtype=cv2.CV_8U)
