"""Where one photo may lie on another: every shift, tried at once on small copies."""

import cv2
import numpy as np

from strikeoff_edge.compare.scale import reduced

SMALLEST_OVERLAP = 0.15
_SEARCH_SIDE_PX, _COARSEST_STEP_PX = 100, 4
_CORNER_SIDE_PX = 340
_FEWEST_CORNERS = 12
# Contrast, in levels, that weave and moire still have in the small copies.
_CLOTH_LEVELS = 3.0
_STRONG_LEVELS = 25.0


def likely_shifts(good: np.ndarray, suspect: np.ndarray, count: int) -> list[np.ndarray]:
    """Placements (2 x 3, from the suspect's pixels to the good photo's) at which the patterns agree, the best first."""
    step = int(np.clip(round(np.sqrt(min(good.size, suspect.size) / 3) / _SEARCH_SIDE_PX), 1, _COARSEST_STEP_PX))
    fixed, moving = _pattern(good, step), _pattern(suspect, step)
    size = [cv2.getOptimalDFTSize(a + b) for a, b in zip(fixed.shape[:2], moving.shape[:2], strict=True)]
    spectrum = sum(
        cv2.mulSpectrums(_spectrum(fixed[..., channel], size), _spectrum(moving[..., channel], size), 0, conjB=True)
        for channel in range(3)
    )
    along, across = (np.arange(1 - b, a) for a, b in zip(fixed.shape[:2], moving.shape[:2], strict=True))
    product = cv2.idft(np.asarray(spectrum), flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[along][:, across]
    fixed_energy, area = _energy_in_overlap(fixed, moving.shape, along, across)
    moving_energy, _ = _energy_in_overlap(moving, fixed.shape, -along, -across)
    agreement = 2 * product / (fixed_energy + moving_energy + 2 * _CLOTH_LEVELS**2 * area)
    # A small overlap agrees by chance more easily, and a repeating design should be matched where most of it shows.
    score = (agreement * (area / area.max()) ** 0.35 * (area >= SMALLEST_OVERLAP * area.max())).astype(np.float32)
    rows, columns = np.nonzero((score == cv2.dilate(score, np.ones((5, 5), np.uint8))) & (score > 0.08))
    peaks = score[rows, columns]
    best = [peak for peak in np.argsort(-peaks)[:count] if peaks[peak] > 0.55 * peaks.max()]
    return [np.array([[1.0, 0, step * across[columns[peak]]], [0, 1, step * along[rows[peak]]]]) for peak in best]


def _pattern(photo: np.ndarray, step: int) -> np.ndarray:
    """The small copy without its lighting, and with strong contrast capped so that no fault outweighs the design."""
    small = reduced(photo, step).astype(np.float32)
    detail = cv2.GaussianBlur(small, (3, 3), 0.6) - cv2.blur(small, (13, 13))
    strength = cv2.blur(cv2.transform(detail * detail, np.ones((1, 3))), (5, 5))
    return detail / np.sqrt(1 + strength / _STRONG_LEVELS**2)[..., None]


def _spectrum(plane: np.ndarray, size: list[int]) -> np.ndarray:
    padded = np.zeros(size, np.float32)
    padded[: plane.shape[0], : plane.shape[1]] = plane
    return cv2.dft(padded, nonzeroRows=plane.shape[0])


def _energy_in_overlap(
    pattern: np.ndarray, other_shape: tuple[int, ...], along: np.ndarray, across: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pattern's energy, and the area, under the other photo at each shift."""
    total = cv2.integral(cv2.transform(pattern * pattern, np.ones((1, 3))), sdepth=cv2.CV_32F)
    top, bottom = np.clip([along, along + other_shape[0]], 0, pattern.shape[0])
    left, right = np.clip([across, across + other_shape[1]], 0, pattern.shape[1])
    strips = total[bottom] - total[top]
    return strips[:, right] - strips[:, left], np.outer(bottom - top, right - left).astype(np.float32)


def turned_placement(good: np.ndarray, suspect: np.ndarray) -> np.ndarray | None:
    """The placement of a photo taken at another angle or distance, from matching corners. None for a mere shift."""
    finder = cv2.ORB.create(400, scaleFactor=1.3, nlevels=4, fastThreshold=12)
    found = []
    for photo in (suspect, good):
        step = np.sqrt(photo.size / 3) / _CORNER_SIDE_PX
        corners, codes = finder.detectAndCompute(reduced(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), step), None)
        if len(corners) < _FEWEST_CORNERS:
            return None
        found.append((step * (np.array([corner.pt for corner in corners]) + 0.5) - 0.5, codes))
    (sources, source_codes), (targets, target_codes) = found
    matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(source_codes, target_codes)
    if len(matches) < _FEWEST_CORNERS:
        return None
    source, target = np.array([(match.queryIdx, match.trainIdx) for match in matches]).T
    placement, agreed = cv2.estimateAffinePartial2D(sources[source], targets[target], ransacReprojThreshold=4 * step)
    if placement is None or agreed.sum() < _FEWEST_CORNERS or np.abs(placement[:, :2] - np.eye(2)).max() < 0.015:
        return None
    return placement
