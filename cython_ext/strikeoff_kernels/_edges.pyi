from typing import Any

import numpy as np

def build(
    sites: np.ndarray,
    covers: np.ndarray,
    expected: np.ndarray,
    dyes: np.ndarray,
    camera: np.ndarray,
    overprints: np.ndarray,
    opacity: float,
    rule: dict[str, Any],
    probes: np.ndarray,
) -> None: ...
def find_windows(sites: np.ndarray, rows: int, columns: int, pixels: np.ndarray) -> None: ...
