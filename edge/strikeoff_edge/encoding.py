"""Pixels as the bytes of a picture file."""

import cv2
import numpy as np


def encode(pixels: np.ndarray, suffix: str, quality: int = 95, full_colour: bool = True) -> bytes:
    """RGB as `.png` or `.jpg`. Colour keeps its full resolution by default: misfit is thin coloured slivers."""
    sampling = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444 if full_colour else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420
    options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling]
    # Not Pillow, whose JPEG encoder keeps every other thread waiting, and inspection with them.
    _, file = cv2.imencode(suffix, cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options if suffix == ".jpg" else [])
    return file.tobytes()
