"""Where a screen's paste lands."""

from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_kernels.stencil import moved


@dataclass(frozen=True)
class Stencil:
    """Lengths are exemplar pixels."""

    offset: tuple[float, float] = (0.0, 0.0)
    trail: int = 0
    trail_strength: float = 0.0
    missing: bool = False

    def applied(self, cover: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = moved(cover, self.offset, out)
        if self.missing:
            out[:] = 0
        elif self.trail:
            behind = np.concatenate([out.take(range(-self.trail, 0), 0, mode="wrap"), out])
            trail = cv2.blur(behind, (1, self.trail + 1), anchor=(0, self.trail))[self.trail :]
            np.maximum(out, cv2.convertScaleAbs(trail, alpha=self.trail_strength), out=out)
        return out
