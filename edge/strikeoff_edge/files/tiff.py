"""The pages of a TIFF, and their channels. Pillow reads the tags alone, since it opens only some layouts of pixels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base as Tag
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.decoding import pillow_bands
from strikeoff_edge.files.raster import PROCESS_INKS, Raster, known_orientation, reading, reading_header, stated_dpi
from strikeoff_edge.files.streaming import Stream, is_srgb

MAX_PAGES = 1000
_THUMBNAIL_OR_MASK = 0b101
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE, _INKS, _LAB = 0, 1, 2, 3, 5, 8
_UNCOMPRESSED, _LZMA, _ZSTD = 1, 34925, 50000
_UNSPECIFIED = 0
_PHOTOSHOP_LAYERS = 37724
_DPI_FACTORS = {2: 1.0, 3: 2.54}
_LAYOUT_TAGS = (Tag.ImageWidth, Tag.ImageLength, Tag.PhotometricInterpretation, Tag.SamplesPerPixel, Tag.Compression)


@dataclass(frozen=True)
class Page:
    path: Path
    index: int
    tags: dict[int, Any]

    def raster(self, managed: bool) -> Raster:
        """The page as one picture."""
        tags, colours = self.tags, len(self._colour_names())
        stream = self._stream(managed)
        per_inch = _DPI_FACTORS.get(tags.get(Tag.ResolutionUnit, 2), 0)
        with reading(self.path):
            levels = (np.array(tags.get(Tag.ColorMap, ()), int).reshape(3, -1) >> 8).tolist()
            raster = Raster(
                self.path,
                tags[Tag.ImageWidth],
                tags[Tag.ImageLength],
                stated_dpi(*(per_inch * float(tags.get(tag, 0)) for tag in (Tag.XResolution, Tag.YResolution))),
                stream.bands,
                _text(tags.get(Tag.PageName, "")),
                known_orientation(tags.get(Tag.Orientation)),
                is_grey=colours == 1 and self._space != _PALETTE,
                palette=tuple(zip(*levels, strict=True)),
                whole=self._raw_rgb if self._is_raw_rgb(managed) else stream.whole,
            )
        if self._needs_pillow():
            # Pillow turns the picture upright by itself.
            (columns, rows), dpi = raster.swap_if_turned((raster.columns, raster.rows)), raster.dpi
            bands, dpi = partial(pillow_bands, self.path, TiffImageFile, self.index), dpi and raster.swap_if_turned(dpi)
            return replace(raster, columns=columns, rows=rows, dpi=dpi, bands=bands, orientation=1, whole=None)
        return raster

    def channels(self) -> tuple[list[Raster], list[Raster]]:
        """Those of the colour space and the further ones, each grey and black where it prints."""
        if self._needs_pillow() or self._space == _PALETTE:
            return [], []
        names, picture = self._colour_names(), self.raster(managed=False)
        stack = partial(self._printing_black, len(names))
        channels = [picture.channel(stack, index, name) for index, name in enumerate(names + [""] * len(self.extras))]
        return channels[: len(names)], channels[len(names) :]

    @property
    def extras(self) -> list[bool]:
        """For each channel after the colours, whether it is anything but transparency."""
        count = self.tags.get(Tag.SamplesPerPixel, 1) - len(self._colour_names())
        stated = self._numbers(Tag.ExtraSamples)
        return [kind == _UNSPECIFIED for kind in (*stated, *[_UNSPECIFIED] * count)[:count]]

    @property
    def photoshop_resources(self) -> bytes:
        resources = self.tags.get(Tag.ImageResources)
        return resources if isinstance(resources, bytes) else b""

    @property
    def has_many_channels(self) -> bool:
        """Whether it has inks, or more than colour and transparency."""
        return self._space == _INKS or any(self.extras)

    @property
    def has_own_inks(self) -> bool:
        """Whether the colour channels are inks other than the four of process printing."""
        return self._space == _INKS and self._colour_names() != list(PROCESS_INKS)

    @property
    def _space(self) -> int:
        return int(self.tags.get(Tag.PhotometricInterpretation, _WHITE_IS_ZERO))

    def _numbers(self, tag: int) -> tuple:
        value = self.tags.get(tag, ())
        return value if isinstance(value, tuple) else (value,)

    def _colour_names(self) -> list[str]:
        if self._space in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _PALETTE):
            return [""]
        if self._space != _INKS:
            return ["Red", "Green", "Blue"] if self._space == _RGB else [""] * 3
        count = max(1, self.tags.get(Tag.SamplesPerPixel, 1) - len(self._numbers(Tag.ExtraSamples)))
        typed = [_text(name) for name in str(self.tags.get(Tag.InkNames, "")).split("\0")]
        is_process = self.tags.get(Tag.InkSet, 1) == 1 and count >= len(PROCESS_INKS)
        return [*(PROCESS_INKS if is_process else typed), *[""] * count][:count]

    def _stream(self, managed: bool) -> Stream:
        extras, kept = self.extras, None
        if extras:
            # Some programs leave transparency unspecified. In a photo, or from Photoshop, that is a saved selection.
            is_alpha = not extras[0] or (len(extras) == 1 and not managed and not self.photoshop_resources)
            kept = (3 if self._space == _PALETTE else len(self._colour_names())) + is_alpha
        return Stream(self.path, "tiffload", managed, page=self.index, kept=kept)

    def _printing_black(self, colours: int) -> Iterator[np.ndarray]:
        """Inks count up from none. So do the channels after them, except in Photoshop, which stores what it shows."""
        inverted = np.zeros(colours + len(self.extras), np.uint8)
        inverted[:colours] = 255 * (self._space == _INKS)
        inverted[colours:] = 255 * (self._space in (_INKS, _WHITE_IS_ZERO) and not self.photoshop_resources)
        for band in self._stream(managed=False).channels():
            yield (band.reshape(len(band), -1) ^ np.tile(inverted, band.shape[1])).reshape(band.shape)

    def _needs_pillow(self) -> bool:
        is_tiled_planar = Tag.TileWidth in self.tags and self.tags.get(Tag.PlanarConfiguration) == 2
        is_lab = self._space == _LAB and self._numbers(Tag.BitsPerSample)[:1] == (8,)
        return is_tiled_planar or is_lab or self.tags.get(Tag.Compression) in (_LZMA, _ZSTD)

    def _is_raw_rgb(self, managed: bool) -> bool:
        """Whether the file holds the pixels in one piece, just as they are wanted."""
        tags, starts, sizes = self.tags, self._numbers(Tag.StripOffsets), self._numbers(Tag.StripByteCounts)
        layout = self._space, tags.get(Tag.Compression, _UNCOMPRESSED), self._numbers(Tag.BitsPerSample)
        profile = tags.get(Tag.InterColorProfile)
        return (
            layout == (_RGB, _UNCOMPRESSED, (8, 8, 8))
            and tags.get(Tag.PlanarConfiguration, 1) == tags.get(Tag.FillOrder, 1) == 1
            and sum(sizes) == 3 * tags[Tag.ImageWidth] * tags[Tag.ImageLength]
            and starts == tuple(accumulate(starts[:1] + sizes[:-1]))
            and not (managed and profile and not is_srgb(profile))
        )

    def _raw_rgb(self) -> np.ndarray:
        rows, columns = self.tags[Tag.ImageLength], self.tags[Tag.ImageWidth]
        with reading(self.path):
            start = self._numbers(Tag.StripOffsets)[0]
            return np.fromfile(self.path, np.uint8, 3 * rows * columns, offset=start).reshape(rows, columns, 3)


def _text(typed: object) -> str:
    """Pillow takes the bytes of a tag for Latin-1."""
    return str(typed).encode("latin-1", "replace").decode(errors="replace").strip("\0 ")


def open_pages(path: Path) -> list[Page]:
    """The pages that are neither thumbnails nor masks."""
    pages: list[Page] = []
    with reading_header(path), path.open("rb") as file:
        start, seen = file.read(16), set()
        # Pillow looks for the mark of BigTIFF only where a little-endian file has it.
        is_big = b"+" in start[2:4]
        directory = ImageFileDirectory_v2(b"II+\0" + start[4:] if is_big else start[:8], prefix=start[:2])
        while directory.next and directory.next not in seen:
            if len(pages) == MAX_PAGES:
                raise InputError(f"{path}: over the limit of {MAX_PAGES} pages")
            seen.add(directory.next)
            file.seek(directory.next)
            directory.load(file)
            tags = {tag: directory[tag] for tag in directory if tag != _PHOTOSHOP_LAYERS}
            pages.append(_checked(Page(path, len(pages), tags)))
        return [page for page in pages if len(pages) == 1 or not _is_thumbnail(page)]


def _is_thumbnail(page: Page) -> bool:
    return bool(page.tags.get(Tag.NewSubfileType, 0) & _THUMBNAIL_OR_MASK)


def _checked(page: Page) -> Page:
    tags = page.tags
    if not all(type(tags.get(tag, 0)) is int for tag in _LAYOUT_TAGS) or tags.get(Tag.SamplesPerPixel, 1) > 256:
        raise ValueError("the layout of the pixels makes no sense")
    if min(tags[Tag.ImageWidth], tags[Tag.ImageLength]) < 1:
        raise ValueError("the page has no pixels")
    if odd := set(tags.get(Tag.BitsPerSample, ())) & {10, 12, 14}:
        raise InputError(f"{page.path}: packed samples of {odd.pop()} bits cannot be read; save it with 8 or 16")
    return page
