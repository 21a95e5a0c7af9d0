"""Learns from registered good frames what sound cloth looks like."""

from dataclasses import replace

import numpy as np

from strikeoff_edge.colour import to_lab
from strikeoff_edge.inspection.blots import BlotFinder
from strikeoff_edge.inspection.grain import Grain, learn_grain
from strikeoff_edge.inspection.levels import distance_squared, log_level, raised
from strikeoff_edge.inspection.neighbours import CROSS
from strikeoff_edge.inspection.noise import sharpness_of_colour
from strikeoff_edge.inspection.register import LEAST_SAMPLES
from strikeoff_edge.inspection.specks import learn_bars
from strikeoff_edge.job import Norms
from strikeoff_edge.mount import Mount
from strikeoff_edge.teach.classifier import transition_probabilities
from strikeoff_edge.teach.survey import Survey
from strikeoff_kernels.palette import palettize
from strikeoff_kernels.render import mix
from strikeoff_kernels.samples import ERROR, INK, OWNER
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.view import LEVEL_PEDESTAL

PIXELS = 120_000
# The envelope leaves out this share of sound pixels on each side, within these multiples of the scatter.
FLAGGED_SHARE, SIGMAS_BETWEEN = 6e-4, (2.6, 4.4)
FLAT_LEVELS, GENTLE_LEVELS = 6, 22
SELVEDGE_FROM_MM = 4


