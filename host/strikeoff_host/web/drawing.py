"""The geometry of the pictures that templates draw in SVG. Positions along an axis are percentages of its length."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flask import Flask

TARGET_RADIUS = 46
TOLERANCE_RADIUS = 15


class Aim(NamedTuple):
    """Where a screen prints, on a target whose centre is where it should."""

    angle_deg: float
    radius: float


class Axis(NamedTuple):
    low: float
    high: float
    ticks: list[float]
    logarithmic: bool = False

    def at(self, value: float) -> float:
        low, high = self.low, self.high
        share = math.log(value / low, high / low) if self.logarithmic else (value - low) / (high - low)
        return round(100 * min(max(share, 0), 1), 2)


def install(app: Flask) -> None:
    app.jinja_env.globals.update({each.__name__: each for each in (aim, linear_axis, ratio_axis, polyline)})
    app.jinja_env.globals.update(TARGET_RADIUS=TARGET_RADIUS, TOLERANCE_RADIUS=TOLERANCE_RADIUS)


def aim(offset_mm: Sequence[float], tolerance_mm: float) -> Aim:
    """The inner ring is the tolerance. Beyond it the scale shrinks, so that no offset leaves the target."""
    tolerances = math.hypot(*offset_mm) / tolerance_mm
    beyond = (TARGET_RADIUS - TOLERANCE_RADIUS) * (1 - 1 / max(tolerances, 1))
    radius = TOLERANCE_RADIUS * min(tolerances, 1) + beyond
    return Aim(round(math.degrees(math.atan2(offset_mm[1], offset_mm[0]))), round(radius, 1))


def linear_axis(low: float, high: float, steps: int = 5, rounded: bool = False) -> Axis:
    """Ticks at round numbers. With `rounded`, the ends move out to ticks too."""
    high = max(high, low + max(1e-3, abs(low) * 1e-6))
    power = 10 ** math.floor(math.log10((high - low) / steps))
    step = next(size * power for size in (1, 2, 5, 10, 20) if size * power * steps >= high - low)
    if rounded:
        low, high = math.floor(low / step) * step, math.ceil(high / step) * step
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return Axis(low, high, [round(count * step, 9) for count in counts])


def ratio_axis(values: Sequence[float]) -> Axis:
    """A logarithmic ruler around the values, on which rollers 3 % apart look alike at any size."""
    low, high = min(values) / 1.25, max(values) * 1.25
    if high / low < 3:
        return Axis(low, high, linear_axis(low, high).ticks, True)
    sizes = (1, 1.5, 2, 3, 4, 6, 8) if high / low < 5 else (1, 2, 3, 5) if high / low < 12 else (1, 3)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    return Axis(low, high, [tick for n in powers for size in sizes if low <= (tick := size * 10**n) <= high], True)


def polyline(start: float, step: float, values: Sequence[float], across: Axis, up: Axis) -> str:
    points = ((across.at(start + index * step), 100 - up.at(value)) for index, value in enumerate(values))
    return " ".join(f"{x:g},{y:.1f}" for x, y in points)
