"""Finds a frame on the separations before any colour is known: which way up, at what scale and tilt, and where.

The frame's log levels are nearly a sum of the screens' covers, so a place is as good as that regression is.
"""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
from scipy import fft

from strikeoff_edge.files.separations import Separations
from strikeoff_edge.inspection.levels import raised

CELLS_MM = (2.4, 1.2, 0.6)
WINDOW_MM = 220
SURE_FIT = 0.9
MOST_OFFSET_MM = 12
PROMISING_SHARE = 0.7
# Of log levels. A frame with no more variation than this shows no print, and nothing explains it.
LEAST_VARIANCE = 2e-5
MOST_POINTS = 6000
FULL_COVER_SCATTER = 0.13
# Level plus pedestal of bleached cotton, well exposed.
USUAL_WHITE = np.log([227, 224, 217])
_TRIES = sorted(product((1, 0.978, 1.022), (0, -1.8, 1.8)), key=lambda pair: (pair[0] != 1) + (pair[1] != 0))
_TURNS = [np.diag(signs)[:, ::order] for order in (1, -1) for signs in ((1, 1), (-1, 1), (-1, -1), (1, -1))]


@dataclass(frozen=True)
class Alignment:
    """The design point in mm under a frame pixel is `matrix` @ (pixel - the frame's centre) + `centre_mm`."""

    matrix: np.ndarray
    centre_mm: np.ndarray
    offsets_mm: np.ndarray  # where each screen prints minus where it should
    fit: float = 0.0  # the share of the frame's variation that the separations explain
    densities: np.ndarray | None = None  # the log level of bare cloth, then what each screen adds to it


