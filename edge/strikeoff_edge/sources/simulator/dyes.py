"""Dyes on cloth after Kubelka and Munk: their absorption K/S adds up, which gives overprints their third colour."""

from functools import lru_cache

import cv2
import numpy as np

from strikeoff_edge.colour import ciede2000, to_lab, to_linear, to_srgb
from strikeoff_edge.sources.simulator.artwork import Colour

CLOTH_COLOUR = (236, 232, 222)
# Light scatters sideways in the fibres, so a part-open screen prints darker than its open area (Yule and Nielsen).
_DOT_GAIN = 1.7
_SHADES = {
    "lighter": (1, 1, 1),
    "darker": (-1, -1, -1),
    "redder": (1, -0.5, -0.3),
    "greener": (-1, 0.5, -0.3),
    "bluer": (-0.3, -0.3, 1),
    "yellower": (0.2, 0.2, -1),
}


def _absorption(reflectance: np.ndarray) -> np.ndarray:
    return (1 - reflectance) ** 2 / (2 * np.maximum(reflectance, 0.002))


_CLOTH = to_linear(CLOTH_COLOUR)
_CLOTH_ABSORPTION = _absorption(_CLOTH)


@lru_cache(maxsize=256)
def absorption_tables(colour: tuple[float, ...]) -> np.ndarray:
    """(3, 256): the K/S that a paste adds to red, green and blue at each opening of its screen."""
    opening = np.linspace(0, 1, 256)[:, None]
    solid = np.minimum(to_linear(colour), _CLOTH)
    reflectance = ((1 - opening) * _CLOTH ** (1 / _DOT_GAIN) + opening * solid ** (1 / _DOT_GAIN)) ** _DOT_GAIN
    return np.ascontiguousarray((_absorption(reflectance) - _CLOTH_ABSORPTION).T, np.float32)


def reflect(absorption: np.ndarray) -> np.ndarray:
    """Linear reflectance (3, rows, columns) of cloth that holds this much dye."""
    total = absorption + (1 + _CLOTH_ABSORPTION).astype(np.float32)[:, None, None]
    return 1 / (total + cv2.sqrt((total * total - 1).reshape(-1, total.shape[2])).reshape(total.shape))


@lru_cache(maxsize=256)
def shift_shade(colour: Colour, shade: str | None, delta_e: float) -> tuple[float, ...]:
    """The paste that prints `delta_e` (CIEDE2000) away from `colour`, or as far as the cloth allows."""
    direction = _SHADES[shade or ("darker" if to_lab(colour)[0] > 60 else "lighter")]
    pastes = to_srgb(np.minimum(to_linear(colour) * np.exp(np.outer(np.linspace(0, 2.5, 2000), direction)), _CLOTH))
    return tuple(pastes[np.abs(ciede2000(to_lab(colour), to_lab(pastes)) - delta_e).argmin()])
