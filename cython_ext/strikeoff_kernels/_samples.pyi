import numpy as np

from ._view import View

def read(
    view: View, samples: np.ndarray, visits: np.ndarray, count: int, readings: np.ndarray, sums: np.ndarray
) -> int: ...
def accumulate(
    samples: np.ndarray, visits: np.ndarray, readings: np.ndarray, count: int, lamp: np.ndarray, sums: np.ndarray
) -> None: ...
def lamp_error(sums: np.ndarray, trusted: np.ndarray, least: int, scratch: np.ndarray, error: np.ndarray) -> None: ...
def share_steps(
    visits: np.ndarray,
    readings: np.ndarray,
    other_visits: np.ndarray,
    other_readings: np.ndarray,
    rows_apart: int,
    last: np.ndarray,
) -> tuple[int, int]: ...
