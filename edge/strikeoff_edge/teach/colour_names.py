"""Plain names for colours, as an operator would say them."""

import numpy as np
from numpy.typing import ArrayLike

from strikeoff_edge.colour import to_lab

# Up to this L*a*b* hue angle: the name, and the lightness at which it needs no "dark" or "light".
_HUES = (
    (10, "pink", 62),
    (48, "red", 46),
    (74, "orange", 64),
    (106, "yellow", 80),
    (175, "green", 52),
    (225, "teal", 52),
    (303, "blue", 45),
    (338, "purple", 42),
    (361, "pink", 62),
)
_NEUTRAL_CHROMA = 8


def colour_name(srgb: ArrayLike) -> str:
    """Such as "dark red" or "beige"."""
    lightness, a, b = to_lab(srgb)
    chroma, hue = np.hypot(a, b), np.degrees(np.arctan2(b, a)) % 360
    name, usual = next((name, usual) for limit, name, usual in _HUES if hue < limit)
    if chroma < _NEUTRAL_CHROMA:
        if not 16 < lightness < 82:
            return "black" if lightness < 50 else "white"
        name, usual = "grey", 52
    elif name == "red" and lightness > max(46, chroma):
        name, usual = "pink", 66
    elif name == "pink" and lightness < 36:
        name, usual = "plum", 28
    elif name in ("orange", "yellow") and lightness < 50:
        name, usual = ("olive", 42) if hue > 90 else ("brown", 38)
    elif name in ("orange", "yellow") and chroma < 30:
        name, usual = "beige", 72
    return f"dark {name}" if lightness < usual - 14 else f"light {name}" if lightness > usual + 14 else name


def colour_names(colours: np.ndarray) -> list[str]:
    """A different name for each colour: the second "red" is "red 2"."""
    plain = [colour_name(colour) for colour in colours]
    turns = [plain[: index + 1].count(name) for index, name in enumerate(plain)]
    return [name if turn == 1 else f"{name} {turn}" for name, turn in zip(plain, turns, strict=True)]
