"""Which columns of the mosaic can be taught."""

import cv2
import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import JobFile
from strikeoff_edge.teach.without_cad.mosaic import Mosaic

LEAST_VOTES = 0.25
# In log levels.
PLAIN_RANGE, SELVEDGE_LIGHTER_BY = 0.2, 0.25
CLOTH_EDGE_MM = 2.5


def seen_columns(job_file: JobFile, mosaic: Mosaic, pixel_mm: float) -> slice:
    """The columns that were seen all the way round, less any blanket beside the cloth."""
    whole = np.flatnonzero(mosaic.votes.min(0) >= LEAST_VOTES)
    if len(whole) < mosaic.votes.max(0).round().astype(bool).sum() / 2:
        raise InputError(f"{job_file.path}: part of the repeat is in no sharp good frame; teach from more revolutions")
    start, stop = int(whole[0]), int(whole[-1]) + 1
    levels = cv2.blur(mosaic.levels[:, start:stop], (3, 9))
    plain = np.ptp(levels, axis=0).max(1) < PLAIN_RANGE
    if plain.mean() > 0.9:
        return slice(start, stop)  # among stripes along the web, the blanket is one more
    light, reach = levels.mean((0, 2)), round(CLOTH_EDGE_MM / pixel_mm)
    return slice(start + _blanket_width(light, plain, reach), stop - _blanket_width(light[::-1], plain[::-1], reach))


def _blanket_width(light: np.ndarray, plain: np.ndarray, reach: int) -> int:
    """Columns from one side: a plain dark band, and the cloth's edge between it and a plain light one."""
    edge = int((light > light[0] + SELVEDGE_LIGHTER_BY).argmax())
    outside, selvedge = plain[: max(edge - reach, 1)], plain[edge + reach : edge + 2 * reach]
    return edge + reach if edge and outside.all() and len(selvedge) and selvedge.all() else 0
