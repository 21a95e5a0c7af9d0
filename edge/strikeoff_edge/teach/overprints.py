"""Measures the colour that two pastes make where one falls on the other. Real dyes follow no simple rule there."""

from itertools import combinations

import cv2
import numpy as np

from strikeoff_edge.inspection.examine import points_in_view
from strikeoff_edge.inspection.levels import log_level
from strikeoff_edge.teach.survey import Survey
from strikeoff_kernels.render import SCATTER, mix
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.surprise import GAMMA

SOLID_COVER = 200
# Sites are taken this many pixels apart, and a pixel's edge away from where either paste ends.
SPACING = 2
LEAST_SITES, LEAST_READINGS, MOST_READINGS = 3, 20, 120
MOST_SITES = 400


def learn_overprints(found: Survey) -> np.ndarray:
    """The model's rows for each solid overprint of two screens that the survey's frames show."""
    covers, rows = found.reference.job.covers, []
    solid = [cv2.erode(cover, np.ones((3, 3), np.uint8))[::SPACING, ::SPACING] > SOLID_COVER for cover in covers]
    just_two = np.sum(solid, 0, np.uint8) == 2
    sites = SPACING * np.argwhere(just_two)[:, ::-1].astype(np.intc)
    printed = [each[just_two] for each in solid]
    for first, second in combinations(range(len(covers)), 2):
        own = sites[printed[first] & printed[second]]
        if len(own) >= LEAST_SITES and (error := _mean_error(found, own[:: 1 + len(own) // MOST_SITES])):
            rows.append([first, second, *np.expm1(np.multiply(error, GAMMA / SCATTER))])
    return np.array(rows, np.float32).reshape(-1, 5)


def _mean_error(found: Survey, sites: np.ndarray) -> list[float]:
    """Of the log level, if enough of these sites are in view."""
    job, errors = found.reference.job, []
    for sighting in found.sightings:
        points = points_in_view(sighting.view, sites, MOST_READINGS)[0]
        colours, _, seen = sighting.view.read(points.astype(np.float32))
        errors.append(np.log(colours[seen]) - log_level(mix(job.model, covers_at(job.covers, points[seen]))))
    pooled = np.concatenate(errors)
    return np.median(pooled, 0).tolist() if len(pooled) >= LEAST_READINGS else []
