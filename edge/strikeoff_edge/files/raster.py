"""A picture in a file, described by its header and read a band of rows at a time."""

import os
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from strikeoff_edge.errors import InputError

# 1018 x 3200 mm at 720 dpi is 2,600 million.
MAX_FILM_PIXELS = 3_000_000_000
PROCESS_INKS = ("Cyan", "Magenta", "Yellow", "Black")
SIGNS_OF_DAMAGE = OSError, ValueError, SyntaxError, EOFError, LookupError, TypeError, OverflowError, struct.error
# A band of about this many pixels stays in the cache, and the allocator reuses its memory without page faults.
_BAND_PIXELS = 50_000
_MAX_THREADS = 4
# What programs write when they do not know the scale.
_PLACEHOLDER_DPI = (72, 96)
# The warnings filter belongs to the whole process.
_quiet = Lock()

Colour = tuple[int, int, int]
Bands = Callable[[], Iterator[np.ndarray]]


@dataclass(frozen=True, eq=False)
class Raster:
    """Sizes are as stored, before `orientation` (EXIF, 1 to 8) is applied."""

    path: Path
    columns: int
    rows: int
    dpi: tuple[float, float] | None
    # Yields uint8 bands from the top, grey (rows, columns) or RGB (rows, columns, 3), transparency made white.
    bands: Bands
    name: str = ""
    orientation: int = 1
    is_grey: bool = True
    palette: tuple[Colour, ...] = ()
    # All the pixels as RGB in one call, which spares other threads the interpreter; or None if `bands` must give them.
    whole: Callable[[], np.ndarray | None] | None = None
    # For a channel, its place in the file; and if they lie interleaved, bands of all of them, to be decoded once.
    plane: int | None = None
    stack: Bands | None = None

    def channel(self, stack: Bands, plane: int, name: str) -> "Raster":
        def bands() -> Iterator[np.ndarray]:
            return (band[..., plane] for band in stack())

        return replace(self, bands=bands, name=name, is_grey=True, whole=None, plane=plane, stack=stack)

    def swap_if_turned(self, pair: tuple) -> tuple:
        """A stored (x, y) pair as the upright picture has it, or the reverse."""
        return pair[::-1] if self.orientation >= 5 else pair

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        if self.orientation >= 5:
            pixels = cv2.transpose(pixels)
        flip_code = (None, 1, -1, 0)[(self.orientation - 1) % 4]
        return pixels if flip_code is None else cv2.flip(pixels, flip_code)

    def is_blank(self) -> bool:
        self.check_size(MAX_FILM_PIXELS)
        return all(band.min() == 255 for band in self.bands())

    def check_size(self, max_pixels: int) -> None:
        check_size(self.path, self.columns, self.rows, max_pixels)


def check_size(path: Path, columns: int, rows: int, max_pixels: int) -> None:
    if columns * rows > max_pixels:
        limit = f"the limit of {max_pixels // 10**6:,} million"
        raise InputError(f"{path}: {columns} x {rows} pixels is over {limit}; save it at a lower resolution")


def band_spans(columns: int, rows: int) -> Iterator[tuple[int, int]]:
    """The top and height of each band."""
    height = max(16, _BAND_PIXELS // columns // 16 * 16)
    return ((top, min(height, rows - top)) for top in range(0, rows, height))


def decoding_threads() -> int:
    return min(len(os.sched_getaffinity(0)), _MAX_THREADS)


def known_orientation(tag: object) -> int:
    return tag if isinstance(tag, int) and 1 <= tag <= 8 else 1


def stated_dpi(x: float, y: float) -> tuple[float, float] | None:
    """The resolution, if it can be believed. PNG and BMP store whole pixels per metre, which is undone."""
    x, y = (round(dpi, 0) if abs(dpi - round(dpi, 0)) < 0.02 else dpi for dpi in (float(x), float(y)))
    return (x, y) if 10 <= x < 20_000 and 10 <= y < 20_000 and not (x == y and x in _PLACEHOLDER_DPI) else None


@contextmanager
def reading(path: Path, *library_errors: type[Exception]) -> Iterator[None]:
    """Turns whatever a decoder makes of a broken file into one line."""
    broken: tuple[type[Exception], ...] = SIGNS_OF_DAMAGE + library_errors
    try:
        yield
    except InputError:
        raise
    except broken as error:
        cause = getattr(error, "strerror", None) or "damaged, cut short or of an unusual kind; copy or save it again"
        raise InputError(f"{path}: {cause}") from error


@contextmanager
def reading_header(path: Path, *library_errors: type[Exception]) -> Iterator[None]:
    """Pillow warns of odd metadata, which does not concern the pixels."""
    with reading(path, *library_errors), _quiet, warnings.catch_warnings(action="ignore"):
        yield
