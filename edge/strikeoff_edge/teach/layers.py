"""Colour layers from a picture of print alone: which colours it has, their names, and where each one lies."""

from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.colour import to_lab
from strikeoff_edge.teach.colour_names import colour_names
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
# An edge is blurred over about this far to each side.
_EDGE_REACH_PX = 2.5


@dataclass(frozen=True)
class Layers:
    colours: np.ndarray  # uint8 (layers, 3) sRGB, the largest area first
    names: list[str]
    covers: np.ndarray  # uint8 (layers, rows, columns); they add up to 255 at each valid pixel


def derive_layers(image: np.ndarray, valid: np.ndarray | None = None) -> Layers:
    """Splits an sRGB image into flat colours. A pixel on an edge is shared between the colours on its two sides."""
    colours = find_colours(image, valid)
    smooth = calm_weave(image)
    labels = label_colours(smooth, colours)
    covers = (labels == np.arange(len(colours))[:, None, None]).astype(np.uint8) * np.uint8(255)
    rows, columns, first, second, share = _blended_pixels(image, smooth, labels, colours)
    covers[:, rows, columns] = 0
    covers[first, rows, columns] = 255 - share
    covers[second, rows, columns] = share
    if valid is not None:
        covers *= valid.astype(bool)
    return Layers(colours, colour_names(colours), covers)


def calm_weave(image: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(image, (5, 5), 1.0)


def find_colours(image: np.ndarray, valid: np.ndarray | None = None) -> np.ndarray:
    """The image's flat colours as uint8 sRGB, the largest area first: the peaks of its colour histogram."""
    samples, roughness = _flat_samples(calm_weave(image), valid)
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


def colour_slopes(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change of each channel per pixel, across and along, as int16 in eighths of a level."""
    return cv2.Sobel(image, cv2.CV_16S, 1, 0), cv2.Sobel(image, cv2.CV_16S, 0, 1)


def edge_normals(across: np.ndarray, along: np.ndarray) -> np.ndarray:
    """Unit (x, y) directions of fastest colour change, from (points, 3) slopes."""
    across, along = across.astype(np.float32), along.astype(np.float32)
    angle = 0.5 * np.arctan2(2 * (across * along).sum(1), (across**2 - along**2).sum(1))
    return np.stack([np.cos(angle), np.sin(angle)], 1)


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


def _mix(colour: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The share of the second colour in the nearest mixture of two, the distance from it, and their contrast."""
    step = second - first
    contrast = np.maximum(np.linalg.norm(step, axis=-1), 1)
    share = np.clip(((colour - first) * step).sum(-1) / contrast**2, 0, 1)
    return share, np.linalg.norm(colour - first - share[..., None] * step, axis=-1), contrast


def _is_blend(colour: np.ndarray, roughness: float, others: np.ndarray) -> bool:
    """A mixture of two other colours that is nowhere flat is only the edge between them, or a line too thin to show."""
    _, distance, contrast = _mix(colour, others[:, None], others[None])
    return bool(((distance < 6 + 0.08 * contrast) & (roughness > 8 + 0.08 * contrast)).any())


def _blended_pixels(
    image: np.ndarray, smooth: np.ndarray, labels: np.ndarray, colours: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Rows, columns, the two layers, and the second one's share out of 255, for pixels that lie on an edge."""
    near_edge = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    rows, columns = np.nonzero(near_edge)
    reach = _EDGE_REACH_PX * edge_normals(*(slope[rows, columns] for slope in colour_slopes(smooth)))
    last = np.array(labels.shape[::-1]) - 1
    sides = [np.clip(np.round(np.stack([columns, rows], 1) + way * reach), 0, last).astype(int) for way in (-1, 1)]
    first, second = (labels[side[:, 1], side[:, 0]] for side in sides)
    own = labels[rows, columns]
    palette, seen = colours.astype(np.float32), image[rows, columns].astype(np.float32)
    # The two sides come first and win ties; a thin line between them is a mixture of itself and one side.
    pairs = np.array([(first, second), (first, own), (own, second)])
    share, distance, contrast = _mix(seen, palette[pairs[:, 0]], palette[pairs[:, 1]])
    distance[0] -= 0.1 * contrast[0]
    distance[pairs[:, 0] == pairs[:, 1]] = np.inf
    best, each = distance.argmin(0), np.arange(len(rows))
    mixed = np.isfinite(distance[best, each])
    shares = np.round(255 * share[best, each]).astype(np.uint8)
    return tuple(part[mixed] for part in (rows, columns, pairs[best, 0, each], pairs[best, 1, each], shares))
