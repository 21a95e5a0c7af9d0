"""Quick statistics of images, from a few of their pixels."""

import numpy as np


def spread_samples(mask: np.ndarray, count: int) -> np.ndarray:
    """Flat indices, in order, of up to about `count` pixels spread evenly over the mask."""
    step = 1 + np.count_nonzero(mask) // count
    # A step that shares a factor with the width would leave whole columns out.
    while np.gcd(step, mask.shape[1]) > 1:
        step += 1
    return np.flatnonzero(mask.ravel()[::step]) * step


def middle(samples: np.ndarray) -> np.ndarray:
    """The median of each column. NumPy's own takes longer to load its helpers than a comparison takes to run."""
    return np.sort(samples, 0, kind="stable" if samples.itemsize <= 2 else None)[len(samples) // 2].astype(np.float32)
