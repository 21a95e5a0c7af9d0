"""Eichel's palettized exemplar, transition probabilities and priors (his sections 3.1 and 3.2)."""

from itertools import combinations

import numpy as np

from strikeoff_edge.inspection.grain import choose_palette
from strikeoff_edge.inspection.levels import ENCODE
from strikeoff_kernels.render import PrintModel, mix

# No colour is impossible for a screen, or one stray pixel would veto it in equation 10.
UNSEEN_COUNT = 0.5


def palette_for(image: np.ndarray, model: PrintModel) -> np.ndarray:
    """Up to 256 colours of the exemplar, and of the overprints that a misfit would make."""
    screens = len(model.dyes)
    pairs = np.array([np.isin(np.arange(screens), pair) for pair in combinations(range(screens + 1), 2)]).T
    overprints = ENCODE[np.round(mix(model, pairs).clip(0, 1) * (len(ENCODE) - 1)).astype(int)]
    pixels = image.reshape(-1, 3)
    return choose_palette(
        np.concatenate([pixels[np.random.default_rng(0).integers(len(pixels), size=20_000)], overprints])
    )


def transition_probabilities(indices: np.ndarray, covers: np.ndarray, unseen_count: float = UNSEEN_COUNT) -> np.ndarray:
    """Equation 4: P(colour | screen), from pixels' palette indices and each screen's cover (screens, pixels)."""
    counts = np.array([np.bincount(indices, cover, 256) for cover in covers]) + unseen_count
    return counts / counts.sum(1, keepdims=True)


def area_priors(covers: np.ndarray) -> np.ndarray:
    """P(screen): half by printed area, as for spots, and half even, as for faults of a whole screen."""
    areas = covers[:, ::3, ::3].mean((1, 2)) + 1e-6
    return 0.5 * areas / areas.sum() + 0.5 / len(areas)
