"""A model observer, whose verdicts on made-up bands are the labels behind the shipped weights.

It filters a band by Mannos and Sakrison's contrast sensitivity at reading distance. The band is seen if what is left
exceeds delta E 0.25, about 1 % of luminance on a mid-tone, give or take 20 % from one look to the next.
"""

import numpy as np

from strikeoff_edge.bands.peaks import measure_peak
from strikeoff_edge.bands.profile import Profile
from strikeoff_edge.bands.visibility import FEATURES

DESCRIPTION = "model-labelled: Mannos-Sakrison contrast sensitivity at 400 mm, threshold delta E 0.25"
_VIEWING_MM = 400
_THRESHOLD = 0.25
_OBSERVER_SPREAD = 0.2
_STEP_MM = 0.1
_SAMPLES = 1024


def perceived_contrast(delta_e: np.ndarray, step_mm: float) -> float:
    cycles_a_degree = np.fft.rfftfreq(len(delta_e), step_mm) * _VIEWING_MM * np.radians(1)
    sensitivity = 2.6 * (0.0192 + 0.114 * cycles_a_degree) * np.exp(-((0.114 * cycles_a_degree) ** 1.1))
    return float(np.abs(np.fft.irfft(np.fft.rfft(delta_e) * sensitivity, len(delta_e))).max())


def model_labels(count: int = 2000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Features and verdicts for bands of delta E 0.1 to 4, 0.3 to 7 mm wide, from cusped to square-edged."""
    rng = np.random.default_rng(seed)
    along_mm = (np.arange(_SAMPLES) - _SAMPLES // 2) * _STEP_MM
    features, visible = [], []
    for _ in range(count):
        height, width_mm, *squareness = np.exp(rng.uniform(np.log([0.1, 0.3, 1.5, 1.5]), np.log([4, 7, 8, 8])))
        band = height * 0.5 ** (np.abs(2 * along_mm / width_mm) ** np.where(along_mm < 0, *squareness))
        peak = measure_peak(Profile(0, _STEP_MM, band, np.ones(_SAMPLES)), _SAMPLES // 2)
        features.append([getattr(peak, name) for name in FEATURES])
        visible.append(perceived_contrast(band, _STEP_MM) > _THRESHOLD * rng.lognormal(0, _OBSERVER_SPREAD))
    return np.array(features), np.array(visible)
