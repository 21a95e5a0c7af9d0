"""Scores the light that each hypothesis predicts against the colour that was seen."""

import numpy as np

from strikeoff_kernels import _surprise
from strikeoff_kernels.view import LEVEL_PEDESTAL

# A level plus pedestal is WHITE times the GAMMA-th root of the light, down to the DARKEST that a camera tells apart.
GAMMA, WHITE, DARKEST = 2.4, 255 + LEVEL_PEDESTAL, 1e-3


def surprise(
    light: np.ndarray, colours: np.ndarray, lightness_sigma: float | np.ndarray, chroma_sigma: float | np.ndarray
) -> np.ndarray:
    """log(1 + squared distance) from `colours` (places, 3), raised levels, to `light` (3, ..., places).

    The distance is in log levels, with lightness and chroma each over its sigma, which may differ from place to place.
    """
    if len(light) != 3 or colours.shape != (light.shape[-1], 3):
        raise ValueError("expected three channels of light, and a colour for each place")
    sigmas, scores = np.empty((2, len(colours)), np.float32), np.empty(light.shape[1:], np.float32)
    if scores.size:
        sigmas[0], sigmas[1], out = lightness_sigma, chroma_sigma, scores.reshape(-1, len(colours))
        light, colours = (np.ascontiguousarray(each, np.float32) for each in (light, colours))
        _surprise.surprise(light.reshape(3, *out.shape), colours, sigmas, WHITE, 1 / GAMMA, DARKEST, out)
    return scores
