"""TIFF, PNG and JPEG pixels of any depth and colour space, streamed by libvips as 8-bit grey or RGB."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from strikeoff_edge.files.raster import band_spans, reading
from strikeoff_edge.files.samples import on_white

if TYPE_CHECKING:
    import pyvips

_PROFILE = "icc-profile-data"


@cache
def _libvips() -> Any:
    """Loaded on first use, because the usual JPEG, BMP and raw TIFF frames are read sooner without it."""
    import pyvips

    # Its cache would hold every frame, and serve a file's old pixels after it has changed.
    pyvips.cache_set_max(0)
    return pyvips


@dataclass(frozen=True)
class Stream:
    """If `managed`, an embedded colour profile is applied. Of the channels, only the first `kept` are the picture."""

    path: Path
    loader: str
    managed: bool
    # Damage inside JPEG and Group 4 data is only a warning to their decoders, which then make pixels up.
    fail_on: str = "warning"
    page: int = 0
    kept: int | None = None

    def header(self, *fields: str) -> dict[str, Any]:
        """These fields, each None if the file lacks it."""
        with reading(self.path, _libvips().Error):
            image = self._load()
            return {field: image.get(field) if image.get_typeof(field) else None for field in fields}

    def bands(self) -> Iterator[np.ndarray]:
        with reading(self.path, _libvips().Error):
            image = self._picture()
            is_cmyk = image.interpretation == "cmyk"
            for samples in _fetch(image):
                yield on_white(samples, is_cmyk)

    def whole(self) -> np.ndarray | None:
        with reading(self.path, _libvips().Error):
            image = self._picture()
            if image.bands != 3:
                return None
            return np.frombuffer(image.write_to_memory(), np.uint8).reshape(image.height, image.width, 3)

    def channels(self) -> Iterator[np.ndarray]:
        """Bands of (rows, columns, every channel), as they are stored."""
        with reading(self.path, _libvips().Error):
            yield from _fetch(_eight_bits(self._load()))

    def _load(self) -> "pyvips.Image":
        load, options = getattr(_libvips().Image, self.loader), {"page": self.page} if self.page else {}
        return load(os.fsencode(self.path), fail_on=self.fail_on, access="sequential", unlimited=True, **options)

    def _picture(self) -> "pyvips.Image":
        image = self._load()
        if self.kept and self.kept < image.bands:
            image = image[: self.kept]
        if image.interpretation == "labs":
            image = image.colourspace("srgb")
        elif self.managed and image.get_typeof(_PROFILE) and not is_srgb(image.get(_PROFILE)):
            image = _apply_profile(image)
        return _eight_bits(image)


def _eight_bits(image: "pyvips.Image") -> "pyvips.Image":
    stored = image.format
    if stored in ("uchar", "ushort", "uint"):
        return image if stored == "uchar" else image.cast("uchar", shift=True)
    full_scale = {"char": 2**7 - 1, "short": 2**15 - 1, "int": 2**31 - 1}.get(stored, 1)
    return image.linear(255 / full_scale, 0.5, uchar=True)


def _fetch(image: "pyvips.Image") -> Iterator[np.ndarray]:
    region, columns = _libvips().Region.new(image), image.width
    for top, height in band_spans(columns, image.height):
        yield np.frombuffer(region.fetch(0, top, columns, height), np.uint8).reshape(height, columns, -1)


def _apply_profile(image: "pyvips.Image") -> "pyvips.Image":
    return image.icc_transform("srgb", embedded=True, intent="relative", depth=8)


@lru_cache(maxsize=8)
def is_srgb(profile: bytes) -> bool:
    """Most profiles are sRGB under some name, and applying one costs more than decoding the frame."""
    if profile[16:20] != b"RGB ":
        return False
    colours = np.indices((6, 6, 6), np.uint8).reshape(3, 6, 36).transpose(1, 2, 0) * 40 + 30
    probe = _libvips().Image.new_from_array(colours, interpretation="srgb").copy()
    probe.set_type(_libvips().GValue.blob_type, _PROFILE, profile)
    try:
        return bool(np.abs(_apply_profile(probe).numpy() - colours.astype(int)).max() <= 1)
    except _libvips().Error:
        return False
