"""The channels of a Photoshop file, each streamed on its own. Compositing would drop spot channels."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from psd_tools.compression import decompress
from psd_tools.constants import ColorMode, Compression, Resource
from psd_tools.psd.color_mode_data import ColorModeData
from psd_tools.psd.header import FileHeader
from psd_tools.psd.image_resources import ImageResources

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.channels import is_transparency, name_extras
from strikeoff_edge.files.raster import PROCESS_INKS, Raster, band_spans, reading, stated_dpi

_COLOUR_CHANNELS = {
    ColorMode.BITMAP: ("",),
    ColorMode.GRAYSCALE: ("",),
    ColorMode.DUOTONE: ("",),
    ColorMode.INDEXED: ("",),
    ColorMode.RGB: ("Red", "Green", "Blue"),
    ColorMode.LAB: ("Lightness", "a", "b"),
    ColorMode.CMYK: PROCESS_INKS,
    ColorMode.MULTICHANNEL: (),
}


class _Document:
    """Everything but the layers and the pixels. `PSDImage` would hold all channels in memory at once."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            self.header = FileHeader.read(file)
            self.colour_table = ColorModeData.read(file).value
            self.resources = ImageResources.read(file)
            file.seek(int.from_bytes(file.read(4 * self.header.version)), os.SEEK_CUR)
            self.compression = Compression(int.from_bytes(file.read(2)))
            self.pixels_at = file.tell()

    def channel(self, index: int) -> Iterator[np.ndarray]:
        header = self.header
        with reading(self.path), self.path.open("rb") as file:
            file.seek(self.pixels_at)
            # Run-length data starts with the size of every row of every channel.
            count_type, all_rows = np.dtype(f">u{2 * header.version}"), header.channels * header.height
            is_packed = self.compression == Compression.RLE
            if is_packed:
                counts = np.frombuffer(file.read(count_type.itemsize * all_rows), count_type, all_rows)
            else:
                counts = np.full(all_rows, (header.width * header.depth + 7) // 8)
            file.seek(int(counts[: index * header.height].sum()), os.SEEK_CUR)
            for top, height in band_spans(header.width, header.height):
                sizes = counts[index * header.height + top :][:height]
                if len(data := file.read(int(sizes.sum()))) < sizes.sum():
                    raise EOFError
                if is_packed:
                    shape = header.width, height, header.depth
                    data = decompress(sizes.tobytes() + data, self.compression, *shape, header.version)
                rows = np.frombuffer(data, np.uint8).reshape(height, -1)
                if header.depth == 1:
                    yield np.unpackbits(~rows, 1, header.width) * np.uint8(255)
                else:
                    yield np.ascontiguousarray(rows[:, :: header.depth // 8])

    def picture(self, colours: int, is_transparent: bool) -> Iterator[np.ndarray]:
        for planes in zip(*map(self.channel, range(colours + is_transparent)), strict=True):
            # Photoshop has already put the picture on white, which this leaves as it is. Other programs have not.
            shown = [np.maximum(plane, ~planes[-1]) for plane in planes[:-1]] if is_transparent else planes
            yield np.dstack(shown) if colours > 1 else shown[0]

    def indexed(self, palette: np.ndarray) -> Iterator[np.ndarray]:
        return (palette.take(band, 0) for band in self.channel(0))


def open_channels(path: Path) -> tuple[list[Raster], list[Raster]]:
    """The channels that are screens unless the job says otherwise, and all that a job may name."""
    with reading(path, AssertionError):
        document = _Document(path)
        header, resources = document.header, document.resources
        if header.depth > 16 or document.compression > Compression.RLE:
            raise InputError(f"{path}: save it again from Photoshop with 8 or 16 bits a channel")
        resolution = resources.get_data(Resource.RESOLUTION_INFO)
        dpi = resolution and stated_dpi(resolution.horizontal / 65536, resolution.vertical / 65536)
        raster = partial(Raster, path, header.width, header.height, dpi)
        own = _COLOUR_CHANNELS[header.color_mode]
        names = [*own, *[""] * (header.channels - len(own))]
        stored = [raster(partial(document.channel, index), name, plane=index) for index, name in enumerate(names)]
        extras, screens = name_extras(stored[len(own) :], resources)
        channels = stored[: len(own)] + extras
        if screens or not own:
            return screens or channels, channels
        if not getattr(resources.get_data(Resource.VERSION_INFO), "has_composite", True):
            raise InputError(f"{path}: it holds only layers; save it again with Maximize Compatibility, or flattened")
        if header.color_mode == ColorMode.LAB:
            raise InputError(f"{path}: a Lab picture with no spot channels holds no separations")
        if header.color_mode == ColorMode.CMYK:
            return [plate for plate in channels[: len(own)] if not plate.is_blank()] or channels[:1], channels
        if header.color_mode == ColorMode.INDEXED:
            palette = np.frombuffer(document.colour_table, np.uint8).reshape(3, 256).T.copy()
            colours = tuple((red, green, blue) for red, green, blue in palette.tolist())
            return [raster(partial(document.indexed, palette), is_grey=False, palette=colours)], []
        is_transparent = bool(extras) and is_transparency(extras[0])
        return [raster(partial(document.picture, len(own), is_transparent), is_grey=len(own) == 1)], channels
