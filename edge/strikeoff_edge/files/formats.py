"""Opens TIFF, PNG, JPEG, BMP, GIF and PNM files. Pillow reads their headers; `decoding` gives their pixels."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from threading import Lock

import PIL.Image
from PIL import BmpImagePlugin, GifImagePlugin, JpegImagePlugin, PngImagePlugin, PpmImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base as Tag
from PIL.ImageFile import ImageFile

from strikeoff_edge.errors import InputError
from strikeoff_edge.files import decoding
from strikeoff_edge.files.raster import Colour, Raster, reading, stated_dpi

SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".jpe", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
MAX_PAGES = 1000
# Called directly, for `Image.open` refuses pictures as large as separations are.
_READERS: dict[tuple[bytes, ...], type[ImageFile]] = {
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): TiffImagePlugin.TiffImageFile,
    (b"\x89PNG",): PngImagePlugin.PngImageFile,
    (b"\xff\xd8\xff",): JpegImagePlugin.JpegImageFile,
    (b"BM",): BmpImagePlugin.BmpImageFile,
    (b"GIF8",): GifImagePlugin.GifImageFile,
    (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"): PpmImagePlugin.PpmImageFile,
}
_THUMBNAIL_OR_MASK = 0b101
# The warnings filter belongs to the whole process.
_quiet = Lock()


def signature(path: Path) -> bytes:
    """The first bytes, which say what a file is more surely than its suffix does."""
    with reading(path), path.open("rb") as file:
        if start := file.read(4):
            return start
    raise InputError(f"{path}: the file is empty")


def open_rasters(path: Path, managed: bool) -> list[Raster]:
    """Each page, without reading its pixels. If `managed`, an embedded colour profile is applied."""
    start = signature(path)
    reader = next((reader for starts, reader in _READERS.items() if start.startswith(starts)), None)
    if reader is None:
        raise InputError(f"{path}: not a picture that can be read; save it as TIFF, PNG, JPEG or BMP")
    # Pillow warns of odd metadata, which does not concern the pixels.
    with reading(path, *decoding.ERRORS), _quiet, warnings.catch_warnings(action="ignore"), reader(path) as header:
        rasters = [_describe(path, header, page, managed) for page in _pages(path, header)]
    return rasters


def _pages(path: Path, header: ImageFile) -> Iterator[int]:
    """Moves the header to each page in turn."""
    if not isinstance(header, TiffImagePlugin.TiffImageFile):
        yield 0
        return
    for page in range(MAX_PAGES + 1):
        try:
            header.seek(page)
        except EOFError:
            return
        if not (header.is_animated and header.tag_v2.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK):
            yield page
    raise InputError(f"{path}: over the limit of {MAX_PAGES} pages")


def _describe(path: Path, header: ImageFile, page: int, managed: bool) -> Raster:
    tags = getattr(header, "tag_v2", {})
    if not managed and 0 in tags.get(Tag.ExtraSamples, ()):
        raise InputError(f"{path}: this TIFF has extra channels; save it as a Photoshop file, or one file a screen")
    # Pillow leaves the resolution of an earlier page in place.
    dpi = stated_dpi(*header.info.pop("dpi", (0, 0)))
    tiled_planes = Tag.TileWidth in tags and tags.get(Tag.PlanarConfiguration) == 2
    if header.format in decoding.VIPS_FORMATS and not tiled_planes and header.mode != "LAB":
        load = partial(decoding.load_with_vips, path, header.format, page)
        image = load()
        size = image.width, image.height
        orientation = image.get("orientation") if image.get_typeof("orientation") else 1
        bands = partial(decoding.vips_bands, path, load, managed)
    else:
        size, orientation = header.size, 1
        bands = partial(decoding.pillow_bands, path, type(header), page)
    name = str(tags.get(Tag.PageName, "")).encode("latin-1", "replace").decode(errors="replace").strip()
    is_grey = PIL.Image.getmodebase(header.mode) == "L" and header.mode != "P"
    return Raster(path, *size, dpi, bands, name, orientation if 1 <= orientation <= 8 else 1, is_grey, _palette(header))


def _palette(header: ImageFile) -> tuple[Colour, ...]:
    if header.mode != "P" or header.palette is None:
        return ()
    # Asking the picture itself would decode it.
    swatch = PIL.Image.new("P", (1, 1))
    swatch.putpalette(header.palette.palette, header.palette.rawmode or header.palette.mode)
    levels = swatch.getpalette() or []
    return tuple(zip(levels[::3], levels[1::3], levels[2::3], strict=True))
