"""The good photo laid over the suspect, under the same light: what every later step reads."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.colour import to_hex
from strikeoff_edge.compare.field import inside, spread, warp
from strikeoff_edge.compare.light import relight
from strikeoff_edge.compare.scale import equally_sharp
from strikeoff_edge.teach.colour_names import colour_name, colour_names
from strikeoff_edge.teach.layers import find_colours
from strikeoff_edge.teach.sampling import middle
from strikeoff_kernels.palette import nearest_table, palettize

_PLAIN_LEVELS = 30
_LEAST_GOOD_PLAIN_SHARE, _LEAST_PLAIN_SHARE = 0.87, 0.7
# A shape that the border cuts off and that is larger than this may be a motif of which the good photo shows nothing.
_MOTIF_PX = 40


class Overlay(NamedTuple):
    """Every image has the suspect's size."""

    reference: np.ndarray
    suspect: np.ndarray
    seen: np.ndarray  # 255 where the reference says what the suspect should show
    colours: np.ndarray  # the reference's
    table: np.ndarray  # the kernels' lookup of the nearest of them
    labels: np.ndarray  # which of them each pixel of the reference has
    places: np.ndarray | None  # each pixel's (x, y) in the good photo, if the photos share a pattern

    def blame(self, dye: np.ndarray) -> tuple[str, str]:
        """The name and swatch of the reference's colour that this is, or its own if it is none of them."""
        apart = np.abs(self.colours - dye.astype(np.float32)).max(1)
        if apart.min() > _PLAIN_LEVELS:
            return colour_name(dye), to_hex(dye)
        return colour_names(self.colours)[apart.argmin()], to_hex(self.colours[apart.argmin()])


def lay_pattern(good: np.ndarray, suspect: np.ndarray, field: np.ndarray) -> Overlay:
    places = spread(field, suspect.shape)
    return _overlay(warp(good, places), suspect, inside(places, good.shape, 1), places)


def lay_ground(good: np.ndarray, suspect: np.ndarray) -> Overlay | None:
    """With no pattern in common, the reference is the plain ground, if both photos have the same one."""
    (good_ground, good_share), (ground, share) = _ground(good), _ground(suspect)
    lamp = (ground.sum() + 60) / (good_ground.sum() + 60)
    if good_share < _LEAST_GOOD_PLAIN_SHARE or share < _LEAST_PLAIN_SHARE or not 0.6 < lamp < 1.6:
        return None
    if np.abs(ground + 20 - lamp * (good_ground + 20)).max() > _PLAIN_LEVELS:
        return None
    flat = cv2.merge([np.full(suspect.shape[:2], level, np.uint8) for level in ground])
    return _overlay(flat, suspect, np.full(suspect.shape[:2], 255, np.uint8), None)


def lay_itself(photo: np.ndarray) -> Overlay:
    """The reference is the photo itself, less every detail of a few pixels."""
    calm = cv2.resize(cv2.medianBlur(np.ascontiguousarray(photo[1::3, 1::3]), 5), photo.shape[1::-1])
    return _overlay(calm, photo, np.full(photo.shape[:2], 255, np.uint8), None)


def is_plain(photo: np.ndarray) -> bool:
    return _ground(photo)[1] > 0.98


def without_motifs(overlay: Overlay, outside: np.ndarray) -> np.ndarray:
    """`seen` of a plain ground, less the shapes that run out of the photo."""
    joined = cv2.dilate(outside, np.ones((15, 15), np.uint8))
    count, shapes = cv2.connectedComponents(joined)
    cut = np.bincount(np.concatenate([shapes[0], shapes[-1], shapes[:, 0], shapes[:, -1]]), minlength=count) > 0
    motif = cut & (np.bincount(shapes[outside > 0], minlength=count) > _MOTIF_PX)
    return overlay.seen * ~motif[shapes.astype(np.intp)]


def _ground(photo: np.ndarray) -> tuple[np.ndarray, float]:
    """The middle colour, and the share of the photo that has about that colour."""
    samples = cv2.resize(cv2.blur(photo, (3, 3)), (64, 64), interpolation=cv2.INTER_NEAREST).reshape(-1, 3)
    ground = middle(samples)
    return ground, float((np.abs(samples - ground).max(1) < _PLAIN_LEVELS).mean())


def _overlay(reference: np.ndarray, suspect: np.ndarray, seen: np.ndarray, places: np.ndarray | None) -> Overlay:
    # Threads never fall in the same place twice; a light blur keeps a spot of three pixels and loses them.
    reference, suspect = (cv2.GaussianBlur(image, (5, 5), 0.8) for image in (reference, suspect))
    reference = relight(reference, suspect, seen)
    if places is not None:
        reference, suspect = equally_sharp(reference, suspect, seen)
    colours = find_colours(reference, seen)
    table = nearest_table(colours)
    return Overlay(reference, suspect, seen, colours, table, palettize(reference, table), places)
