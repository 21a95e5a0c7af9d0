import numpy as np

from ._view import View

PROBE_FLOATS: int
EQUATION_FLOATS: int

def search(
    view: View,
    prior: np.ndarray,
    probes: np.ndarray,
    visits: np.ndarray,
    count: int,
    every: int,
    expected: np.ndarray,
    step: int,
    equations: np.ndarray,
) -> tuple[int, int, float]: ...
def measure(
    view: View,
    prior: np.ndarray,
    probes: np.ndarray,
    visits: np.ndarray,
    count: int,
    equations: np.ndarray,
    tally: np.ndarray,
) -> int: ...
