"""The pages of a scanner's PDF, drawn at the resolution at which they were scanned."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.raster import Raster, band_spans, check_size, reading

_POINTS_PER_INCH = 72
_DPI_WITHOUT_A_SCAN = 300.0


def open_scans(path: Path, max_pixels: int) -> Iterator[Raster]:
    """Each page, which can be read until the next is asked for."""
    try:
        document = pdfium.PdfDocument(path)
    except pdfium.PdfiumError as error:
        cause = "needs a password" if "password" in str(error) else "is damaged or cut short"
        raise InputError(f"{path}: this PDF {cause}; copy or save it again") from error
    try:
        with reading(path, pdfium.PdfiumError):
            for page in document:
                yield _describe(path, page, max_pixels)
                page.close()
    finally:
        document.close()


def _describe(path: Path, page: pdfium.PdfPage, max_pixels: int) -> Raster:
    dpi = _scan_dpi(path, page, max_pixels)
    # Rounded to the nearest pixel: one more than the scan has would resample it.
    columns, rows = (max(1, round(points * dpi / _POINTS_PER_INCH)) for points in page.get_size())
    check_size(path, columns, rows, max_pixels)
    scale = min((columns - 0.01) / page.get_width(), (rows - 0.01) / page.get_height())

    def whole() -> np.ndarray:
        with reading(path, pdfium.PdfiumError):
            return np.asarray(page.render(scale, rev_byteorder=True, draw_annots=False).to_numpy())

    def bands() -> Iterator[np.ndarray]:
        pixels = whole()
        return (pixels[top : top + height] for top, height in band_spans(columns, rows))

    columns, rows = (math.ceil(points * scale) for points in page.get_size())
    return Raster(path, columns, rows, (dpi, dpi), bands, is_grey=False, whole=whole)


def _scan_dpi(path: Path, page: pdfium.PdfPage, max_pixels: int) -> float:
    """That of the picture which covers most of the page."""
    largest, dpi = 0.0, _DPI_WITHOUT_A_SCAN
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        columns, rows = picture.get_px_size()
        check_size(path, columns, rows, max_pixels)
        matrix = picture.get_matrix()
        width, height = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
        if width * height > largest:
            largest, dpi = width * height, _POINTS_PER_INCH * max(columns / width, rows / height)
    return round(dpi, 2)
