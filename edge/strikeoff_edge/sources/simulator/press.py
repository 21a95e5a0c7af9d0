"""The print at each distance along the web: the screens, their register and pastes, and the faults."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from strikeoff_edge.sources.simulator import marks
from strikeoff_edge.sources.simulator.artwork import Colour, Design
from strikeoff_edge.sources.simulator.cloth import Cloth
from strikeoff_edge.sources.simulator.dyes import absorption_tables, reflect, shift_shade
from strikeoff_edge.sources.simulator.faults import CAMERA_KINDS, REGISTER_KINDS, SINGLE_MARKS, Fault
from strikeoff_edge.sources.simulator.marks import Patch

_NOT_IN_THE_PRINT = (*CAMERA_KINDS, "crooked", "bowed", "bands")
_NEVER_THE_SAME = (*SINGLE_MARKS, "scabby", "mottled")


@dataclass(frozen=True)
class Condition:
    """All that decides a stretch of print. Stretches a revolution apart look the same when this is equal."""

    colours: tuple[Colour, ...]
    registers_mm: tuple[tuple[float, float, float], ...]
    faults: tuple[Fault, ...]
    at_mm: float | None


class Press:
    def __init__(self, design: Design, cloth: Cloth, view_mm: tuple[float, float], rng: np.random.Generator) -> None:
        self.design, self.cloth, self.view_mm = design, cloth, view_mm
        self.faults: list[Fault] = []
        self.adjustments: list[Fault] = []
        self.colourways = [(-math.inf, design.colours)]
        self._phase = [int(rng.integers(size)) for size in design.covers.shape[1:]]

    def _causes(self) -> list[Fault]:
        return [fault for fault in self.faults + self.adjustments if fault.kind not in _NOT_IN_THE_PRINT]

    def changes_mm(self) -> list[float]:
        """The distances at which the condition jumps."""
        return [edge for fault in self._causes() for edge in fault.span_mm] + [start for start, _ in self.colourways]

    def condition(self, along_mm: float) -> Condition:
        acting = [fault for fault in self._causes() if fault.acts_at(along_mm)]
        registers_mm = np.zeros((len(self.design.colours), 3))
        for fault in acting:
            if fault.screen and fault.kind in REGISTER_KINDS:
                registers_mm[fault.screen - 1] += fault.register_mm(along_mm)
        return Condition(
            [colours for start_mm, colours in self.colourways if start_mm <= along_mm][-1],
            tuple((across, along, diagonal) for across, along, diagonal in registers_mm.round(6).tolist()),
            tuple(fault for fault in acting if fault.kind not in REGISTER_KINDS),
            along_mm if any(fault.kind in _NEVER_THE_SAME for fault in acting) else None,
        )

    def cover(self, index: int, patch: Patch, register_mm: tuple[float, float, float] = (0, 0, 0)) -> np.ndarray:
        """The opening of the screen with this index (from 0) over a patch."""
        repeat = self.design.covers[index]
        top, left = (patch.top + self._phase[0]) % repeat.shape[0], (patch.left + self._phase[1]) % repeat.shape[1]
        if not any(register_mm):
            rows = repeat.take(np.arange(top, top + patch.rows), 0, mode="wrap")
            return np.tile(rows, (left + patch.columns) // repeat.shape[1] + 1)[:, left : left + patch.columns]
        across_mm, along_mm, diagonal_mm = register_mm
        slope = diagonal_mm / (self.view_mm[1] - self.view_mm[0])
        along_mm += slope * (patch.across_mm[0] - sum(self.view_mm) / 2)
        source = np.array([[1, 0, left - across_mm / patch.pitch_mm], [-slope, 1, top - along_mm / patch.pitch_mm]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(repeat, source, (patch.columns, patch.rows), flags=flags, borderMode=cv2.BORDER_WRAP)

    def print(self, patch: Patch, condition: Condition) -> np.ndarray:
        """Linear reflectance, float32 (3, rows, columns)."""
        absorption = np.zeros((3, patch.rows, patch.columns), np.float32)
        for index in range(len(condition.colours)):
            self._lay_paste(absorption, index, patch, condition)
        marks.bare_selvedges(absorption, self.cloth, patch)
        for fault in condition.faults:
            marks.mark_dye(absorption, fault, patch)
        reflectance = reflect(absorption)
        for fault in condition.faults:
            marks.mark_surface(reflectance, fault, patch)
        marks.show_blanket(reflectance, self.cloth, patch)
        return reflectance

    def _lay_paste(self, absorption: np.ndarray, index: int, patch: Patch, condition: Condition) -> None:
        faults = [fault for fault in condition.faults if fault.screen == index + 1]
        # A smear drags paste in from the cloth before the patch.
        lead = sum(math.ceil(fault.size_mm / patch.pitch_mm) for fault in faults if fault.kind == "smear")
        longer = replace(patch, top=patch.top - lead, rows=patch.rows + lead)
        cover = self.cover(index, longer, condition.registers_mm[index])
        colour: tuple[float, ...] = condition.colours[index]
        supply = None
        for fault in faults:
            cover = marks.mark_screen(cover, fault, longer, self.design.circumference_mm)
            if fault.kind == "off_shade":
                colour = shift_shade(colour, fault.shade, fault.delta_e)
            elif fault.kind == "mottled":
                supply = marks.paste_supply(fault, patch)
        for plane, table in zip(absorption, absorption_tables(colour), strict=True):
            dye = cv2.LUT(cover[lead:], table)
            plane += dye if supply is None else dye * supply
