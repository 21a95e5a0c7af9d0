import numpy as np

from ._view import View

def read(
    view: View, samples: np.ndarray, visits: np.ndarray, count: int, readings: np.ndarray, sums: np.ndarray
) -> int: ...
def accumulate(
    samples: np.ndarray, visits: np.ndarray, readings: np.ndarray, count: int, lamp: np.ndarray, sums: np.ndarray
) -> None: ...
