"""Pixels of any depth and colour space, as bands of 8-bit grey or RGB. libvips streams them where it can."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pyvips
from PIL.ImageFile import ImageFile

from strikeoff_edge.files.raster import band_spans, check_size, reading

VIPS_FORMATS = {"TIFF": "tiffload", "PNG": "pngload", "JPEG": "jpegload"}
# For the rarer kinds of file, which are decoded whole.
MAX_UNSTREAMED_PIXELS = 170_000_000
ERRORS = pyvips.Error, PIL.Image.DecompressionBombError
_PROFILE = "icc-profile-data"

# Its cache would hold every frame, and serve a file's old pixels after it has changed.
pyvips.cache_set_max(0)


def load_with_vips(path: Path, file_format: str, page: int) -> pyvips.Image:
    # Damage inside JPEG and Group 4 data is only a warning to their decoders, which then make pixels up.
    fail_on = "error" if file_format == "PNG" else "warning"
    load, options = getattr(pyvips.Image, VIPS_FORMATS[file_format]), {"page": page} if page else {}
    return load(os.fsencode(path), fail_on=fail_on, access="sequential", unlimited=True, **options)


def vips_bands(path: Path, load: Callable[[], pyvips.Image], managed: bool) -> Iterator[np.ndarray]:
    with reading(path, *ERRORS):
        image = load()
        if managed and image.get_typeof(_PROFILE) and not _is_srgb(image.get(_PROFILE)):
            image = _apply_profile(image)
        if image.format == "ushort":
            image = image.cast("uchar", shift=True)
        elif image.format != "uchar":
            image = (image * (255 if image.format in ("float", "double") else 1)).cast("uchar")
        region, is_cmyk = pyvips.Region.new(image), image.interpretation == "cmyk"
        for top, height in band_spans(image.width, image.height):
            samples = np.frombuffer(region.fetch(0, top, image.width, height), np.uint8)
            yield _plain(samples.reshape(height, image.width, -1), is_cmyk)


def _apply_profile(image: pyvips.Image) -> pyvips.Image:
    return image.icc_transform("srgb", embedded=True, intent="relative", depth=8)


@lru_cache(maxsize=8)
def _is_srgb(profile: bytes) -> bool:
    """Most profiles are sRGB under some name, and applying one costs more than decoding the frame."""
    if profile[16:20] != b"RGB ":
        return False
    colours = np.indices((6, 6, 6), np.uint8).reshape(3, 6, 36).transpose(1, 2, 0) * 40 + 30
    probe = pyvips.Image.new_from_array(colours, interpretation="srgb").copy()
    probe.set_type(pyvips.GValue.blob_type, _PROFILE, profile)
    return bool(np.abs(_apply_profile(probe).numpy() - colours.astype(int)).max() <= 1)


def pillow_bands(path: Path, reader: type[ImageFile], page: int) -> Iterator[np.ndarray]:
    with reading(path, *ERRORS), reader(path) as image:
        image.seek(page)
        if image.format == "BMP" and image.tile[0][0] == "raw":
            yield from _bmp_bands(path, image)
        else:
            check_size(path, *image.size, MAX_UNSTREAMED_PIXELS)
            for top, height in band_spans(*image.size):
                yield _from_pillow(image.crop((0, top, image.width, top + height)))


def _bmp_bands(path: Path, image: ImageFile) -> Iterator[np.ndarray]:
    """Pillow would hold a byte for every bit of a whole separation."""
    _, _, offset, layout = image.tile[0]
    assert isinstance(layout, tuple)
    packing, stride, direction = layout
    with path.open("rb") as file:
        for top, height in band_spans(*image.size):
            file.seek(offset + stride * (top if direction > 0 else image.height - top - height))
            data = file.read(stride * height)
            if packing == "BGR":
                stored = np.ndarray((height, image.width, 3), np.uint8, data, strides=(stride, 3, 1))
                yield cv2.cvtColor(stored, cv2.COLOR_BGR2RGB)[::direction]
                continue
            piece = PIL.Image.frombytes(image.mode, (image.width, height), data, "raw", layout)
            if image.mode == "P" and image.palette:
                piece.putpalette(image.palette.palette, image.palette.rawmode or "RGB")
            yield _from_pillow(piece)


def _from_pillow(piece: PIL.Image.Image) -> np.ndarray:
    if piece.mode.startswith("I"):
        return (np.asarray(piece) >> 8).astype(np.uint8)
    mode = "RGBA" if piece.has_transparency_data else "L" if piece.mode in ("1", "L") else "RGB"
    return _plain(np.atleast_3d(np.asarray(piece.convert(mode))), is_cmyk=False)


def _plain(samples: np.ndarray, is_cmyk: bool) -> np.ndarray:
    """Grey or RGB on white, from (rows, columns, channels) that may end in alpha."""
    count = 4 if is_cmyk else 3 if samples.shape[2] >= 3 else 1
    if samples.shape[2] == count and not is_cmyk:
        return samples if count == 3 else samples[..., 0]
    planes: list[np.ndarray] = list(cv2.split(samples))
    inks = planes[:count] if is_cmyk else [~plane for plane in planes[:count]]
    if is_cmyk:
        inks = [np.invert(cv2.multiply(~ink, ~inks[3], scale=1 / 255)) for ink in inks[:3]]
    if len(planes) > count:
        inks = [cv2.multiply(ink, planes[count], scale=1 / 255) for ink in inks]
    return cv2.bitwise_not(cv2.merge(inks))
