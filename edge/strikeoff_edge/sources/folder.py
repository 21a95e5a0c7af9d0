"""Recorded frames, decoded ahead of their use."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import read_image
from strikeoff_edge.files.raster import decoding_threads

# The largest sensor sold for a Pi has 64 million.
MAX_FRAME_PIXELS = 70_000_000


def _decode(path: Path) -> np.ndarray | InputError:
    try:
        return read_image(path, MAX_FRAME_PIXELS).pixels
    except InputError as error:
        return error


def read_frames(paths: Iterable[Path]) -> Iterator[np.ndarray | InputError]:
    """Each file's pixels in order, or its error. Decoding starts at once, and holds only a few frames."""
    threads = decoding_threads()
    pool = ThreadPoolExecutor(threads, "decode")
    started = (pool.submit(_decode, path) for path in paths)
    ahead = deque(islice(started, threads + 1))

    def in_order() -> Iterator[np.ndarray | InputError]:
        try:
            while ahead:
                ahead.extend(islice(started, 1))
                yield ahead.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    return in_order()
