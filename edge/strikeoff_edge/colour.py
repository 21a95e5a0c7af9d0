"""sRGB, linear light, CIE XYZ and L*a*b* (D65), and colour differences. The last axis is the colour."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_RGB_TO_XYZ = np.array(
    [[0.4124564, 0.3575761, 0.1804375], [0.2126729, 0.7151522, 0.072175], [0.0193339, 0.119192, 0.9503041]]
)
_WHITE = _RGB_TO_XYZ.sum(1)
_KNEE = 6 / 29
_DIRECTIONS = (("darker", "lighter"), ("greener", "redder"), ("bluer", "yellower"))


def to_linear(srgb: ArrayLike) -> np.ndarray:
    """Levels from 0 to 255 as linear light from 0 to 1."""
    value = np.maximum(np.asarray(srgb, float), 0) / 255
    return np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92)


def to_srgb(linear: ArrayLike) -> np.ndarray:
    """Linear light as unrounded levels from 0 to 255."""
    light = np.clip(np.asarray(linear, float), 0, 1)
    return 255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)


def linear_to_xyz(linear: ArrayLike) -> np.ndarray:
    return np.asarray(linear, float) @ _RGB_TO_XYZ.T


def xyz_to_lab(xyz: ArrayLike) -> np.ndarray:
    share = np.asarray(xyz, float) / _WHITE
    root = np.where(share > _KNEE**3, np.cbrt(share), share / (3 * _KNEE**2) + 4 / 29)
    return root @ np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]]) - (16, 0, 0)


def to_lab(srgb: ArrayLike) -> np.ndarray:
    return xyz_to_lab(linear_to_xyz(to_linear(srgb)))


def to_hex(srgb: ArrayLike) -> str:
    return "#" + np.clip(np.round(np.asarray(srgb)), 0, 255).astype(np.uint8).tobytes().hex()


def ciede2000(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The CIEDE2000 difference between L*a*b* colours."""
    light, a, b = np.moveaxis(np.array(np.broadcast_arrays(first, second), float), -1, 0)

    def vividness(chroma: np.ndarray) -> np.ndarray:
        return np.sqrt(chroma**7 / (chroma**7 + 25.0**7))

    a = a * (1.5 - 0.5 * vividness(np.hypot(a, b).mean(0)))
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    turn = (hue[1] - hue[0] + 180) % 360 - 180
    mean_hue = np.where(chroma.prod(0) == 0, hue.sum(0), hue[0] + turn / 2) % 360
    mean_chroma, from_mid_grey = chroma.mean(0), (light.mean(0) - 50) ** 2
    hue_weight = 1 + sum(
        size * np.cos(np.radians(cycles * mean_hue + phase))
        for size, cycles, phase in ((-0.17, 1, -30), (0.24, 2, 0), (0.32, 3, 6), (-0.2, 4, -63))
    )
    by_light = (light[1] - light[0]) / (1 + 0.015 * from_mid_grey / np.sqrt(20 + from_mid_grey))
    by_chroma = (chroma[1] - chroma[0]) / (1 + 0.045 * mean_chroma)
    by_hue = 2 * np.sqrt(chroma.prod(0)) * np.sin(np.radians(turn / 2)) / (1 + 0.015 * mean_chroma * hue_weight)
    rotation = -2 * vividness(mean_chroma) * np.sin(np.radians(60 * np.exp(-(((mean_hue - 275) / 25) ** 2))))
    return np.sqrt(by_light**2 + by_chroma**2 + by_hue**2 + rotation * by_chroma * by_hue)


def describe_shift(standard: ArrayLike, measured: ArrayLike) -> str:
    """How an L*a*b* colour differs from its standard, largest change first: "lighter, redder"."""
    change = np.subtract(measured, standard)
    axes = [axis for axis in np.argsort(-np.abs(change)) if abs(change[axis]) >= 0.5 * np.abs(change).max()]
    return ", ".join(_DIRECTIONS[axis][int(change[axis] > 0)] for axis in axes)
