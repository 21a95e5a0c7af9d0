import numpy as np

def bound(
    expected: np.ndarray,
    taught: np.ndarray,
    table: np.ndarray,
    allowance: np.ndarray,
    headroom: float,
    edge_share: float,
    doubt_share: float,
    periodic: bool,
    merge: bool,
    blocks: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
) -> None: ...
