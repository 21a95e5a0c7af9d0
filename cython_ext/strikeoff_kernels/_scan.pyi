import numpy as np

from ._view import View

def scan(
    view: View,
    low: np.ndarray,
    high: np.ndarray,
    headroom: float,
    tile_width: int,
    next_strip: np.ndarray,
    least: int,
    slack: int,
    flagged: np.ndarray,
    hot: np.ndarray,
    origin: int,
    profile: np.ndarray,
) -> None: ...
def group(
    flagged: np.ndarray, hot: np.ndarray, tile_width: int, least_mass: int, pixels: np.ndarray, marks: np.ndarray
) -> tuple[int, bool]: ...
def step_profile(
    profile: np.ndarray, rows_in_step: int, middle: float, height: float, per_span: float, out: np.ndarray
) -> None: ...
