import numpy as np

LEVEL_PEDESTAL: int

class View:
    """A frame laid on the exemplar.

    `field` (nodes down, nodes across, 2) and `gain` (the same, 3) are float32 grids spread evenly over the frame,
    and may be changed in place. Frame pixel p shows exemplar point p + field(p); the exemplar repeats with `period`
    (columns, rows). `watched` holds a byte for each frame column, 0 where it is masked.
    """

    frame: np.ndarray
    field: np.ndarray
    gain: np.ndarray
    watched: np.ndarray
    rows: int
    columns: int
    period_x: int
    period_y: int
    def __init__(
        self, frame: np.ndarray, field: np.ndarray, gain: np.ndarray, watched: np.ndarray, period: tuple[int, int]
    ) -> None: ...
    def to_exemplar(self, x: float, y: float) -> tuple[float, float]: ...
    def read(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For float32 exemplar points (n, 2): corrected level plus pedestal, frame position, and whether in view."""
    def visit(self, sites: np.ndarray, margin: int, visits: np.ndarray) -> int:
        """Fills `visits` with (site, x, y) for each repeat in view of the int32 `sites` (x, y), sorted by y."""
