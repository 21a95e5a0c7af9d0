"""What each fault does to a patch of print: to a screen's opening, to the dye taken up, or to the surface."""

from dataclasses import dataclass
from statistics import NormalDist

import cv2
import numpy as np

from strikeoff_edge.colour import to_linear
from strikeoff_edge.sources.simulator.cloth import Cloth
from strikeoff_edge.sources.simulator.dyes import absorption_tables
from strikeoff_edge.sources.simulator.faults import Fault

BLANKET_COLOUR = (46, 54, 52)
_OIL_COLOUR = (92, 72, 48)
_THREAD_COLOUR = (70, 66, 72)
_LINT_COLOUR = (226, 222, 214)


@dataclass(frozen=True)
class Patch:
    """A rectangle of cloth, in the design's pixels from the web's origin."""

    top: int
    left: int
    rows: int
    columns: int
    pitch_mm: float

    @property
    def across_mm(self) -> np.ndarray:
        return (self.left + 0.5 + np.arange(self.columns)) * self.pitch_mm

    @property
    def along_mm(self) -> np.ndarray:
        return (self.top + 0.5 + np.arange(self.rows))[:, None] * self.pitch_mm

    def inside(self, depth_mm: np.ndarray, edge_mm: float = 0) -> np.ndarray:
        """From 0 to 1 across an edge, given how deep within the shape each pixel lies."""
        return np.clip(0.5 + depth_mm / max(edge_mm, self.pitch_mm), 0, 1).astype(np.float32)

    def spot(self, fault: Fault, edge_mm: float = 0, every_mm: float | None = None) -> np.ndarray:
        """A slightly lobed disc."""
        along_mm = self.along_mm - fault.start_mm
        if every_mm:
            along_mm = (along_mm + every_mm / 2) % every_mm - every_mm / 2
        near = np.abs(self.across_mm - fault.x_mm) < 2 * fault.size_mm
        steps = (self.across_mm[near] - fault.x_mm) + 1j * along_mm
        radius_mm = fault.size_mm / 2 * (1 + 0.1 * np.sin(3 * np.angle(steps) + fault.start_mm))
        shape = np.zeros((self.rows, self.columns), np.float32)
        shape[:, near] = self.inside(radius_mm - np.abs(steps), edge_mm)
        return shape

    def line(self, fault: Fault, edge_mm: float = 0) -> np.ndarray:
        return self.inside(fault.size_mm / 2 - np.abs(self.across_mm - fault.x_mm), edge_mm)

    def clouds(self, size_mm: float, seed: int) -> np.ndarray:
        """Smooth noise with a spread of about 1, fixed to the cloth."""
        cell = max(2, round(size_mm / self.pitch_mm))
        first_row, first_column = self.top // cell - 2, self.left // cell - 2
        rows = np.arange(first_row, first_row + self.rows // cell + 6)[:, None]
        columns = np.arange(first_column, first_column + self.columns // cell + 6)
        # A hash of each cell's place, so that neighbouring patches and cameras agree.
        draws = np.sin(rows * 12.9898 + columns * 78.233 + seed) * 43758.5453 % 1
        field = cv2.resize(
            (4.1 * (draws - 0.5)).astype(np.float32), None, fx=cell, fy=cell, interpolation=cv2.INTER_CUBIC
        )
        return field[self.top - first_row * cell :, self.left - first_column * cell :][: self.rows, : self.columns]


def mark_screen(cover: np.ndarray, fault: Fault, patch: Patch, circumference_mm: float) -> np.ndarray:
    """A screen's opening with the fault in it."""
    match fault.kind:
        case "missing":
            return np.zeros_like(cover)
        case "screen_damage":
            return np.maximum(cover, 255 * fault.strength * patch.spot(fault, every_mm=circumference_mm)).astype(
                np.uint8
            )
        case "smear":
            tail = np.linspace(0, 2, max(2, round(fault.size_mm / patch.pitch_mm)), dtype=np.float32)[:, None]
            dragged = cv2.filter2D(cover, -1, fault.strength * tail / tail.sum(), anchor=(0, len(tail) - 1))
            return np.maximum(cover, dragged)
        case "stick_in":
            lost = fault.strength * patch.spot(fault, every_mm=circumference_mm)
        case "streak":
            lost = fault.strength * patch.line(fault)
        case "scabby":
            threshold = NormalDist().inv_cdf(1 - min(max(fault.strength, 0.001), 0.999))
            lost = np.clip(0.5 + 3 * (patch.clouds(fault.size_mm, 1) - threshold), 0, 1)
        case _:
            return cover
    return (cover * (1 - lost) + 0.5).astype(np.uint8)


def paste_supply(fault: Fault, patch: Patch) -> np.ndarray:
    """How much more or less dye a mottled screen lays down at each place."""
    return np.exp(np.float32(1.5 * fault.strength) * patch.clouds(fault.size_mm, 2))


def mark_dye(absorption: np.ndarray, fault: Fault, patch: Patch) -> None:
    """Faults that change how much of every dye the cloth holds."""
    match fault.kind:
        case "blank":
            absorption[:] = 0
        case "resist":
            absorption *= (1 - fault.strength * patch.spot(fault, fault.size_mm / 5)) ** 2
        case "scrimp":
            absorption *= (1 - fault.strength * patch.line(fault)) ** 2
        case "glue":
            absorption *= (1 - fault.strength * patch.line(fault, fault.size_mm / 2)) ** 2
        case "stain":
            oil = absorption_tables(_OIL_COLOUR)[:, -1, None, None]
            absorption += oil * fault.strength * patch.spot(fault, fault.size_mm / 5) ** 2


def _overlay(reflectance: np.ndarray, colour: tuple[int, int, int], share: np.ndarray) -> None:
    reflectance += share * (to_linear(colour).astype(np.float32)[:, None, None] - reflectance)


def mark_surface(reflectance: np.ndarray, fault: Fault, patch: Patch) -> None:
    """Faults that hide the print."""
    match fault.kind:
        case "hole":
            _overlay(reflectance, BLANKET_COLOUR, patch.spot(fault))
        case "lint":
            across_mm = patch.across_mm - fault.x_mm
            curl_mm = fault.size_mm / 5 * np.sin(7 * across_mm / fault.size_mm)
            thread = patch.inside(0.7 - np.abs(patch.along_mm - fault.start_mm - curl_mm))
            _overlay(reflectance, _LINT_COLOUR, fault.strength * thread * patch.line(fault))
        case "seam":
            from_centre_mm = np.abs(patch.along_mm - fault.start_mm)
            reflectance *= 1 - 0.55 * fault.strength * patch.inside(fault.size_mm / 2 - from_centre_mm, 1)
            stitches = patch.inside(0.7 - np.abs(patch.across_mm % 3 - 1.5))
            _overlay(reflectance, _THREAD_COLOUR, stitches * patch.inside(fault.size_mm / 3 - from_centre_mm))


def bare_selvedges(absorption: np.ndarray, cloth: Cloth, patch: Patch) -> None:
    if cloth.width_mm is not None:
        absorption *= patch.inside(
            cloth.width_mm / 2 - cloth.selvedge_mm - np.abs(patch.across_mm - cloth.width_mm / 2)
        )


def show_blanket(reflectance: np.ndarray, cloth: Cloth, patch: Patch) -> None:
    if cloth.width_mm is not None:
        _overlay(
            reflectance, BLANKET_COLOUR, patch.inside(np.abs(patch.across_mm - cloth.width_mm / 2) - cloth.width_mm / 2)
        )


def band_gain(fault: Fault, patch: Patch) -> np.ndarray:
    """The brightness of each row under a roller that leaves a dark band at every turn, about `delta_e` deep."""
    along_mm = patch.along_mm
    from_band_mm = (along_mm - fault.start_mm) % fault.interval_mm - fault.interval_mm / 2
    start_mm, end_mm = fault.span_mm
    shape = 0.5 ** ((2 * from_band_mm / fault.size_mm) ** 2) * (along_mm >= start_mm) * (along_mm < end_mm)
    return 1 - 0.0145 * fault.delta_e * shape
