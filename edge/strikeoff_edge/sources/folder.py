"""Recorded frames, decoded ahead of their use."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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
    """Each file's pixels in order, or its error. Only a few frames are held at once."""
    threads = decoding_threads()
    ahead: deque[Future[np.ndarray | InputError]] = deque()
    pool = ThreadPoolExecutor(threads, "decode")
    try:
        for path in paths:
            ahead.append(pool.submit(_decode, path))
            if len(ahead) > threads + 1:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
