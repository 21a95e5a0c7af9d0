import numpy as np

def surprise(
    light: np.ndarray,
    colours: np.ndarray,
    sigmas: np.ndarray,
    white: float,
    power: float,
    darkest: float,
    out: np.ndarray,
) -> None: ...
