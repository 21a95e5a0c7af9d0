import numpy as np

from ._view import View

def solve(
    view: View,
    prior: np.ndarray,
    stiffness: np.ndarray,
    screen_prior: np.ndarray,
    screens: int,
    equations: np.ndarray,
    count: int,
    slacks: np.ndarray,
    settled: float,
    matrix: np.ndarray,
    unknowns: np.ndarray,
    information: np.ndarray,
) -> None: ...
def count_met(view: View, prior: np.ndarray, equations: np.ndarray, count: int, within: float) -> int: ...
def matrix_size(node_terms: int, band: int, screens: int) -> int: ...
def follow_most(view: View, errors: np.ndarray, tally: np.ndarray, least: int, scratch: np.ndarray) -> None: ...
