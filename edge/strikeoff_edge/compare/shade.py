"""A whole colour that is absent or of another shade."""

import cv2
import numpy as np

from strikeoff_edge.colour import ciede2000, to_lab
from strikeoff_edge.compare.defects import Defect, sureness
from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.teach.sampling import middle, spread_samples

# Two photos of sound cloth differ by up to about 12, through moire and the camera's own colour.
_DELTA_E, _LEAST_LEVELS = 15, 35
_UNEVEN_SHARE = 0.25
_SAMPLES = 10_000
_FEWEST_SAMPLES = 60


def shade_defects(overlay: Overlay) -> tuple[list[Defect], np.ndarray]:
    """The colours that changed nearly everywhere, and `seen` without them."""
    flat = overlay.seen & cv2.inRange(
        cv2.morphologyEx(overlay.labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), 0, 0
    )
    picked = spread_samples(flat, _SAMPLES)
    labels = overlay.labels.ravel()[picked]
    wanted, shown = (image.reshape(-1, 3)[picked].astype(np.int16) for image in (overlay.reference, overlay.suspect))
    defects, seen = [], overlay.seen
    for colour in np.flatnonzero(np.bincount(labels) >= _FEWEST_SAMPLES).tolist():
        change = shown[labels == colour] - wanted[labels == colour]
        usual = middle(change)
        if np.abs(usual).max() < _LEAST_LEVELS or (change @ usual > 0.3 * (usual**2.0).sum()).mean() < 0.85:
            continue
        # Two inks of a fine hatching, one moved onto the other, change its colour too, but in stripes.
        if middle(np.abs(change - usual)).max() > _UNEVEN_SHARE * np.abs(usual).max():
            continue
        now = np.clip(overlay.colours[colour] + usual, 0, 255)
        delta_e = float(ciede2000(to_lab(overlay.colours[colour]), to_lab(now)))
        if delta_e < _DELTA_E:
            continue
        # What shows in place of a missing colour is bare cloth, or a colour that lay under it.
        bare = usual.min() > 0 and np.ptp(now) < 0.2 * now.max() and now.max() > 0.9 * overlay.colours.max()
        kind = "missing" if bare or np.abs(overlay.colours - now).max(1).min() < 20 else "off_shade"
        area = np.uint8(255) * (overlay.labels == colour)
        x, y, wide, high = cv2.boundingRect(area & flat)
        defects.append(
            Defect(
                kind,
                (x, y, x + wide, y + high),
                sureness(delta_e**2, _DELTA_E**2),
                *overlay.blame(overlay.colours[colour]),
            )
        )
        seen = cv2.subtract(seen, cv2.dilate(area, np.ones((7, 7), np.uint8)))
    return defects, seen
