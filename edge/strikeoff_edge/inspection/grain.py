"""How far sound cloth strays from its reference, colour by colour."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from strikeoff_kernels.palette import nearest_table, palettize
from strikeoff_kernels.view import LEVEL_PEDESTAL

# A palette colour trusts its own pixels over the cloth as a whole once it has this many.
OWN_FROM_PIXELS = 60
LEAST_GRAIN_LEVELS = 1.5


@dataclass(frozen=True)
class Grain:
    """A palette, and for each of its 256 entries the reference's mean error and the cloth's scatter, in levels."""

    palette: np.ndarray
    table: np.ndarray
    leftover: np.ndarray
    sigma: np.ndarray


def choose_palette(colours: np.ndarray, count: int = 256) -> np.ndarray:
    """Up to `count` uint8 colours that stand for a list of RGB pixels."""
    reduced = Image.fromarray(np.ascontiguousarray(colours[None])).quantize(count, Image.Quantize.MAXCOVERAGE)
    used = np.unique(np.asarray(reduced))
    return np.array(reduced.getpalette(), np.uint8).reshape(-1, 3)[used]


def learn_grain(palette: np.ndarray, expected: np.ndarray, observed: np.ndarray) -> Grain:
    """From matching lists of pixels on flat cloth: `expected` is uint8 RGB, `observed` is levels."""
    table = nearest_table(palette)
    entry = palettize(expected, table)
    count = np.bincount(entry, minlength=256)[:, None]
    levels = np.resize(palette, (256, 3)) + float(LEVEL_PEDESTAL)

    def summed(values: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(entry, channel, 256) for channel in values.T], 1)

    error = observed - expected.astype(np.float32)
    leftover, variance = np.zeros((256, 3)), np.full((256, 3), np.inf)
    for _ in range(3):  # clipping keeps a fault among the pixels from widening the tolerance
        limit = 3.5 * np.sqrt(variance[entry])
        deviation = np.clip(error - leftover[entry], -limit, limit)
        leftover += summed(deviation) / (count + OWN_FROM_PIXELS / 6)
        squares = summed(deviation**2)
        # Weave scales with the light that comes back, and sensor noise hardly does.
        trust = np.sqrt(np.minimum(count, 10 * OWN_FROM_PIXELS)) / levels
        terms = np.stack([levels**2 * trust, trust], -1).reshape(-1, 2)
        weave, floor = np.maximum(
            np.linalg.lstsq(terms, (squares / np.maximum(count, 1) * trust).ravel(), rcond=None)[0], 0
        )
        variance = (squares + OWN_FROM_PIXELS * (weave * levels**2 + floor)) / (count + OWN_FROM_PIXELS)
    return Grain(
        palette,
        table,
        leftover.astype(np.float32),
        np.maximum(np.sqrt(variance), LEAST_GRAIN_LEVELS).astype(np.float32),
    )
