"""Tells a flickering lamp from bands on the cloth."""

from typing import Any

import numpy as np

_RAISE_AT, _CLEAR_AT = 0.006**2, 0.004**2  # variance of the relative level
_STEADY_FRAMES = 6
_MAINS_RIPPLE_HZ = (100, 120)
_MESSAGE = (
    "The light flickers, which makes false bands. Use a steady or strobed lamp, or expose for whole mains cycles."
)


class Flicker:
    """A band is fixed to the cloth, so overlapping frames agree on it. Flicker is fixed in time, so they do not.

    Frames that do not overlap, or that meet the lamp in step, still show a ripple whose pitch is the line speed
    over the mains frequency.
    """

    def __init__(self) -> None:
        self.raised = False
        self._disagreeing = 0
        self._rippling = False

    def compare(self, disagreement: float) -> None:
        """Counts up on a frame that disagrees with the one before, and down on one that agrees."""
        if disagreement > _RAISE_AT:
            self._disagreeing = min(self._disagreeing + 2, 4 * _STEADY_FRAMES)
        elif 0 <= disagreement < _CLEAR_AT and self._disagreeing:
            self._disagreeing -= 1

    def listen(self, levels: np.ndarray | None, speed_mm_s: float) -> None:
        """Looks for mains ripple in a noisy stretch of profile, a value to the millimetre; None is a quiet one."""
        self._rippling = False
        if levels is None or speed_mm_s <= 0 or len(levels) < 128:
            return
        power = np.abs(np.fft.rfft(levels[: len(levels) // 128 * 128].reshape(-1, 128) * np.hanning(128))) ** 2
        power = power.sum(0)
        for frequency in _MAINS_RIPPLE_HZ:
            line = round(128 * frequency / speed_mm_s)
            if 3 <= line < 63 and power[line - 1 : line + 2].sum() > 0.6 * power.sum():
                self._rippling = True

    def events(self, at_mm: float) -> list[dict[str, Any]]:
        flickers = self._rippling or self._disagreeing >= (1 if self.raised else 2 * _STEADY_FRAMES)
        if flickers == self.raised:
            return []
        self.raised = flickers
        state, message = ("raised", _MESSAGE) if flickers else ("cleared", "The light is steady again.")
        return [
            {"type": "notice", "code": "flicker", "state": state, "screen": None, "at_mm": at_mm, "message": message}
        ]
