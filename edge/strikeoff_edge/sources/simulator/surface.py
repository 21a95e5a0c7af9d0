"""The cloth in front of one camera, blurred by its lens, kept in strips so that unchanged print is mixed once."""

import math
from itertools import pairwise

import cv2
import numpy as np

from strikeoff_edge.sources.simulator.cloth import weave
from strikeoff_edge.sources.simulator.marks import Patch, band_gain
from strikeoff_edge.sources.simulator.press import Condition, Press

# Light is kept to the power 1 / GAMMA, as sRGB has it. Gains still multiply, and no frame needs a power taken.
GAMMA = 2.4
FULL_SCALE = 65535
_STRIP_ROWS = 96


class Surface:
    """A ring of whole revolutions, at the design's resolution."""

    def __init__(
        self, press: Press, span_mm: tuple[float, float], longest_mm: float, blur_mm: float, seed: int
    ) -> None:
        self._press, self._seed = press, seed
        design = press.design
        self._pitch_mm = design.pitch_mm
        self._blur = max(blur_mm / self._pitch_mm, 0.3)
        self._left = math.floor(span_mm[0] / self._pitch_mm)
        columns = math.ceil(span_mm[1] / self._pitch_mm) - self._left
        revolutions = math.ceil((longest_mm + 2 * _STRIP_ROWS * self._pitch_mm) / design.circumference_mm)
        self._rows = revolutions * design.repeats * design.covers.shape[1]
        self._colour = np.zeros((self._rows, columns, 3), np.uint16)
        self._weave = np.zeros((self._rows, columns), np.uint8)
        self._strips = math.ceil(self._rows / _STRIP_ROWS)
        self._printed: dict[int, list[tuple[int, int, Condition]]] = {}

    def prepare(self, across_mm: np.ndarray, along_mm: np.ndarray) -> np.ndarray:
        """Bring the cloth at these places up to date, and return them as the ring's pixels."""
        rows = along_mm / self._pitch_mm - 0.5
        first, last = (math.floor(row * self._strips / self._rows) for row in (rows.min() - 1, rows.max() + 2))
        changes = {round(mm / self._pitch_mm) for mm in self._press.changes_mm() if math.isfinite(mm)}
        for strip in range(first, last + 1):
            self._refresh(strip, changes)
        lap_top = first // self._strips * self._rows
        return np.dstack([across_mm / self._pitch_mm - 0.5 - self._left, rows - lap_top]).astype(np.float32)

    def sample(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The colour and the weave at pixels of the ring."""
        colour, threads = (
            cv2.remap(layer, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
            for layer in (self._colour, self._weave)
        )
        return colour, threads

    def _refresh(self, strip: int, changes: set[int]) -> None:
        top, bottom = (edge * self._rows // self._strips for edge in (strip, strip + 1))
        lap_top = strip // self._strips * self._rows
        cuts = [top, *sorted(row for row in changes if top < row < bottom), bottom]
        pieces = [
            (start - lap_top, end - lap_top, self._press.condition((start + end) / 2 * self._pitch_mm))
            for start, end in pairwise(cuts)
        ]
        if pieces != self._printed.get(strip % self._strips):
            self._printed[strip % self._strips] = pieces
            for start, end, condition in pieces:
                self._colour[start:end] = self._mix(lap_top + start, end - start, condition)
        threads = self._weave[top - lap_top : bottom - lap_top]
        weave(self._press.cloth, (self._seed, strip % 2**32, self._left % 2**32), threads)
        for fault in self._press.faults:
            if fault.kind == "bands":
                gain = band_gain(fault, Patch(top, self._left, len(threads), threads.shape[1], self._pitch_mm))
                if gain.min() < 0.9995:
                    threads[:] = threads * gain.astype(np.float32) + 0.5

    def _mix(self, top: int, rows: int, condition: Condition) -> np.ndarray:
        pad = math.ceil(2.5 * self._blur)
        patch = Patch(top - pad, self._left, rows + 2 * pad, self._colour.shape[1], self._pitch_mm)
        planes = [
            cv2.GaussianBlur(plane, (2 * pad + 1, 2 * pad + 1), self._blur)[pad:-pad]
            for plane in self._press.print(patch, condition)
        ]
        return cv2.merge([(FULL_SCALE * cv2.pow(plane, 1 / GAMMA)).astype(np.uint16) for plane in planes])
