"""What users choose for a run, in their own units."""

from dataclasses import dataclass
from typing import Literal

from strikeoff_edge.errors import InputError

TOLERANCES = ("misfit_mm", "delta_e", "recurring_spot_mm", "single_spot_mm")


@dataclass(frozen=True)
class Settings:
    """Tolerances, masks and the order of the stations. `Settings(**dataclasses.asdict(s))` survives JSON."""

    misfit_mm: float = 0.3
    delta_e: float = 3.0
    recurring_spot_mm: float = 1.0
    single_spot_mm: float = 3.0
    # Strips across the web that are not inspected, as (from, to) in mm from the left edge of the image.
    masks_mm: tuple[tuple[float, float], ...] = ()
    # The station that holds each screen, in print order. Empty means that screen n sits in station n.
    stations: tuple[int, ...] = ()
    # How often each station has been at fault, from station 1 on. Empty means the priors of the taught job.
    priors: tuple[float, ...] = ()
    # The side of the image on which the operator stands.
    operator_side: Literal["left", "right"] = "left"
    # True on a range whose "advance" control moves the print later, not earlier.
    advance_reversed: bool = False
    # "setup" measures register and raises nothing; "wash" only counts the cloth as not inspected.
    mode: Literal["run", "setup", "wash"] = "run"

    def check(self, screens: int) -> None:
        """Refuses settings that cannot be meant, for a job of this many screens."""
        if min(getattr(self, name) for name in TOLERANCES) <= 0:
            raise InputError("tolerances must be greater than zero")
        if self.stations and (len(self.stations) != screens or len(set(self.stations)) != screens):
            raise InputError(f"stations must list {screens} different stations, one for each screen")

    def station(self, screen: int) -> int:
        """The station that holds this screen. Both count from 1."""
        return self.stations[screen - 1] if self.stations else screen
