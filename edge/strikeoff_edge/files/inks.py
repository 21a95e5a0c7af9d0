"""Separations that arrive in colour: one drawn in its own ink, or a flat design with a colour for each screen."""

from functools import reduce

import cv2
import numpy as np

from strikeoff_edge.files.raster import Colour, Raster

# Paler than this in every channel is bare cloth.
_WHITE = 245
# How far, in levels, a tone may stray from the line between white and its ink. JPEG needs most of it.
_STRAY_LEVELS = 40
_STRAY_SHARE = 0.02
_SAMPLES_PER_BAND = 500


class Ink:
    """Takes the bands of a colour picture as greys, and learns whether they are tones of one ink, and how dark."""

    def __init__(self) -> None:
        self._samples: list[np.ndarray] = []
        self._darkest = 255
        self._rng = np.random.default_rng(0)

    def grey(self, band: np.ndarray) -> np.ndarray:
        if band.ndim == 2:
            return band
        grey: np.ndarray = reduce(cv2.min, cv2.split(band))
        darkest = grey.argmin()
        self._darkest = min(self._darkest, int(grey.flat[darkest]))
        sample = band.reshape(-1, 3)[np.append(self._rng.integers(grey.size, size=_SAMPLES_PER_BAND), darkest)]
        self._samples.append(sample[sample.min(1) < _WHITE])
        return grey

    def solid_level(self) -> int | None:
        """How far below white a fully open screen is drawn, or None for a picture in several inks."""
        depths = 255 - np.concatenate([np.empty((0, 3), np.uint8), *self._samples]).astype(np.float32)
        if (np.ptp(depths, axis=1) > _STRAY_LEVELS).sum() <= _STRAY_SHARE * len(depths):
            return 255
        hue = depths.sum(0) / depths.sum(0).max()
        strays = np.abs(depths - depths.max(1, keepdims=True) * hue).max(1) > _STRAY_LEVELS
        return None if strays.mean() > _STRAY_SHARE else 255 - self._darkest


def is_one_ink(raster: Raster) -> bool:
    ink = Ink()
    for band in () if raster.is_grey else raster.bands():
        ink.grey(band)
    return ink.solid_level() is not None


def flat_colours(raster: Raster, most: int) -> list[Colour]:
    """The colours but white, in the order of the palette or else darkest first. Empty if there are over `most`."""
    seen: set[Colour] = set()
    for band in raster.bands():
        rgba = cv2.cvtColor(band, cv2.COLOR_RGB2RGBA if band.ndim == 3 else cv2.COLOR_GRAY2RGBA)
        codes = rgba.view(np.uint32).ravel()
        run_starts = np.append(codes[0], codes[1:][codes[1:] != codes[:-1]])
        found = np.unique(run_starts).view(np.uint8).reshape(-1, 4)[:, :3]
        seen.update(map(tuple, found[found.min(1) < _WHITE].tolist()))
        if len(seen) > most:
            return []
    return sorted(
        sorted(seen), key=lambda colour: raster.palette.index(colour) if colour in raster.palette else 256 + sum(colour)
    )