def seen_pixels(found: Survey, count: int = PIXELS) -> tuple[np.ndarray, np.ndarray]:
    """Exemplar points, in whichever repeat they were seen, and the corrected camera levels at them."""
    points, levels = [], []
    for number, sighting in enumerate(found.sightings):
        places, at, gain = sighting.pixels(count // len(found.sightings), number)
        points.append(at)
        levels.append(raised(sighting.view.frame[places[:, 1], places[:, 0]]) * gain - LEVEL_PEDESTAL)
    return np.concatenate(points), np.concatenate(levels)


def _contrast(image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The range of levels among these pixels of a seamless image and their neighbours."""
    return np.ptp([image[(y + b) % len(image), (x + a) % image.shape[1]] for a, b in CROSS], axis=0).max(1)


def learn_colours(found: Survey, palette: np.ndarray) -> tuple[Grain, tuple[float, float], np.ndarray]:
    """The grain, how far it strays each way, and the transitions. The survey's job must have no leftovers yet."""
    reference = found.reference
    points, levels = seen_pixels(found)
    x, y = (points % reference.job.period).T
    contrast = _contrast(reference.expected, x, y)
    flat, gentle = (contrast <= max(limit, np.percentile(contrast, 5)) for limit in (FLAT_LEVELS, GENTLE_LEVELS))
    grain = learn_grain(palette, reference.expected[y[flat], x[flat]], levels[flat])
    # An overprint in small shapes has no flat pixels, and is just what the model gets most wrong.
    grain = replace(
        grain, leftover=learn_grain(palette, reference.expected[y[gentle], x[gentle]], levels[gentle]).leftover
    )
    indices = palettize(np.clip(levels + 0.5, 0, 255).astype(np.uint8), grain.table)
    entry = palettize(reference.expected[y[flat], x[flat]], grain.table)
    strays = (levels[flat] - reference.expected[y[flat], x[flat]] - grain.leftover[entry]) / grain.sigma[entry]
    darker, lighter = np.clip(
        np.quantile([-strays.min(1), strays.max(1)], 1 - FLAGGED_SHARE, axis=1), *SIGMAS_BETWEEN
    ).tolist()
    return grain, (darker, lighter), transition_probabilities(indices, covers_at(reference.covers, points))


def learn_norms(found: Survey) -> Norms:
    reference, sightings = found.reference, found.sightings
    readings = np.concatenate([sighting.readings for sighting in sightings])
    owners = len(reference.covers) + 1
    error, ink_sigma = np.zeros((owners, 3), np.float32), np.full(owners, 0.1)
    for owner in range(owners):
        own = readings[readings[:, OWNER] == owner]
        if len(own) >= 20:
            middle = np.median(own[:, ERROR], 0)
            error[owner] = np.clip(own[:, ERROR], middle - 3 * reference.weave, middle + 3 * reference.weave).mean(0)
            ink_sigma[owner] = max(_scatter(own), 0.75 * _usual_worst_scatter(found, owner))
    read, strained = np.sum([sighting.tally for sighting in sightings], 0).T
    sharpness = float(np.median([sighting.sharpness for sighting in sightings]))
    strain, play = (strained + 0.1) / (read + 10), np.array([_shade_play(found, owner) for owner in range(owners)])
    specks = _specks(found)
    bars, blobs = learn_bars(specks, reference.weave), float(np.median([len(each) for each in specks]))
    colour = float(np.median([sharpness_of_colour(sighting.view, reference) for sighting in sightings]))
    return Norms(strain, error, ink_sigma, play, bars, reference.job.norms.sigmas, sharpness, blobs, colour)


def _scatter(readings: np.ndarray) -> float:
    return float(np.subtract(*np.percentile(readings[:, INK], (84, 16))) / 2)


def _usual_worst_scatter(found: Survey, owner: int) -> float:
    """Where one solid motif holds most samples, the frames without it have only those on thin lines."""
    frames = [sighting.readings[sighting.readings[:, OWNER] == owner] for sighting in found.sightings]
    return float(np.percentile([_scatter(each) for each in frames if len(each) >= 2 * LEAST_SAMPLES] or [0], 75))


def _shade_play(found: Survey, owner: int) -> float:
    """Moire, and the take-up of paste, move a sound colour by more than the scatter of its samples foretells."""
    x, y, owners = found.reference.job.sites.samples.T
    frames = [sighting.readings[sighting.readings[:, OWNER] == owner][:, ERROR] for sighting in found.sightings]
    means = [errors.mean(0) for errors in frames if len(errors) >= LEAST_SAMPLES]
    if len(means) < 3:
        return 0
    level = np.median(raised(found.reference.taught[y, x])[owners == owner], 0)
    shades = to_lab(level * np.exp(means) - LEVEL_PEDESTAL)
    return float(np.median(np.linalg.norm(shades - np.median(shades, 0), axis=1)))


def _specks(found: Survey) -> list[np.ndarray]:
    """The measures of each frame's blobs."""
    finder = BlotFinder(found.reference)
    return [finder.appraise(sighting.view, finder.scan(sighting.view))[0] for sighting in found.sightings]


def learn_mount(found: Survey) -> Mount:
    """The mean field and place, and the usual advance."""
    fields = np.array([sighting.view.field for sighting in found.sightings])
    means = fields.mean((1, 2))
    field = (fields - means[:, None, None]).mean(0).astype(np.float32)
    return replace(found.reference.job.mount, field=field, left=float(means[:, 0].mean()), advance=abs(found.advance))


def find_selvedges(found: Survey) -> tuple[float, float] | None:
    """The exemplar columns between which the cloth is printed, if that ends within the view."""
    reference = found.reference
    points, levels = seen_pixels(found, PIXELS // 2)
    order = np.argsort(points[:, 0])
    points, levels = points[order], levels[order]
    x, y = (points % reference.job.period).T
    flat = _contrast(reference.expected, x, y) <= GENTLE_LEVELS
    seen, expected = np.log(raised(levels.clip(0))), np.log(raised(reference.expected[y, x]))
    bare = log_level(mix(reference.job.model, np.zeros((len(reference.covers), 1))))
    inked = (covers_at(reference.covers, points).max(0) > 0.5) & (distance_squared(expected - bare, 0.06, 0.03) > 4)
    unprinted = inked & (distance_squared(seen - bare, 0.06, 0.03) < distance_squared(seen - expected, 0.06, 0.03))
    wrong = unprinted | (np.abs(seen - expected).max(1) > 0.16 + 2 * reference.weave)
    votes = flat * np.where(wrong, 1, np.where(inked, -1.5, -0.02))
    ends = []
    for way in (1, -1):
        total = np.cumsum(votes[::way][: len(votes) // 2])
        edge = float(points[::way, 0][total.argmax()])
        plain = total.max() > 40 and abs(edge - points[::way, 0][0]) * reference.job.mm_per_pixel > SELVEDGE_FROM_MM
        ends.append(edge if plain else -way * 1e6)
    wide_enough = ends[1] - ends[0] > reference.job.mount.shape[1] / 3
    return (ends[0], ends[1]) if min(map(abs, ends)) < 1e6 and wide_enough else None
