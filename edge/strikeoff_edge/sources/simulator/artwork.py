"""A design, and the seamless canvas on which one is drawn. Points are complex: across + 1j * along, in mm."""

import colorsys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from strikeoff_edge.files.raster import Colour

PITCH_MM = 0.2
# Drawing at twice the resolution of the print gives soft edges, and traps of one drawn pixel.
OVERSAMPLING = 2
_FRACTION_BITS = 4

# How open each screen (from 0) is inside a shape. Two screens make an overprint, none leaves the cloth bare.
Ink = Mapping[int, float]
BARE: Ink = {}


@dataclass(frozen=True, eq=False)
class Design:
    """One straight repeat. `covers` is uint8 (screens, rows, columns), 255 where a screen is fully open."""

    name: str
    screen_names: tuple[str, ...]
    colours: tuple[Colour, ...]
    covers: np.ndarray
    tonal: tuple[bool, ...]
    circumference_mm: float
    repeats: int

    @property
    def pitch_mm(self) -> float:
        return self.circumference_mm / self.repeats / int(self.covers.shape[1])

    @property
    def repeat_mm(self) -> tuple[float, float]:
        """Across and along."""
        return self.covers.shape[2] * self.pitch_mm, self.circumference_mm / self.repeats

    def recoloured(self, seed: int) -> "Design":
        """Another colourway on the same screens."""
        rng = np.random.default_rng([seed, 1])
        hue = colorsys.rgb_to_hsv(*self.colours[0])[0] + rng.uniform(0.2, 0.8)
        return replace(self, colours=make_colours(rng, len(self.colours), hue))


def make_colours(rng: np.random.Generator, count: int, first_hue: float) -> tuple[Colour, ...]:
    """Distinct paste colours, darkest first, as printers order them."""
    hues = first_hue + 0.382 * np.arange(count)
    shades = [
        colorsys.hls_to_rgb(hue % 1, lightness, rng.uniform(0.4, 0.65))
        for hue, lightness in zip(hues, np.linspace(0.27, 0.64, count), strict=True)
    ]
    return tuple((round(235 * red), round(235 * green), round(235 * blue)) for red, green, blue in shades)


class Artwork:
    """One repeat that wraps at its edges. Each shape knocks out what lies beneath it."""

    def __init__(self, width_mm: float, circumference_mm: float, repeats: int, ground: Ink, half_drop: bool = False):
        self.circumference_mm, self.repeats, self.half_drop = circumference_mm, repeats, half_drop
        self.height_mm = circumference_mm / repeats
        rows = round(self.height_mm / PITCH_MM)
        self._pixels_per_mm = OVERSAMPLING * rows / self.height_mm
        self._labels = np.zeros((OVERSAMPLING * rows, OVERSAMPLING * round(width_mm / PITCH_MM)), np.uint8)
        self.width_mm = self._labels.shape[1] / self._pixels_per_mm
        self._inks = {tuple(ground.items()): 0}

    def fill(self, outlines: np.ndarray, ink: Ink) -> None:
        """Fill one outline, or one for each row of a 2-D array."""
        label = self._inks.setdefault(tuple(ink.items()), len(self._inks))
        scaled = np.atleast_2d(outlines) * (self._pixels_per_mm * 2**_FRACTION_BITS)
        points = np.stack([scaled.real, scaled.imag], -1).round().astype(np.int32)
        rows, columns = (size << _FRACTION_BITS for size in self._labels.shape)
        for drop in ((0, 0), (columns // 2, rows // 2))[: 1 + self.half_drop]:
            left, top, width, height = cv2.boundingRect(points.reshape(-1, 2) + np.array(drop, np.int32))
            for across in range(left // columns, (left + width) // columns + 1):
                for along in range(top // rows, (top + height) // rows + 1):
                    shift = np.array([drop[0] - across * columns, drop[1] - along * rows], np.int32)
                    for outline in points + shift:
                        cv2.fillPoly(self._labels, [outline], label, shift=_FRACTION_BITS)

    def scatter(
        self, rng: np.random.Generator, count: int, taken: list[tuple[complex, float]], radius_mm: float
    ) -> list[complex]:
        """Places for `count` motifs, each in the widest gap found among the `taken` discs, which it joins."""
        tries = rng.random(40 * count + 200) * self.width_mm + 1j * rng.random(40 * count + 200) * self.height_mm
        room = np.full(len(tries), np.inf)
        for place, radius in taken:
            room = np.minimum(room, self._distance(tries - place) - radius)
        places = []
        for _ in range(count):
            places.append(complex(tries[room.argmax()]))
            room = np.minimum(room, self._distance(tries - places[-1]) - radius_mm)
        taken += [(place, radius_mm) for place in places]
        return places

    def _distance(self, steps: np.ndarray) -> np.ndarray:
        across = np.abs((steps.real / self.width_mm + 0.5) % 1 - 0.5) * self.width_mm
        along = np.abs((steps.imag / self.height_mm + 0.5) % 1 - 0.5) * self.height_mm
        dropped = np.hypot(self.width_mm / 2 - across, self.height_mm / 2 - along) if self.half_drop else np.inf
        return np.minimum(np.hypot(across, along), dropped)

    def engrave(self, name: str, screen_names: Sequence[str], colours: Sequence[Colour]) -> Design:
        """Separate the drawing into screens, each spread a little so that neighbours overlap in a trap."""
        tones = np.zeros((len(colours), 256), np.uint8)
        for ink, label in self._inks.items():
            for screen, tone in ink:
                tones[screen, label] = round(255 * tone)
        trap = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        size = self._labels.shape[1] // OVERSAMPLING, self._labels.shape[0] // OVERSAMPLING
        covers = np.stack(
            [
                cv2.resize(cv2.dilate(cv2.LUT(self._labels, row), trap), size, interpolation=cv2.INTER_AREA)
                for row in tones
            ]
        )
        tonal = tuple(bool((row % 255).any()) for row in tones)
        return Design(name, tuple(screen_names), tuple(colours), covers, tonal, self.circumference_mm, self.repeats)
