"""The flat colours of a picture of print, and which of them each pixel has. Teaching and `compare` both start here."""

import cv2
import numpy as np

from strikeoff_edge.colour import to_lab
from strikeoff_edge.teach.sampling import middle, spread_samples

MOST_COLOURS = 24
_SAMPLES = 6000
_MOST_BINS = 400
# Weave and lamp change lightness far more than hue, so lightness counts for less.
_AXIS_WEIGHTS = np.array([0.7, 1, 1], np.float32)
_BIN_DELTA_E = 2.5
_DISTINCT_DELTA_E = 6.0
_SMALLEST_SHARE = 0.002
_TAIL_DELTA_E, _TAIL_SHARE = 8.0, 0.02


def find_colours(image: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """The image's flat colours as uint8 sRGB, the largest area first: the peaks of its colour histogram."""
    samples, roughness = _flat_samples(cv2.GaussianBlur(image, (5, 5), 1.0), valid)
    places = _perceived(samples)
    members = _peaks(places, _SMALLEST_SHARE * len(places))
    if len(members) == 1:
        # Faint thin lines never reach their full colour, so they only make a tail on the ground's peak.
        tail = np.flatnonzero(np.linalg.norm(places - middle(places), axis=1) > _TAIL_DELTA_E)
        members += [tail] if len(tail) >= _TAIL_SHARE * len(places) else []
    members.sort(key=len, reverse=True)
    colours = np.array([middle(samples[member]) for member in members])
    calmest = np.array([np.sort(roughness[member])[len(member) // 4] for member in members])
    kept = list(range(len(colours)))
    for index in reversed(range(1, len(colours))):
        if _is_blend(colours[index], calmest[index], colours[[other for other in kept if other != index]]):
            kept.remove(index)
    return colours[kept[:MOST_COLOURS]].astype(np.uint8)


def commonest_colours(samples: np.ndarray, fewest: float) -> np.ndarray:
    """The uint8 colours around which at least this many of a list of sRGB samples gather, the commonest first."""
    members = sorted(_peaks(_perceived(samples), fewest), key=len, reverse=True)
    return np.array([middle(samples[member]) for member in members if len(member) >= fewest], np.uint8).reshape(-1, 3)


def label_colours(pixels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """For each uint8 sRGB pixel, the index of the nearest colour."""
    coarse = (pixels >> 2).astype(np.int32)
    codes = coarse[..., 0] << 12 | coarse[..., 1] << 6 | coarse[..., 2]
    table = np.zeros(1 << 18, np.uint8)
    table[codes] = 1
    used = np.flatnonzero(table.view(bool))
    levels = 4 * (used[:, None] >> np.array([12, 6, 0]) & 63) + 1.5
    table[used] = _squared_distances(_perceived(levels), _perceived(colours)).argmin(1)
    return table.take(codes)


def _perceived(srgb: np.ndarray) -> np.ndarray:
    return to_lab(srgb).astype(np.float32) * _AXIS_WEIGHTS


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    distances = first @ (-2 * second.T)
    distances += (first**2).sum(1)[:, None]
    distances += (second**2).sum(1)
    return distances


def _roughness(smooth: np.ndarray) -> np.ndarray:
    """The range of levels around each pixel, in the channel where it is widest."""
    red, green, blue = cv2.split(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    return cv2.max(cv2.max(red, green), blue)


def _flat_samples(smooth: np.ndarray, valid: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Pixels calmer than those around them: the inside of shapes and the middle of thin lines, never an edge."""
    roughness = _roughness(smooth)
    calm = roughness <= cv2.blur(roughness, (5, 5))
    if valid is not None and (calm & (valid > 0)).any():
        calm &= valid > 0
    found = spread_samples(calm, _SAMPLES)
    return smooth.reshape(-1, 3)[found], roughness.ravel()[found]


def _peaks(places: np.ndarray, fewest: float) -> list[np.ndarray]:
    """For each peak of the histogram, the samples that lie on its slopes."""
    cells = np.round(places / _BIN_DELTA_E).astype(np.int64) + 128
    _, bin_of_sample, counts = np.unique(cells @ (1 << 16, 1 << 8, 1), return_inverse=True, return_counts=True)
    centres = np.stack([np.bincount(bin_of_sample, axis) / counts for axis in places.T], 1).astype(np.float32)
    fullest = np.argsort(-counts, kind="stable")[:_MOST_BINS]
    distances = _squared_distances(centres[fullest], centres[fullest])
    density = np.exp(np.maximum(distances / (-2 * _BIN_DELTA_E**2), -30)) @ counts[fullest].astype(np.float32)
    uphill = np.where(distances < _DISTINCT_DELTA_E**2, density, 0).argmax(1)
    for _ in range(6):
        uphill = uphill[uphill]
    peak_of_sample = uphill[_squared_distances(centres, centres[fullest]).argmin(1)][bin_of_sample]
    sizes = np.bincount(peak_of_sample)
    return [np.flatnonzero(peak_of_sample == peak) for peak in np.flatnonzero(sizes >= min(fewest, sizes.max()))]


def _is_blend(colour: np.ndarray, roughness: float, others: np.ndarray) -> bool:
    """A mixture of two other colours that is nowhere flat is only the edge between them, or a line too thin to show."""
    start, step = others[:, None], others[None] - others[:, None]
    contrast = np.maximum(np.linalg.norm(step, axis=-1), 1)
    share = np.clip(((colour - start) * step).sum(-1) / contrast**2, 0, 1)
    distance = np.linalg.norm(colour - start - share[..., None] * step, axis=-1)
    return bool(((distance < 6 + 0.08 * contrast) & (roughness > 8 + 0.08 * contrast)).any())
