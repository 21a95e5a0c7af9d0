"""The scale on which colours are compared: a camera level plus a pedestal, which is close to a power of the light."""

import numpy as np

from strikeoff_edge.colour import to_srgb
from strikeoff_edge.inspection.grain import Grain
from strikeoff_kernels.surprise import DARKEST, GAMMA, WHITE
from strikeoff_kernels.view import LEVEL_PEDESTAL

ENCODE = np.round(to_srgb(np.linspace(0, 1, 1 << 14))).astype(np.uint8)
_WHITE = np.float32(WHITE)
_MEAN = np.full(3, 1 / 3, np.float32)
_ONES = np.ones(3, np.float32)


def raised(levels: np.ndarray) -> np.ndarray:
    """Camera levels plus the pedestal."""
    return levels + np.float32(LEVEL_PEDESTAL)


def log_level(light: np.ndarray) -> np.ndarray:
    """The log of the raised level that this much linear light gives."""
    return np.log(np.maximum(light, np.float32(DARKEST))) * np.float32(1 / GAMMA) + np.log(_WHITE)


def light_of(level: np.ndarray) -> np.ndarray:
    """The linear light behind a raised level."""
    return (level / _WHITE) ** np.float32(GAMMA)


def weave_of(grain: Grain) -> float:
    """The cloth's scatter as a share of the raised level."""
    return float(np.median(grain.sigma[: len(grain.palette)] / raised(grain.palette)))


def distance_squared(
    error: np.ndarray, lightness_sigma: float | np.ndarray, chroma_sigma: float | np.ndarray
) -> np.ndarray:
    """Of log-level errors (..., 3). Weave is nearly colourless, so lightness and chroma have their own scales."""
    lightness = (error @ _MEAN) ** 2
    return lightness / lightness_sigma**2 + ((error * error) @ _ONES - 3 * lightness) / chroma_sigma**2
