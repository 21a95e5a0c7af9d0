"""Scores wrong pixels under each screen's two hypotheses, given what lies beneath them."""

from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from strikeoff_edge.inspection.levels import light_of, log_level, raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.palette import log_likelihoods, palettize
from strikeoff_kernels.render import KEPT, mix_variants
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.surprise import surprise
from strikeoff_kernels.view import LEVEL_PEDESTAL

# How much of a pixel the change may fill: the lens blurs a small mark into its surroundings.
FILLS = np.array([0.2, 0.35, 0.5, 0.62, 0.74, 0.84, 0.92, 0.97, 1.0], np.float32)
CHROMA_SIGMA = 0.018
# The print model is out by about this share of the change that it predicts.
MODEL_SHARE = 0.06
# A squared distance beyond this costs ever less, as in Student's distribution.
TAIL_FROM = 5
FITS_ABOVE = -3.5
# Good print overprints only in hairlines, which the lens blurs, so teaching finds the pastes less opaque than they are.
# Each of these is tried as well, at as much cost in log likelihood.
MORE_OPACITY = (0.2, 0.4)


class Scores(NamedTuple):
    """Log likelihoods, one row for each pixel."""

    extra: np.ndarray  # (pixels, screens): that screen printed here as well
    lack: np.ndarray  # (pixels, screens): that screen did not print here
    bare: np.ndarray  # no screen printed here
    depth: np.ndarray  # how far the pixel has gone from its colour toward bare cloth, from 0 to 1
    change: np.ndarray  # (pixels, 3): its log level over the exemplar's
    over_cloth: np.ndarray  # (pixels, 3): its log level over the bare cloth's


def score(
    reference: Reference,
    points: np.ndarray,
    colours: np.ndarray,
    filled: np.ndarray | float = 0.0,
    taught: bool = False,
) -> Scores:
    """`colours` are raised levels at exemplar `points`. `filled` is the cost of a change that fills no pixel."""
    job = reference.job
    image, covers = (reference.taught, job.covers) if taught else (reference.expected, reference.covers)
    screens, variants, under = len(covers), _variants(len(covers)), covers_at(covers, points)
    expected = raised(image[points[:, 1] % len(image), points[:, 0] % image.shape[1]])
    before, change = light_of(expected).T[:, None], np.log(colours / expected)
    doubt = MODEL_SHARE * np.abs(change).max(1)
    dark = 1.5 / colours.min(1)  # sensor noise and compression
    sigmas = sqrt(TAIL_FROM) * (reference.weave + doubt), sqrt(TAIL_FROM) * (CHROMA_SIGMA + doubt + dark)
    fills = FILLS[:, None, None]
    part_filled = np.asarray(filled, np.float32) * (1 - fills)

    def fit_of(light: np.ndarray) -> np.ndarray:
        """For the light of each variant after the first, which is the print as it should be."""
        step = np.where(np.abs(light[:, 1:] - light[:, :1]) < 0.02 * light[:, :1], 0, light[:, 1:] - before)
        blends = before[:, None] + step[:, None] * fills
        return -(TAIL_FROM / 2 * surprise(blends, colours, *sigmas) + part_filled).min(0).T

    light = mix_variants(job.model, under, variants)
    fit = fit_of(light)
    if job.from_cad and not taught and (under.max(0) > 0.3)[change.sum(1) < 0].any():
        for more in MORE_OPACITY:
            model = job.model.with_opacity(min(job.model.opacity + more, 0.9))
            overprinted = fit_of(mix_variants(model, under, variants[: screens + 1]))
            np.maximum(fit[:, :screens], overprinted - more, out=fit[:, :screens])
    to_cloth = log_level(light[:, -1].T) - np.log(expected)
    depth = (change * to_cloth).sum(1) / ((to_cloth * to_cloth).sum(1) + 1e-3)
    return Scores(fit[:, :screens], fit[:, screens:-1], fit[:, -1], depth, change, change - to_cloth)


@cache
def _variants(screens: int) -> np.ndarray:
    """The print as it should be, with each screen added, with each taken away, and with none."""
    own, none = np.eye(screens, dtype=bool), np.zeros(screens)
    return np.vstack([none + KEPT, np.where(own, 1, KEPT), np.where(own, 0, KEPT), none]).astype(np.float32)


def published_scores(reference: Reference, colours: np.ndarray) -> list[float]:
    """Equation 11's log product for each screen, from the palette colours of these raised levels."""
    pixels = np.clip(colours - LEVEL_PEDESTAL + 0.5, 0, 255).astype(np.uint8)
    totals: list[float] = log_likelihoods(
        palettize(pixels, reference.job.grain.table), reference.log_transitions
    ).tolist()
    return totals
