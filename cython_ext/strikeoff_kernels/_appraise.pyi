import numpy as np

from ._view import View

def appraise(
    view: View,
    expected: np.ndarray,
    blobs: np.ndarray,
    pixels: np.ndarray,
    disc: np.ndarray,
    least_for_disc: int,
    longest_small: float,
    pixel_area: float,
    chroma_leak: float,
    bars: np.ndarray,
    out: np.ndarray,
) -> list[int]: ...
