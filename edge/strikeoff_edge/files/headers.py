"""JPEG, BMP, GIF and PNM files as Pillow reads their headers."""

from functools import partial
from importlib import import_module
from pathlib import Path

import PIL.Image
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from strikeoff_edge.files.decoding import pillow_bands, whole_bmp
from strikeoff_edge.files.jpeg import jpeg_bands, whole_jpeg
from strikeoff_edge.files.raster import SIGNS_OF_DAMAGE, Colour, Raster, known_orientation, reading_header, stated_dpi
from strikeoff_edge.files.streaming import Stream, is_srgb


def _reader(plugin: str) -> type[ImageFile]:
    """Called directly, for `Image.open` refuses pictures as large as separations are."""
    reader: type[ImageFile] = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")
    return reader


def describe(path: Path, plugin: str, managed: bool) -> Raster:
    with reading_header(path, PIL.Image.DecompressionBombError), _reader(plugin)(path) as header:
        bands, whole = partial(pillow_bands, path, type(header)), None
        if plugin == "Jpeg":
            bands, profile = partial(jpeg_bands, Stream(path, "jpegload", managed)), header.info.get("icc_profile")
            if header.mode != "CMYK" and not (managed and profile and not is_srgb(profile)):
                whole = partial(whole_jpeg, path, header.width * header.height)
        elif plugin == "Bmp":
            whole = partial(whole_bmp, path, header)
        return Raster(
            path,
            *header.size,
            _dpi(header),
            bands,
            orientation=_orientation(header),
            is_grey=PIL.Image.getmodebase(header.mode) == "L" and header.mode != "P",
            palette=_palette(header),
            whole=whole,
        )


def png_dpi_and_palette(path: Path) -> tuple[tuple[float, float] | None, tuple[Colour, ...]]:
    with reading_header(path), _reader("Png")(path) as header:
        return _dpi(header), _palette(header)


def _dpi(header: ImageFile) -> tuple[float, float] | None:
    return stated_dpi(*header.info.get("dpi", (0, 0)))


def _orientation(header: ImageFile) -> int:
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
