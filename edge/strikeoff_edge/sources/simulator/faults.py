"""What can go wrong on the simulated range. A `Fault` is both the cause and the truth to check against."""

import math
from dataclasses import dataclass
from typing import Any

# Each kind's category (None: not a defect of the print) and plainly visible defaults.
_KINDS: dict[str, tuple[str | None, dict[str, Any]]] = {
    "misfit": ("I", {"offset_mm": (0.45, 1.2)}),
    "diagonal": ("I", {"diagonal_mm": 1.5}),
    "drift": ("I", {"offset_mm": (0.0, 0.1)}),
    "smear": ("I", {"size_mm": 4.0, "strength": 0.8}),
    "screen_damage": ("I", {"size_mm": 3.0}),
    "missing": ("II", {}),
    "off_shade": ("II", {"delta_e": 6.0}),
    "scabby": ("II", {"size_mm": 1.0, "strength": 0.2}),
    "mottled": ("II", {"size_mm": 14.0, "strength": 0.55}),
    "stick_in": ("II", {"size_mm": 3.0}),
    "streak": ("II", {"size_mm": 2.0, "strength": 0.85}),
    "resist": ("III", {"size_mm": 10.0, "strength": 0.95}),
    "stain": ("III", {"size_mm": 9.0}),
    "scrimp": ("III", {"size_mm": 3.0}),
    "seam": ("III", {"size_mm": 9.0}),
    "crooked": ("III", {"angle_deg": 2.5}),
    "bowed": ("III", {"size_mm": 6.0}),
    "glue": ("III", {"size_mm": 14.0, "strength": 0.6}),
    "hole": ("III", {"size_mm": 6.0}),
    "lint": ("III", {"size_mm": 12.0}),
    "bands": (None, {"interval_mm": 94.0, "size_mm": 8.0, "delta_e": 3.0}),
    "flicker": (None, {"interval_mm": 45.0, "strength": 0.08}),
    "lens_lint": (None, {"size_mm": 6.0, "strength": 0.5}),
    "blank": (None, {}),
}
KINDS = tuple(_KINDS)
REGISTER_KINDS = ("misfit", "diagonal", "drift")
RECURRING_SPOTS = ("screen_damage", "stick_in")
SINGLE_MARKS = ("resist", "stain", "hole", "lint", "seam")
LINES = ("streak", "scrimp", "glue")
CAMERA_KINDS = ("flicker", "lens_lint")
# Drift moves a screen in steps this small, so that cloth already mixed can serve again.
_DRIFT_STEP_MM = 0.01


@dataclass(eq=False)
class Fault:
    kind: str
    screen: int | None = None
    # For a spot or seam, the centre of the first one.
    start_mm: float = 0.0
    # None while the fault lasts.
    end_mm: float | None = None
    # From the left edge of the web, which is that of an upright image when the mount's `across_mm` is 0.
    x_mm: float | None = None
    # Across and along. For drift, what each metre adds.
    offset_mm: tuple[float, float] | None = None
    # How much later a screen prints at the right edge of the first camera's view than at its left edge.
    diagonal_mm: float = 0.0
    size_mm: float = 0.0
    strength: float = 1.0
    delta_e: float = 0.0
    # For off_shade: lighter, darker, redder, greener, bluer or yellower. None is whichever of the first two has room.
    shade: str | None = None
    interval_mm: float = 0.0
    angle_deg: float = 0.0

    @property
    def category(self) -> str | None:
        return _KINDS[self.kind][0]

    @property
    def span_mm(self) -> tuple[float, float]:
        """The stretch of web that it may touch."""
        if self.kind in SINGLE_MARKS:
            return self.start_mm - 2 * self.size_mm, self.start_mm + 2 * self.size_mm
        end_mm = math.inf if self.end_mm is None else self.end_mm
        if self.kind in RECURRING_SPOTS:
            return self.start_mm - self.size_mm, end_mm
        # A tilted camera's first frame shows a corner of cloth from before 0.
        return self.start_mm or -math.inf, end_mm

    def acts_at(self, along_mm: float) -> bool:
        start_mm, end_mm = self.span_mm
        return start_mm <= along_mm < end_mm

    def register_mm(self, along_mm: float) -> tuple[float, float, float]:
        """How far one of the `REGISTER_KINDS` moves its screen there: across, along and diagonally."""
        across, along = self.offset_mm or (0.0, 0.0)
        if self.kind == "drift":
            steps = (along_mm - self.start_mm) / 1000 / _DRIFT_STEP_MM
            across, along = round(across * steps) * _DRIFT_STEP_MM, round(along * steps) * _DRIFT_STEP_MM
        return across, along, self.diagonal_mm


def make_fault(kind: str, screen: int | None, screens: int, **details: Any) -> Fault:
    if kind not in _KINDS:
        raise ValueError(f"no fault is called {kind!r}; the kinds are {', '.join(KINDS)}")
    category, defaults = _KINDS[kind]
    if category in ("I", "II") and screen not in range(1, screens + 1):
        raise ValueError(f"{kind} needs a screen from 1 to {screens}")
    return Fault(kind, screen if category in ("I", "II") else None, **defaults | details)
