"""The cloth: its weave, and how it moves under the camera."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from strikeoff_edge.sources.simulator.artwork import PITCH_MM

# The level of the weave texture that leaves brightness unchanged.
NEUTRAL = 200
_TILE = 1024


@dataclass(frozen=True)
class Cloth:
    """Each movement is the most that it reaches as it swings slowly to and fro."""

    # The web runs from 0 to this across, with a bare selvedge at each side. None has no edges.
    width_mm: float | None = None
    selvedge_mm: float = 10
    wander_mm: float = 2.5
    stretch: float = 0.004
    skew_deg: float = 0.15
    bow_mm: float = 0.4
    # The spread of brightness that the threads cause, as a share.
    weave: float = 0.018
    slubs_per_m2: float = 250
    specks_per_m2: float = 150


class Swing:
    """A smooth function of distance, between -1 and 1, that never repeats."""

    def __init__(self, rng: np.random.Generator, wavelength_mm: float) -> None:
        self._rates = 2 * np.pi / (wavelength_mm * rng.uniform([0.4, 0.8, 1.7], [0.6, 1.2, 2.6]))
        self._phases = rng.uniform(0, 2 * np.pi, 3)
        self._sizes = np.array([0.2, 0.35, 0.45])

    def __call__(self, distance_mm: np.ndarray | float) -> np.ndarray:
        return np.sin(np.multiply.outer(distance_mm, self._rates) + self._phases) @ self._sizes

    def integral(self, distance_mm: np.ndarray) -> np.ndarray:
        return -np.cos(np.multiply.outer(distance_mm, self._rates) + self._phases) @ (self._sizes / self._rates)


def bow(across_mm: np.ndarray) -> np.ndarray:
    """The shape of a bowed weft: it sags by 1 over each 300 mm of width."""
    return np.abs(np.sin(np.pi * across_mm / 300)) ** 2


class Movement:
    """Which point of the cloth lies at each place under the camera."""

    def __init__(self, cloth: Cloth, rng: np.random.Generator) -> None:
        self._cloth = cloth
        self._wander, self._widen, self._lengthen, self._skew, self._bow = (
            Swing(rng, wavelength_mm) for wavelength_mm in (3100, 2300, 1300, 1900, 1500)
        )

    def locate(self, across_mm: np.ndarray, along_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cloth = self._cloth
        slope = np.tan(np.radians(cloth.skew_deg)) * self._skew(along_mm)
        return (
            across_mm * (1 + cloth.stretch / 2 * self._widen(along_mm)) + cloth.wander_mm * self._wander(along_mm),
            along_mm
            + cloth.stretch * self._lengthen.integral(along_mm)
            + slope * across_mm
            + cloth.bow_mm * self._bow(along_mm) * bow(across_mm),
        )


@lru_cache(maxsize=4)
def _weave_tile(cloth: Cloth) -> np.ndarray:
    """Warp and weft of uneven thickness, as the lens blurs them."""
    rng = np.random.default_rng(0)
    fibres = rng.standard_normal((2, _TILE, _TILE), np.float32)
    threads = cv2.blur(fibres[0], (2, 13)) + cv2.blur(fibres[1], (13, 2)) + 0.5 * cv2.blur(fibres[0].T, (2, 2))
    threads = cv2.GaussianBlur(threads, (0, 0), 0.7)
    flaws = np.zeros((_TILE, _TILE), np.float32)
    area_m2 = (_TILE * PITCH_MM / 1000) ** 2
    for x, y in rng.integers(0, _TILE, (round(cloth.slubs_per_m2 * area_m2), 2)).tolist():
        length = int(rng.uniform(2, 7) / PITCH_MM)
        cv2.line(flaws, (x, y), (x + length, y) if rng.random() < 0.7 else (x, y + length), rng.uniform(-0.06, 0.06), 2)
    for x, y in rng.integers(0, _TILE, (round(cloth.specks_per_m2 * area_m2), 2)).tolist():
        cv2.circle(flaws, (x, y), 1, -rng.uniform(0.1, 0.3), -1)
    brightness = 1 + cloth.weave / threads.std() * threads + cv2.GaussianBlur(flaws, (0, 0), 1)
    return np.tile(cv2.convertScaleAbs(brightness, alpha=NEUTRAL), (2, 2))


def weave(cloth: Cloth, seed: tuple[int, ...], out: np.ndarray) -> None:
    """Fill a strip with a piece of weave that no other seed gives, so that slubs do not recur at an interval."""
    rng = np.random.default_rng(seed)
    for left in range(0, out.shape[1], _TILE):
        piece, (y, x) = out[:, left : left + _TILE], rng.integers(0, _TILE, 2)
        piece[:] = _weave_tile(cloth)[y : y + piece.shape[0], x : x + piece.shape[1]]
