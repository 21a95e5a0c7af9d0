"""Opens a picture by its content, and loads only the libraries that its format needs. No pixels are read here."""

from pathlib import Path

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.raster import Raster, known_orientation, reading, stated_dpi
from strikeoff_edge.files.streaming import Stream

SUFFIXES = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".pbm", ".pgm", ".ppm")
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PILLOW_PLUGINS: dict[tuple[bytes, ...], str] = {
    (b"\xff\xd8\xff",): "Jpeg",
    (b"BM",): "Bmp",
    (b"GIF8",): "Gif",
    (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6"): "Ppm",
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
    if start == b"\x89PNG":
        return [_describe_png(path, managed)]
    if start in TIFF_SIGNATURES:
        from strikeoff_edge.files.tiff import open_pages

        return [page.raster(managed) for page in open_pages(path)]
    for starts, plugin in _PILLOW_PLUGINS.items():
        if start.startswith(starts):
            from strikeoff_edge.files.headers import describe

            return [describe(path, plugin, managed)]
    raise InputError(f"{path}: not a picture that can be read; save it as TIFF, PNG, JPEG or BMP")


def _describe_png(path: Path, managed: bool) -> Raster:
    stream = Stream(path, "pngload", managed, fail_on="error")
    header = stream.header("width", "height", "bands", "xres", "yres", "orientation", "palette")
    dpi, palette = stated_dpi(25.4 * header["xres"], 25.4 * header["yres"]), None
    # libvips gives no palette, and takes a bare ratio of sides for a resolution.
    if dpi or header["palette"]:
        from strikeoff_edge.files.headers import png_dpi_and_palette

        dpi, palette = png_dpi_and_palette(path)
    return Raster(
        path,
        header["width"],
        header["height"],
        dpi,
        stream.bands,
        orientation=known_orientation(header["orientation"]),
        is_grey=header["bands"] < 3,
        palette=palette or (),
        whole=stream.whole,
    )
