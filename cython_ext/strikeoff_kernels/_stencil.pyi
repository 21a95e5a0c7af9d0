import numpy as np

def try_shifts(
    cover: np.ndarray, points: np.ndarray, costs: np.ndarray, shifts: np.ndarray, reach: int, totals: np.ndarray
) -> None: ...
def try_trails(
    cover: np.ndarray,
    points: np.ndarray,
    costs: np.ndarray,
    lengths: np.ndarray,
    strengths: np.ndarray,
    totals: np.ndarray,
) -> None: ...
def move(cover: np.ndarray, by_x: int, by_y: int, taps: np.ndarray, scratch: np.ndarray, moved: np.ndarray) -> None: ...
def read_covers(covers: np.ndarray, points: np.ndarray, out: np.ndarray) -> None: ...
