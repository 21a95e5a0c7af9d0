import numpy as np

def try_shifts(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shifts: np.ndarray, totals: np.ndarray
) -> None: ...
def try_trails(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, lengths: np.ndarray, strength: float, totals: np.ndarray
) -> None: ...
