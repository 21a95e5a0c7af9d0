import numpy as np

class Drape:
    """A float32 `field` (nodes down, nodes across, 2), the `prior` that it is fitted about, and its `usual` shape.

    `broad_terms` (nodes, terms) are orthonormal shapes that may be large. `gauges` are two linear measures of it.
    """

    field: np.ndarray
    prior: np.ndarray
    usual: np.ndarray
    def __init__(self, usual: np.ndarray, broad_terms: np.ndarray, gauges: np.ndarray) -> None: ...
    def start_at(self, left: float, top: float) -> None:
        """Gives field and prior the usual shape, at this place."""
    def adopt(self) -> float:
        """Moves the field's broad part into the prior. Returns how far the furthest node lay from it before."""
    def mean(self) -> tuple[float, float]: ...
    def settle(self) -> float:
        """Moves the usual shape toward the field, and a little toward the first. Returns the mean across."""
    def gauge(self) -> tuple[float, float]: ...
