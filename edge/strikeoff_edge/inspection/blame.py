"""Scores wrong pixels under each screen's two hypotheses, given what lies beneath them."""

from typing import NamedTuple

import numpy as np

from strikeoff_edge.inspection.examine import covers_at
from strikeoff_edge.inspection.levels import distance_squared, light_of, log_level, raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.palette import log_likelihoods, palettize
from strikeoff_kernels.render import mix
from strikeoff_kernels.view import LEVEL_PEDESTAL

# How much of a pixel the change may fill: the lens blurs a small mark into its surroundings.
FILLS = np.array([0.2, 0.35, 0.5, 0.62, 0.74, 0.84, 0.92, 0.97, 1.0], np.float32)
CHROMA_SIGMA = 0.018
# The print model is out by about this share of the change that it predicts.
MODEL_SHARE = 0.06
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
    screens, each = len(covers), np.arange(len(covers))
    variants = np.repeat(covers_at(covers, points)[..., None], 2 * screens + 2, 2)
    variants[each, :, each], variants[each, :, screens + each], variants[..., -2] = 1, 0, 0
    expected = raised(image[points[:, 1] % len(image), points[:, 0] % image.shape[1]])
    before, seen = light_of(expected)[:, None], np.log(colours)
    change = seen - np.log(expected)
    doubt = MODEL_SHARE * np.abs(change).max(1)[:, None, None]
    dark = 1.5 / colours.min(1)[:, None, None]  # sensor noise and compression
    part_filled = np.reshape(filled, (-1, 1, 1)) * (1 - FILLS)

    def fit_of(light: np.ndarray) -> np.ndarray:
        """For the light of each variant, and last that of the print as it should be."""
        after = np.where(np.abs(light[:, :-1] - light[:, -1:]) < 0.02 * light[:, -1:], before, light[:, :-1])
        error = log_level(before[:, :, None] + (after - before)[:, :, None] * FILLS[:, None]) - seen[:, None, None]
        distance = distance_squared(error, reference.weave + doubt, CHROMA_SIGMA + doubt + dark)
        return -(2.5 * np.log1p(distance / 5) + part_filled).min(2)

    light = mix(job.model, variants)
    fit = fit_of(light)
    if job.from_cad and not taught and (variants[..., -1].max(0) > 0.3)[change.mean(1) < 0].any():
        for more in MORE_OPACITY:
            model = job.model.with_opacity(min(job.model.opacity + more, 0.9))
            overprinted = fit_of(mix(model, variants[..., [*each, -1]]))
            np.maximum(fit[:, :screens], overprinted - more, out=fit[:, :screens])
    to_cloth = log_level(light[:, -2]) - np.log(expected)
    depth = (change * to_cloth).sum(1) / ((to_cloth * to_cloth).sum(1) + 1e-3)
    return Scores(fit[:, :screens], fit[:, screens:-1], fit[:, -1], depth, change, change - to_cloth)


def published_scores(reference: Reference, colours: np.ndarray) -> list[float]:
    """Equation 11's log product for each screen, from the palette colours of these raised levels."""
    pixels = np.clip(colours - LEVEL_PEDESTAL + 0.5, 0, 255).astype(np.uint8)
    totals: list[float] = log_likelihoods(
        palettize(pixels, reference.job.grain.table), reference.log_transitions
    ).tolist()
    return totals
