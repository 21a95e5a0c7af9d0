import numpy as np

class Offsets:
    """Errors across, along and diagonal in mm, relative to the largest group of screens that agree."""

    values: np.ndarray
    drawn: np.ndarray  # to be set: where the reference has each screen, in pixels
    usable: np.ndarray  # to be set: 0 for a screen whose edges say nothing of its place
    measured: list[bool]  # by the last frame
    jumped: list[bool]
    def __init__(self, screens: int, pixel_mm: tuple[float, float]) -> None: ...
    def update(self, errors: np.ndarray, information: np.ndarray, tally: np.ndarray) -> None:
        """Takes a frame's `Register`, which is measured from where the screens are drawn."""
    def reading_um(self, screen: int) -> tuple[list[int], float, float]:
        """The three errors, the standard deviation of the first two, and that of the diagonal."""
    def known(self, screen: int) -> tuple[float, float, float] | None:
        """The screen's errors for show, once it has been measured. A diagonal that could be chance is given as none."""
    def restart(self, screen: int, offset_mm: tuple[float, float]) -> None: ...
    def loosen(self, screen: int) -> None:
        """A large error is measured short, so what was measured before the reference was moved counts for little."""
