"""Recorded frames, decoded ahead of their use."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.formats import open_rasters
from strikeoff_edge.files.images import decode
from strikeoff_edge.files.raster import decoding_threads

# The largest sensor sold for a Pi has 64 million.
MAX_FRAME_PIXELS = 70_000_000


def _read_frame(path: Path) -> np.ndarray | InputError:
    try:
        pages = open_rasters(path, managed=True)
        if len(pages) != 1:
            raise InputError(f"{path}: holds {len(pages)} pages; save each frame as a file of its own")
        pages[0].check_size(MAX_FRAME_PIXELS)
        return decode(pages[0]).pixels
    except InputError as error:
        return error


def read_frames(paths: Iterable[Path]) -> Iterator[np.ndarray | InputError]:
    """Each file's pixels in order, or its error. Decoding starts at once, and holds only a few frames."""
    threads = decoding_threads()
    pool = ThreadPoolExecutor(threads, "decode")
    started = (pool.submit(_read_frame, path) for path in paths)
    ahead = deque(islice(started, threads + 1))

    def in_order() -> Iterator[np.ndarray | InputError]:
        try:
            while ahead:
                ahead.extend(islice(started, 1))
                yield ahead.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    return in_order()
