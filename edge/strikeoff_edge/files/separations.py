"""A job's separations as the open share of each screen, on one grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import read_image
from strikeoff_edge.files.jobfile import JobFile


@dataclass(frozen=True)
class Separations:
    names: list[str]
    covers: np.ndarray
    width_mm: float
    height_mm: float


def load_separations(job_file: JobFile, mm_per_pixel: float) -> Separations:
    covers = []
    for screen in job_file.screens:
        image = read_image(screen.file)
        if image.dpi is None:
            raise InputError(f"{screen.file}: the file gives no dpi")
        rows, columns = image.pixels.shape[:2]
        width_mm, height_mm = columns * 25.4 / image.dpi[0], rows * 25.4 / image.dpi[1]
        size = min(columns, round(width_mm / mm_per_pixel)), min(rows, round(height_mm / mm_per_pixel))
        covers.append(cv2.resize(255 - image.pixels[..., 1], size, interpolation=cv2.INTER_AREA))
    return Separations([screen.name for screen in job_file.screens], np.stack(covers), width_mm, height_mm)
