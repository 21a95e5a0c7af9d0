"""Outlines of plant parts. Each starts at 0 and reaches 1: multiply to size and turn it, add to place it."""

import numpy as np

_STEPS = (1 - np.cos(np.linspace(0, np.pi, 28))) / 2


def turn(radians: float | np.ndarray) -> np.ndarray:
    return np.exp(1j * np.asarray(radians))


def ring(count: int) -> np.ndarray:
    """Evenly spread directions, as a column that places one outline in each."""
    return turn(2 * np.pi * np.arange(count) / count)[:, None]


DISC = ring(28)[:, 0]


def arc(bend: float, steps: np.ndarray = _STEPS) -> np.ndarray:
    """Points along a stem that curves sideways."""
    return steps + 1j * bend * steps**2


def around(spine: np.ndarray, half_widths: np.ndarray | float) -> np.ndarray:
    """The outline of a stroke along each spine."""
    heading = np.gradient(spine, axis=-1)
    side = 1j * heading / np.abs(heading) * half_widths
    return np.concatenate([spine + side, (spine - side)[..., ::-1]], -1)


def stem(bend: float, width: float) -> np.ndarray:
    return around(arc(bend), width * (0.5 - 0.3 * _STEPS))


def leaf(bend: float, width: float) -> np.ndarray:
    """Pointed, and widest near its base."""
    return around(arc(bend), width / 2 * np.abs(np.sin(np.pi * _STEPS**0.8)) ** 1.1)


def petal(width: float, ruffle: float = 0, phase: float = 0) -> np.ndarray:
    """Rounded, and widest near its tip, which `ruffle` makes wavy."""
    angles = np.linspace(-1, 1, 56)
    reach = np.abs(np.cos(angles * np.pi / 2)) ** 0.3 * (1 + ruffle * np.sin(13 * angles + phase))
    return reach * turn(angles * width * 0.75)
