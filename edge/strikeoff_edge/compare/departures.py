"""Where the suspect leaves the good photo's envelope: the pass that `inspect` runs on frames, at two scales."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.compare.overlay import Overlay
from strikeoff_edge.compare.scale import reduced
from strikeoff_edge.teach.sampling import middle, spread_samples
from strikeoff_kernels.envelope import HEADROOM, Envelope
from strikeoff_kernels.palette import palettize
from strikeoff_kernels.scan import Scanner
from strikeoff_kernels.view import LEVEL_PEDESTAL, aligned_view

# The tolerance is this many times a colour's grain. Dark colours show next to none, hence the floor.
_GRAINS, _GRAIN_FLOOR_LEVELS, _GRAIN_CEILING_LEVELS = 3.5, 2.5, 20
_EDGE_SHARE = 0.21
_BROAD_STEP_PX = 4
_MOST_PASSES = 16
_GRAIN_SAMPLES = 6000
_SQUARE = np.ones((3, 3), np.uint8)


class Departures(NamedTuple):
    """One scale's view of the pair."""

    reference: np.ndarray
    suspect: np.ndarray
    step_px: int
    excess: np.ndarray  # outside the envelope, how far a pixel lies beyond the reference's range, in tolerances; else 0
    blobs: list[np.ndarray]  # the (x, y) of each group of such pixels


def fine_departures(overlay: Overlay) -> Departures:
    return _scan(overlay.reference, overlay.suspect, overlay.seen, overlay.table, 1, _EDGE_SHARE)


def broad_departures(overlay: Overlay) -> Departures:
    """On reduced images the weave averages out, and faint patches show."""
    reference, suspect, seen = (
        reduced(image, _BROAD_STEP_PX) for image in (overlay.reference, overlay.suspect, overlay.seen)
    )
    return _scan(reference, suspect, seen * (seen == 255), overlay.table, _BROAD_STEP_PX, 0)


def _scan(
    reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray, table: np.ndarray, step_px: int, edge_share: float
) -> Departures:
    grain = _grain(reference, suspect, seen, palettize(reference, table))
    allowance = _GRAINS * (np.minimum(grain, _GRAIN_CEILING_LEVELS) + _GRAIN_FLOOR_LEVELS)
    envelope = Envelope(reference, table, allowance, edge_share, periodic=False)
    blobs = _blobs(cv2.copyTo(suspect, seen, reference.copy()), reference, envelope)
    x, y = np.concatenate([np.zeros((0, 2), np.intc), *blobs]).T
    low, high = (bounds[y, x] / np.float32(HEADROOM) - LEVEL_PEDESTAL for bounds in (envelope.low, envelope.high))
    tolerance = (high - low - cv2.morphologyEx(reference, cv2.MORPH_GRADIENT, _SQUARE)[y, x]) / 2
    # Near black the floor is cut off at zero, which would make the tolerance seem smaller than it is.
    tolerance = np.maximum(tolerance, allowance[palettize(reference[y, x], table)])
    excess = np.zeros(seen.shape, np.float32)
    excess[y, x] = 1 + (np.maximum(suspect[y, x] - high, low - suspect[y, x]) / tolerance).max(1)
    return Departures(reference, suspect, step_px, excess, blobs)


def _blobs(shown: np.ndarray, reference: np.ndarray, envelope: Envelope) -> list[np.ndarray]:
    """The scanner has room for a frame's usual marks. A ruined photo is mended with the reference and scanned again."""
    scanner, blobs = Scanner(shown.shape[:2], least_row_excess=1), []
    overflowed = False
    for _ in range(_MOST_PASSES):
        scan = scanner.scan(aligned_view(shown), envelope, least_mass=3)
        blobs += [scan.pixels[first:end, :2].copy() for first, end in scan.blobs[:, 5:].tolist()]
        if not scan.overflow:
            break
        overflowed = True
        x, y = scan.pixels[: scan.blobs[-1, 6], :2].T
        shown[y, x] = reference[y, x]
    return _rejoined(np.concatenate(blobs), shown.shape) if overflowed else blobs


def _rejoined(pixels: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """Groups anew the blobs that were cut where a pass ran out of room."""
    outside = np.zeros(shape[:2], np.uint8)
    outside[pixels[:, 1], pixels[:, 0]] = 1
    blob = cv2.connectedComponents(cv2.dilate(outside, np.ones((2, 2), np.uint8)))[1][pixels[:, 1], pixels[:, 0]]
    return np.split(pixels[np.argsort(blob)], np.cumsum(np.bincount(blob)[1:-1]))


def _grain(reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """For each colour and channel, the usual difference between the photos. Medians, for the suspect may be ruined."""
    picked = spread_samples(seen, _GRAIN_SAMPLES)
    difference = cv2.absdiff(reference, suspect).reshape(-1, 3).take(picked, 0)
    flat = cv2.morphologyEx(entries, cv2.MORPH_GRADIENT, _SQUARE).ravel()[picked] == 0
    entry = entries.ravel()[picked]
    grain = np.full((256, 3), _GRAIN_CEILING_LEVELS / 2, np.float32)
    for colour in np.flatnonzero(np.bincount(entry)):
        choices = (entry == colour) & flat, entry == colour
        own = difference[next((choice for choice in choices if choice.sum() >= 20), slice(None))]
        # A seam can spoil most rows, so the calmest quarter of them sets a limit.
        calmest = middle(own[: len(own) // 4 * 4].reshape(4, -1, 3).swapaxes(0, 1)).min(0) if len(own) > 200 else 255
        grain[colour] = 1.5 * np.minimum(middle(own), 1.6 * calmest + 1)
    return grain
