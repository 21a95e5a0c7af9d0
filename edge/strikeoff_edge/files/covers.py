"""Reads films into covers: the open share of each screen, from 0 to 255."""

import cv2
import numpy as np

from strikeoff_edge.colour import to_hex
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.averaging import AreaAverage
from strikeoff_edge.files.films import Film
from strikeoff_edge.files.inks import Ink
from strikeoff_edge.files.raster import Bands


def read_covers(source: Bands, targets: list[tuple[Film, np.ndarray]]) -> None:
    """Fills the cover of every film in one pass over the picture that they share."""
    raster = targets[0][0].raster
    stored = [
        np.empty(raster.swap_if_turned(cover.shape), np.uint8) if raster.orientation > 1 else cover
        for _, cover in targets
    ]
    averages, ink = [AreaAverage(raster.rows, out) for out in stored], Ink()
    for band in source():
        for (film, _), average in zip(targets, averages, strict=True):
            own = cv2.extractChannel(band, film.raster.plane or 0) if raster.stack else band
            average.add(_printing_black(film, own, ink))
    solid_level = ink.solid_level()
    if solid_level is None:
        raise InputError(
            f"{raster.path}: a picture in several colours, not a separation; give each [[screen]] "
            'its colour = "#rrggbb" if it is a flat design, as `strikeoff job new` does, or its channel = "Cyan"'
        )
    for (film, cover), out in zip(targets, stored, strict=True):
        cover[:] = cv2.convertScaleAbs(~raster.upright(out), alpha=1 if film.screen.colour else 255 / solid_level)
        if not cover.any():
            raise _blank(film)


def _printing_black(film: Film, band: np.ndarray, ink: Ink) -> np.ndarray:
    if film.screen.colour is None:
        return ink.grey(~band if film.screen.negative else band)
    rgb, colour = cv2.cvtColor(band, cv2.COLOR_GRAY2RGB) if band.ndim == 2 else band, np.array(film.screen.colour)
    return cv2.bitwise_not(cv2.inRange(rgb, colour, colour))


def _blank(film: Film) -> InputError:
    path, screen = film.raster.path, film.screen
    if screen.colour:
        return InputError(f"{path}: no pixel has the colour {to_hex(screen.colour)} of screen {screen.name!r}")
    return InputError(f"{path}: nothing prints on screen {screen.name!r}; black prints, on white or clear")
