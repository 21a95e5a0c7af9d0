"""Pixels that libvips does not read: BMP, streamed, and the rarer kinds, which Pillow decodes whole."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from PIL.ImageFile import ImageFile

from strikeoff_edge.files.raster import band_spans, check_size, reading
from strikeoff_edge.files.samples import on_white

MAX_UNSTREAMED_PIXELS = 170_000_000
_CACHED_BYTES = 500_000


def pillow_bands(path: Path, reader: type[ImageFile], page: int = 0) -> Iterator[np.ndarray]:
    with reading(path, PIL.Image.DecompressionBombError), reader(path) as image:
        image.seek(page)
        if image.format == "BMP" and image.tile[0][0] == "raw":
            yield from _bmp_bands(path, image)
        else:
            check_size(path, *image.size, MAX_UNSTREAMED_PIXELS)
            for top, height in band_spans(*image.size):
                yield _from_pillow(image.crop((0, top, image.width, top + height)))


def whole_bmp(path: Path, header: ImageFile) -> np.ndarray | None:
    """A 24-bit picture as RGB, or None for any other."""
    codec, _, offset, layout = header.tile[0]
    if codec != "raw" or not isinstance(layout, tuple) or layout[0] != "BGR":
        return None
    (columns, rows), (_, stride, direction) = header.size, layout
    pixels, height = np.empty((rows, columns, 3), np.uint8), max(1, _CACHED_BYTES // stride)
    with reading(path), path.open("rb") as file:
        file.seek(offset)
        for first in range(0, rows, height):
            count = min(height, rows - first)
            data = np.fromfile(file, np.uint8, stride * count)
            stored = data.reshape(count, stride)[:, : 3 * columns].reshape(count, columns, 3)
            if direction < 0:
                cv2.flip(stored, 0, stored)
            top = first if direction > 0 else rows - first - count
            cv2.cvtColor(stored, cv2.COLOR_BGR2RGB, pixels[top : top + count])
    return pixels


def _bmp_bands(path: Path, image: ImageFile) -> Iterator[np.ndarray]:
    """Pillow would hold a byte for every bit of a whole separation."""
    _, _, offset, layout = image.tile[0]
    assert isinstance(layout, tuple)
    _, stride, direction = layout
    with path.open("rb") as file:
        for top, height in band_spans(*image.size):
            file.seek(offset + stride * (top if direction > 0 else image.height - top - height))
            piece = PIL.Image.frombytes(image.mode, (image.width, height), file.read(stride * height), "raw", layout)
            if image.mode == "P" and image.palette:
                piece.putpalette(image.palette.palette, image.palette.rawmode or "RGB")
            yield _from_pillow(piece)


def _from_pillow(piece: PIL.Image.Image) -> np.ndarray:
    if piece.mode.startswith("I"):
        return (np.asarray(piece) >> 8).astype(np.uint8)
    mode = "RGBA" if piece.has_transparency_data else "L" if piece.mode in ("1", "L") else "RGB"
    return on_white(np.atleast_3d(np.asarray(piece if piece.mode == mode else piece.convert(mode))))
