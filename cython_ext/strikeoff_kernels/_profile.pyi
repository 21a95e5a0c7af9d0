import numpy as np

def add_frame(
    residual: np.ndarray, weight: np.ndarray, start_mm: float, step_mm: float, track: np.ndarray, scratch: np.ndarray
) -> float: ...
def find_marks(
    track: np.ndarray, count: int, low: int, high: int, least_score: float, least_change: float, scratch: np.ndarray
) -> tuple[list[tuple[float, float, float, float]], list[tuple[int, int]], float]: ...
