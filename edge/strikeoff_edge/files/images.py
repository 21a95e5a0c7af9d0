"""Frames, photos and scans as upright sRGB pixels."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.formats import SUFFIXES, open_rasters, signature
from strikeoff_edge.files.paths import list_files
from strikeoff_edge.files.raster import Raster

# A3 at 1200 dpi is 278 million.
MAX_PIXELS = 300_000_000


@dataclass(frozen=True)
class Image:
    """`pixels` is uint8 (rows, columns, RGB). `dpi` is (x, y), or None when the file does not really say."""

    pixels: np.ndarray
    dpi: tuple[float, float] | None


def open_pages(path: str | Path, max_pixels: int = MAX_PIXELS) -> Generator[Raster, None, None]:
    """Each page of a PDF or TIFF, or the one picture of any other file. Read each before asking for the next."""
    path = Path(path)
    if signature(path) == b"%PDF":
        from strikeoff_edge.files.pdf import open_scans

        yield from open_scans(path, max_pixels)
    else:
        for raster in open_rasters(path, managed=True):
            raster.check_size(max_pixels)
            yield raster


def read_image(path: str | Path, max_pixels: int = MAX_PIXELS) -> Image:
    """The first page."""
    with closing(open_pages(path, max_pixels)) as pages:
        for raster in pages:
            return decode(raster)
    raise InputError(f"{path}: the file holds no picture")


def decode(raster: Raster) -> Image:
    pixels = raster.whole() if raster.whole else None
    if pixels is None:
        pixels, top = np.empty((raster.rows, raster.columns, 3), np.uint8), 0
        for band in raster.bands():
            pixels[top : top + len(band)] = band if band.ndim == 3 else cv2.cvtColor(band, cv2.COLOR_GRAY2RGB)
            top += len(band)
    return Image(raster.upright(pixels), raster.dpi and raster.swap_if_turned(raster.dpi))


def list_frames(folder: str | Path) -> list[Path]:
    """The folder's pictures in natural order: `frame_2` before `frame_10`."""
    paths = list_files(Path(folder), SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: no frames in this folder; they may be PNG, JPEG, TIFF or BMP")
    by_stem: dict[str, Path] = {}
    for path in paths:
        if (twin := by_stem.setdefault(path.stem, path)) != path:
            raise InputError(f"{folder}: {twin.name} and {path.name} are the same frame; keep one kind of file")
    return paths
