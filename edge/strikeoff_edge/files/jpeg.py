"""JPEG pixels. Its decoders warn alike of damage, which is refused, and of the quirks of cameras, which are not."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import simplejpeg

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.raster import reading
from strikeoff_edge.files.streaming import Stream

# Webcams leave a few bytes before a marker. Many are left over only when damaged data ends too soon.
_QUIRK = re.compile(
    r"unknown JFIF revision|Invalid SOS parameters|data: \d extraneous|extraneous bytes before marker 0x(?!d[0-79])"
)
_ZERO_PADDED_END = bytes(8) + b"\xff\xd9"
# Even noise at the best quality is stored in less.
_MOST_BYTES_A_PIXEL, _MOST_HEADER_BYTES = 5, 20_000_000


def jpeg_bands(stream: Stream) -> Iterator[np.ndarray]:
    given = 0
    try:
        for band in stream.bands():
            yield band
            given += 1
    except InputError as error:
        if not _QUIRK.search(str(error.__cause__)):
            raise
        yield from islice(replace(stream, fail_on="truncated").bands(), given, None)


def whole_jpeg(path: Path, pixels: int) -> np.ndarray | None:
    """A grey or colour picture as RGB, or None if it is unusual and must be left to `jpeg_bands`."""
    with reading(path), path.open("rb") as file:
        if os.fstat(file.fileno()).st_size > _MOST_BYTES_A_PIXEL * pixels + _MOST_HEADER_BYTES:
            return None
        data = file.read()
        try:
            return np.asarray(simplejpeg.decode_jpeg(data))
        except ValueError as error:
            if "Corrupt" in str(error) and not _QUIRK.search(str(error)) and not data.endswith(_ZERO_PADDED_END):
                raise
    return None
