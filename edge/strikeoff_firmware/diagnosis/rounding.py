"""`round` and `%` settle halves differently on MicroPython. This gives one answer on both."""

from math import floor


def nearest(value: float, digits: int) -> float:
    scale: int = 10**digits
    return floor(value * scale + 0.5) / scale
