"""Opens a picture by its content. Only headers are read here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image
from PIL import BmpImagePlugin, GifImagePlugin, JpegImagePlugin, PngImagePlugin, PpmImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from strikeoff_edge.errors import InputError
from strikeoff_edge.files import tiff
from strikeoff_edge.files.decoding import pillow_bands, whole_bmp
from strikeoff_edge.files.jpeg import jpeg_bands, whole_jpeg
from strikeoff_edge.files.raster import (
    SIGNS_OF_DAMAGE,
    Colour,
    Raster,
    known_orientation,
    reading,
    reading_header,
    stated_dpi,
)
from strikeoff_edge.files.streaming import Stream, is_srgb

SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
# Called directly, for `Image.open` refuses pictures as large as separations are.
_READERS: dict[tuple[bytes, ...], type[ImageFile]] = {
    (b"\x89PNG",): PngImagePlugin.PngImageFile,
    (b"\xff\xd8\xff",): JpegImagePlugin.JpegImageFile,
    (b"BM",): BmpImagePlugin.BmpImageFile,
    (b"GIF8",): GifImagePlugin.GifImageFile,
    (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"): PpmImagePlugin.PpmImageFile,
}


def signature(path: Path) -> bytes:
    """The first bytes, which say what a file is more surely than its suffix does."""
    with reading(path), path.open("rb") as file:
        if start := file.read(4):
            return start
    raise InputError(f"{path}: the file is empty")


def open_rasters(path: Path, managed: bool) -> list[Raster]:
    """Each page, without reading its pixels. If `managed`, an embedded colour profile is applied."""
    start = signature(path)
    if start in tiff.SIGNATURES:
        return [page.raster(managed) for page in tiff.open_pages(path)]
    reader = next((reader for starts, reader in _READERS.items() if start.startswith(starts)), None)
    if reader is None:
        raise InputError(f"{path}: not a picture that can be read; save it as TIFF, PNG, JPEG or BMP")
    with reading_header(path), reader(path) as header:
        return [_describe(path, header, managed)]


def _describe(path: Path, header: ImageFile, managed: bool) -> Raster:
    bands: Callable = partial(pillow_bands, path, type(header))
    whole: Callable[[], np.ndarray | None] | None = None
    if header.format == "PNG":
        stream = Stream(path, "pngload", managed, fail_on="error")
        bands, whole = stream.bands, stream.whole
    elif header.format == "JPEG":
        bands, profile = partial(jpeg_bands, Stream(path, "jpegload", managed)), header.info.get("icc_profile")
        if header.mode != "CMYK" and not (managed and profile and not is_srgb(profile)):
            whole = partial(whole_jpeg, path, header.width * header.height)
    elif header.format == "BMP":
        whole = partial(whole_bmp, path, header)
    return Raster(
        path,
        *header.size,
        stated_dpi(*header.info.get("dpi", (0, 0))),
        bands,
        orientation=_orientation(header),
        is_grey=PIL.Image.getmodebase(header.mode) == "L" and header.mode != "P",
        palette=_palette(header),
        whole=whole,
    )


def _orientation(header: ImageFile) -> int:
    """Asking the picture itself would decode a PNG."""
    exif = PIL.Image.Exif()
    try:
        exif.load(header.info.get("exif", b""))
        return known_orientation(exif.get(Tag.Orientation))
    except SIGNS_OF_DAMAGE:
        return 1  # as viewers show it


def _palette(header: ImageFile) -> tuple[Colour, ...]:
    if header.mode != "P" or header.palette is None:
        return ()
    # Asking the picture itself would decode it.
    swatch = PIL.Image.new("P", (1, 1))
    swatch.putpalette(header.palette.palette, header.palette.rawmode or header.palette.mode)
    levels = swatch.getpalette() or []
    return tuple(zip(levels[::3], levels[1::3], levels[2::3], strict=True))
