import numpy as np

def mix(
    covers: np.ndarray,
    variants: np.ndarray,
    dyes: np.ndarray,
    camera: np.ndarray,
    overprints: np.ndarray,
    opacity: float,
    light: np.ndarray,
) -> None: ...
def draw(
    covers: np.ndarray,
    dyes: np.ndarray,
    camera: np.ndarray,
    overprints: np.ndarray,
    opacity: float,
    blur_x: float,
    blur_y: float,
    encode: np.ndarray,
    table: np.ndarray,
    leftover: np.ndarray,
    blocks: np.ndarray,
    screens: np.ndarray,
    image: np.ndarray,
) -> None: ...
def find_changes(before: np.ndarray, after: np.ndarray, changes: np.ndarray) -> None: ...