class Level:
    """The separations and one frame, both shrunk to cells of about one size."""

    def __init__(self, separations: Separations, frame: np.ndarray, mm_per_pixel: float, cell_mm: float) -> None:
        size_mm = np.array([separations.width_mm, separations.height_mm])
        self.cells = np.maximum(np.round(size_mm / cell_mm), 2).astype(int)
        self.cell_mm = size_mm / self.cells
        self.covers = np.array(
            [
                _soften(cv2.resize(cover, self.cells.tolist(), interpolation=cv2.INTER_AREA), True) / 255
                for cover in separations.covers
            ]
        )
        pixels = np.array(frame.shape[1::-1])
        small = np.maximum(np.round(pixels * mm_per_pixel / cell_mm), 4).astype(int)
        self.image = _soften(np.log(raised(cv2.resize(frame, small.tolist(), interpolation=cv2.INTER_AREA))), False)
        self.pixels = (np.stack(np.meshgrid(*map(np.arange, small)), -1) + 0.5 - small / 2) * pixels / small
        self.mm_per_pixel = mm_per_pixel

    def points(self, whole: bool) -> tuple[np.ndarray, np.ndarray]:
        """Pixels from the frame's centre and their log levels; unless `whole`, only those clear of any selvedge."""
        reach = np.minimum(WINDOW_MM / 2 / self.mm_per_pixel, 0.75 * self.pixels[-1, -1])
        keep = np.ones(self.pixels.shape[:2], bool) if whole else (np.abs(self.pixels) <= reach).all(2)
        return self.pixels[keep], self.image[keep]

    def sample(self, alignment: Alignment, pixels: np.ndarray, nudge: tuple[float, float] = (0, 0)) -> np.ndarray:
        """Each screen's cover (points, screens) under these pixels."""
        design_mm = pixels @ alignment.matrix.T + alignment.centre_mm
        columns = []
        for cover, offset in zip(self.covers, alignment.offsets_mm, strict=True):
            at = (((design_mm - offset) / self.cell_mm - 0.5 + nudge) % self.cells).astype(np.float32)
            columns.append(cv2.remap(cover, at[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[0])
        return np.array(columns).T

    def spectrum(self, alignment: Alignment, pixels: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The conjugate transform of values (points, channels), folded onto one repeat where they lie."""
        x, y = (np.floor((pixels @ alignment.matrix.T + alignment.centre_mm) / self.cell_mm).astype(int) % self.cells).T
        folded = [
            np.bincount(y * self.cells[0] + x, channel, self.cells.prod()) for channel in (values - values.mean(0)).T
        ]
        return np.conj(fft.rfft2(np.array(folded, np.float32).reshape(-1, *self.cells[::-1])))

    def match(self, spectra: np.ndarray, values: np.ndarray) -> np.ndarray:
        """For each shift, the summed squared correlation of these screens with the folded values."""
        return sum((fft.irfft2(spectrum * values, self.covers.shape[1:]) ** 2).sum(0) for spectrum in spectra)  # type: ignore[return-value]


def _soften(image: np.ndarray, seamless: bool) -> np.ndarray:
    padding = ((2, 2), (2, 2)) + ((0, 0),) * (image.ndim - 2)
    return cv2.GaussianBlur(np.pad(image.astype(np.float32), padding, "wrap" if seamless else "edge"), (5, 5), 0.6)[
        2:-2, 2:-2
    ]


def align(separations: Separations, frame: np.ndarray, mm_per_pixel: float) -> Alignment:
    """The best alignment found; its `fit` says how far to trust it."""
    levels = [Level(separations, frame, mm_per_pixel, max(cell_mm, 1.5 * mm_per_pixel)) for cell_mm in CELLS_MM]
    best = None
    for first in range(2):  # a fine design vanishes in the coarsest cells
        found = _search(levels[first], levels[1])
        best = found if best is None or found.fit > best.fit else best
        if best.fit > 0.75:
            break
    assert best is not None
    for level in levels[1:]:
        best = _refine(level, best, whole=True, loose=True)
    best = replace(best, fit=_refine(levels[1], best, whole=False, loose=True, steps=1).fit)
    return _whitened(best) if levels[0].covers.sum(0).std() < FULL_COVER_SCATTER else best


def _whitened(alignment: Alignment) -> Alignment:
    """Cloth that the pastes cover wholly cannot be seen: take it as white, and lighter than any of them."""
    assert alignment.densities is not None
    solids = alignment.densities[0] + alignment.densities[1:]
    cloth = USUAL_WHITE + max((solids - USUAL_WHITE).max() + 0.02, 0)
    return replace(alignment, densities=np.vstack([cloth, solids - cloth]))


def _search(level: Level, finer: Level) -> Alignment:
    screens = len(level.covers)
    flat = level.covers.reshape(screens, -1) - level.covers.mean((1, 2))[:, None]
    variances, axes = np.linalg.eigh(flat @ flat.T / flat.shape[1])
    whitened = (axes / np.sqrt(variances + 0.02 * variances.max() + 1e-9) @ axes.T @ flat).astype(np.float32)
    spectra = fft.rfft2(whitened.reshape(level.covers.shape))
    pixels, values = level.points(whole=False)

    def attempt(turn: np.ndarray, scale: float, tilt_deg: float) -> tuple[float, Alignment]:
        cos, sin = np.cos(np.radians(tilt_deg)), np.sin(np.radians(tilt_deg))
        start = Alignment(
            level.mm_per_pixel * scale * turn @ [[cos, -sin], [sin, cos]], np.zeros(2), np.zeros((screens, 2))
        )
        scores = level.match(spectra, level.spectrum(start, pixels, values))
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        return float(scores.max()), replace(start, centre_mm=np.array([x, y]) * level.cell_mm)

    def polish(start: Alignment) -> Alignment:
        found = _refine(level, start, whole=False, loose=False)
        for _ in range(2 if found.fit < SURE_FIT else 0):
            freed = _refine(level, _find_offsets(level, found), whole=False, loose=True)
            found = freed if freed.fit > found.fit + 0.02 else found
        return _refine(finer, found, whole=False, loose=True, steps=3)

    best = polish(attempt(_TURNS[0], 1, 0)[1])
    if best.fit > SURE_FIT:
        return best
    starts = [max((attempt(turn, *each) for each in _TRIES), key=lambda entry: entry[0]) for turn in _TURNS]
    promising = PROMISING_SHARE * max(score for score, _ in starts)
    for number, (score, start) in enumerate(starts):
        if score >= promising and best.fit <= SURE_FIT:
            rival = polish(start)
            # A symmetric design fits several ways up, and then the plain way is meant.
            best = rival if 1 - rival.fit < (0.75 if number else 1) * (1 - best.fit) else best
    return best


def _regress(terms: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = terms * weights[:, None]
    return np.linalg.solve(weighted.T @ terms + 1e-4 * np.eye(terms.shape[1]) * len(terms) ** 0.5, weighted.T @ values)


def _find_offsets(level: Level, alignment: Alignment) -> Alignment:
    """Moves each screen in turn to where it best explains what the others leave."""
    pixels, values = level.points(whole=False)
    shifts_mm = [fft.fftfreq(count, 1 / count) * size for count, size in zip(level.cells, level.cell_mm, strict=True)]
    distance_mm = np.hypot(*np.meshgrid(*shifts_mm))
    nearness = (distance_mm < 1.5 * MOST_OFFSET_MM) * (1 - 0.004 * distance_mm)
    offsets = alignment.offsets_mm.copy()
    for screen in [*np.argsort(-level.covers.std((1, 2)))] * 2:
        covers = level.sample(replace(alignment, offsets_mm=offsets), pixels)
        terms = np.column_stack([np.delete(covers, screen, 1), np.ones(len(pixels))])
        rest = values - terms @ _regress(terms, values, np.ones(len(pixels)))
        scores = nearness * level.match(
            fft.rfft2(level.covers[screen : screen + 1]), level.spectrum(alignment, pixels, rest)
        )
        y, x = np.unravel_index(scores.argmax(), scores.shape)
        offsets[screen] = -shifts_mm[0][x], -shifts_mm[1][y]
    middle = np.median(offsets, 0)
    return replace(alignment, offsets_mm=offsets - middle, centre_mm=alignment.centre_mm - middle)


def _refine(level: Level, alignment: Alignment, whole: bool, loose: bool, steps: int = 6) -> Alignment:
    """Robust Gauss-Newton on the matrix and the centre and, if `loose`, each screen's offset."""
    pixels, values = level.points(whole)
    chosen = np.random.default_rng(0).permutation(len(pixels))[:MOST_POINTS]
    pixels, values, screens = pixels[chosen], values[chosen], len(level.covers)
    reach = np.abs(pixels).max()
    x, y = (pixels / reach).T
    light = np.column_stack([x, y, x * x, y * y])
    weights = np.ones(len(pixels))
    for _ in range(steps):
        terms = np.column_stack([np.ones(len(pixels)), level.sample(alignment, pixels), light])
        for _ in range(2):
            densities = _regress(terms, values, weights)
            error = values - terms @ densities
            squares = (error**2).sum(1)
            weights = 1 / (1 + squares / (6 * np.median(squares) + 1e-6))
        unlit = values - light @ _regress(np.column_stack([terms[:, 0], light]), values, np.ones(len(pixels)))[1:]
        fit = 1 - (squares.mean() + LEAST_VARIANCE) / (unlit.var(0).sum() + LEAST_VARIANCE)
        slopes = np.stack(
            [
                level.sample(alignment, pixels, (a, b)) - level.sample(alignment, pixels, (-a, -b))
                for a, b in ((0.5, 0), (0, 0.5))
            ],
            -1,
        )
        own = (slopes / level.cell_mm)[:, None] * densities[1 : 1 + screens].T[
            None, :, :, None
        ]  # points, channels, screens, axes
        shared = own.sum(2)
        u, v = (pixels @ alignment.matrix.T / (reach * level.mm_per_pixel)).T
        modes = np.array([[u, v], [-v, u], [u, -v], [v, u], [1 + 0 * u, 0 * u], [0 * u, 1 + 0 * u]])
        jacobian = np.concatenate(
            [np.einsum("nca,man->ncm", shared, modes), -own.reshape(len(u), 3, -1) * loose], 2
        ).reshape(3 * len(u), -1)
        weighted = jacobian * np.repeat(weights, 3)[:, None]
        normal = weighted.T @ jacobian
        # Stretch and shear are held back harder than scale and tilt, which stripes could not otherwise settle.
        ridge = (
            np.trace(normal[4:6, 4:6]) * np.r_[1e-4, 1e-4, 2e-2, 2e-2, 1e-3, 1e-3, np.full(2 * screens, 2e-3)] + 1e-9
        )
        step = np.linalg.solve(normal + np.diag(ridge), weighted.T @ error.ravel())
        scale, tilt, stretch, shear = step[:4] / (reach * level.mm_per_pixel)
        change = np.array([[1 + scale + stretch, shear - tilt], [shear + tilt, 1 + scale - stretch]])
        offsets = alignment.offsets_mm + step[6:].reshape(-1, 2)
        alignment = Alignment(
            change @ alignment.matrix, alignment.centre_mm + step[4:6], offsets, float(fit), densities[: 1 + screens]
        )
    return alignment
