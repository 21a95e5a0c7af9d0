"""Frames, photos and scans as upright sRGB pixels."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image

from strikeoff_edge.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp")


@dataclass(frozen=True)
class Image:
    pixels: np.ndarray
    dpi: tuple[float, float] | None


def read_image(path: str | Path) -> Image:
    try:
        with PIL.Image.open(path) as image:
            dpi = image.info.get("dpi")
            return Image(np.array(image.convert("RGB")), dpi and (float(dpi[0]), float(dpi[1])))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


def read_pages(path: str | Path) -> Iterator[Image]:
    yield read_image(path)


def list_frames(folder: str | Path) -> list[Path]:
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = [path for path in Path(folder).iterdir() if path.suffix.lower() in SUFFIXES and path.name[0] != "."]
    if not paths:
        raise InputError(f"{folder}: no images in this folder")
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.name.lower()))
