"""Simulated scans of flat-tone pages, and lists of band positions, with known answers."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from strikeoff_edge.colour import to_linear, to_srgb

TONERS = {"cyan": (0, 160, 225), "magenta": (225, 0, 130), "yellow": (250, 235, 0), "black": (35, 32, 33)}
_PAPER = to_linear((248, 247, 245))
_ENCODE = to_srgb(np.arange(4096) / 4095).round().astype(np.uint8)


class Flaw(NamedTuple):
    position_mm: float
    depth: float = 0.06  # more toner; negative is a light band
    width_mm: float = 1.0
    side: str | None = None


def roller(interval_mm, first_mm=25.0, missing=(), last_mm=275, **looks):
    slots = np.arange(first_mm, last_mm, interval_mm)
    return [Flaw(at, **looks) for slot, at in enumerate(slots) if slot not in missing]


def scan(
    flaws=(), toner="black", dpi=120, skew_deg=0.0, furniture=True, lid=None, screen=None, size_mm=(210, 297), seed=0
):
    """RGB pixels. `furniture` is fiducials and a bar code, `lid` the scanner's grey, `screen` (lpi, degrees)."""
    rng = np.random.default_rng(seed)
    dpi_x, dpi_y = np.broadcast_to(dpi, 2)
    width, height = size_mm
    across = (np.arange(round(width * dpi_x / 25.4), dtype=np.float32)[None] + 0.5) * float(25.4 / dpi_x)
    down = (np.arange(round(height * dpi_y / 25.4), dtype=np.float32)[:, None] + 0.5) * float(25.4 / dpi_y)
    slope = float(np.tan(np.radians(skew_deg)))
    x, y = across + slope * (down - height / 2), down - slope * (across - width / 2)

    def clouds(cells):
        return cv2.resize(rng.standard_normal((cells, cells)).astype(np.float32), x.shape[::-1], interpolation=2)

    tone = 0.5 + 0.012 * clouds(4) + 0.008 * clouds(170)
    along = np.arange(0, height, 0.05)
    for side, share in ((None, 1), ("left", 1 - x / (0.45 * width)), ("right", (x - 0.55 * width) / (0.45 * width))):
        if own := [flaw for flaw in flaws if flaw.side == side]:
            shape = sum(f.depth * 0.5 ** ((2 * (along - f.position_mm) / f.width_mm) ** 2) for f in own)
            tone += np.interp(y, along, shape) * np.clip(share, 0, 1)
    if screen:
        turn, pitch_mm = np.radians(screen[1]), 25.4 / screen[0]
        phase = (y * float(np.cos(turn)) + x * float(np.sin(turn))) / pitch_mm % 1
        tone = np.clip((tone - np.abs(2 * phase - 1)) * 2 + 0.5, 0, 1)
    inset = np.minimum(width / 2 - np.abs(x - width / 2), height / 2 - np.abs(y - height / 2))
    tone = np.clip(tone, 0, 1) * (inset > 9)
    black = np.zeros(x.shape, bool)
    if furniture:
        black = np.hypot(np.abs(x - width / 2) - 0.38 * width, y % 47 - 30) < 1
        black |= (np.abs(x - 0.45 * width) < 30) & (np.abs(y - 0.37 * height) < 5) & (np.sin(x * x / 25) > 0)
    planes = []
    for paper, ink in zip(_PAPER.tolist(), to_linear(TONERS[toner]).tolist(), strict=True):
        light = paper + tone * (ink - paper) + 0.006 * rng.standard_normal(x.shape, np.float32)
        light[black] = 0.02
        if lid is not None:
            light[inset < 4] = lid
        planes.append(_ENCODE[(np.clip(light, 0, 1) * 4095).astype(np.uint16)])
    return cv2.merge(planes)


def save(path, pixels, dpi=120, **options):
    Image.fromarray(pixels).save(path, **options, **({"dpi": (dpi, dpi)} if dpi else {}))
    return path


def positions(rng, interval_mm=None, strays=4, length_mm=280, printed=0.8, jitter_mm=0.25):
    """Sorted band positions: a roller's, if it has an interval, among strays."""
    slots = np.arange(rng.uniform(0, interval_mm), length_mm, interval_mm) if interval_mm else np.zeros(0)
    marks = slots[rng.permutation(len(slots))[: round(printed * len(slots))]]
    return np.sort(np.r_[marks + rng.normal(0, jitter_mm, len(marks)), rng.uniform(0, length_mm, strays)]).round(2)
