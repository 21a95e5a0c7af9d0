import numpy as np

from ._view import View

def read_lattice(view: View, lattice: np.ndarray, colours: np.ndarray) -> None: ...
def slide(
    coarse: np.ndarray, rows: int, cells: np.ndarray, colours: np.ndarray, left: int, top: int, costs: np.ndarray
) -> None: ...
