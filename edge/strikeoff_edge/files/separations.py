"""A job's separations as the open share of each screen, on one grid."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.covers import read_covers
from strikeoff_edge.files.films import Film, find_films
from strikeoff_edge.files.jobfile import MAX_SCREENS, JobFile
from strikeoff_edge.files.raster import Bands, decoding_threads
from strikeoff_edge.files.repeat import looks_half_drop, repeats_around, unfold_half_drop

# 24 screens of 1018 x 3200 mm at 0.2 mm a pixel take 1,950 million.
MAX_COVER_BYTES = 2_000_000_000
# Films of one design may differ in size by rounding.
_SIZE_SLACK_PIXELS = 2


@dataclass(frozen=True)
class Separations:
    """One straight, seamless repeat. `covers` is uint8 (screens, rows, columns), 255 where a screen is fully open."""

    names: list[str]
    covers: np.ndarray
    width_mm: float
    height_mm: float
    half_drop: bool = False


def load_separations(job_file: JobFile, mm_per_pixel: float) -> Separations:
    """The separations averaged down to about this scale, and never enlarged beyond the finest of them."""
    films = find_films(job_file.screens)
    _check_count(job_file, len(films))
    width_mm, height_mm = repeat_size_mm(films)
    height_mm = job_file.circumference_mm / _count_repeats(job_file, films[0], width_mm, height_mm)
    finest = np.max([film.raster.swap_if_turned((film.raster.columns, film.raster.rows)) for film in films], 0).tolist()
    columns = min(finest[0], max(1, round(width_mm / mm_per_pixel)))
    # An even number of rows lets a half-drop move by whole pixels.
    rows = min(finest[1], 2 * max(1, round(height_mm / mm_per_pixel / 2)))
    _check_memory(job_file, len(films) * rows * columns * (2 if job_file.half_drop else 1))
    covers = np.empty((len(films), rows, columns), np.uint8)
    by_source: dict[Bands, list[tuple[Film, np.ndarray]]] = {}
    for film, cover in zip(films, covers, strict=True):
        by_source.setdefault(film.raster.stack or film.raster.bands, []).append((film, cover))
    with ThreadPoolExecutor(decoding_threads()) as pool:
        list(pool.map(read_covers, by_source, by_source.values()))
    half_drop = looks_half_drop(covers) if job_file.half_drop is None else job_file.half_drop
    if half_drop:
        _check_memory(job_file, 2 * covers.size)
        covers, width_mm = unfold_half_drop(covers), 2 * width_mm
    return Separations([film.screen.name for film in films], covers, width_mm, height_mm, half_drop)


def repeat_size_mm(films: list[Film]) -> tuple[float, float]:
    """The width and height that all the films share."""
    sizes_mm, pixels_mm = [], []
    for film in films:
        raster = film.raster
        dpi = film.screen.dpi or (raster.dpi and raster.swap_if_turned(raster.dpi))
        if not dpi:
            raise InputError(
                f"{raster.path}: the file gives no dpi (72 and 96 count as none); "
                "put `dpi = 254`, or whatever it is, at the top of the job file, or give --dpi to `strikeoff job new`"
            )
        pixels_mm.append(25.4 / np.array(dpi))
        sizes_mm.append(pixels_mm[-1] * raster.swap_if_turned((raster.columns, raster.rows)))
    for film, size_mm in zip(films, sizes_mm, strict=True):
        if (np.abs(size_mm - sizes_mm[0]) > _SIZE_SLACK_PIXELS * np.max(pixels_mm, 0) + 2e-4 * size_mm).any():
            this, first = ("{:.1f} x {:.1f} mm".format(*size) for size in (size_mm, sizes_mm[0]))
            raise InputError(
                f"{film.raster.path}: {film.screen.name} is {this}, but {films[0].screen.name} is {first}; "
                "every separation must show the same repeat, so check its dpi and cropping"
            )
    width_mm, height_mm = np.median(sizes_mm, 0).tolist()
    return width_mm, height_mm


def _check_count(job_file: JobFile, screens: int) -> None:
    if not 1 <= screens <= MAX_SCREENS:
        raise InputError(f"{job_file.path}: {screens} separations; a job takes 1 to {MAX_SCREENS}")
    stations = job_file.settings.stations
    if stations and len(stations) != screens:
        raise InputError(f"{job_file.path}: stations lists {len(stations)} stations for {screens} screens")


def _check_memory(job_file: JobFile, size: int) -> None:
    if size > MAX_COVER_BYTES:
        raise InputError(
            f"{job_file.path}: at this mm_per_pixel the separations take {size / 1e9:.1f} GB, over the limit of "
            f"{MAX_COVER_BYTES / 1e9:g} GB; give one repeat of the design, not the whole screen"
        )


def _count_repeats(job_file: JobFile, film: Film, width_mm: float, height_mm: float) -> int:
    if repeats := repeats_around(height_mm, job_file.circumference_mm):
        return repeats
    is_sideways = repeats_around(width_mm, job_file.circumference_mm)
    hint = (
        "its width does, so turn the files to make the web run down them" if is_sideways else "check both, and the dpi"
    )
    raise InputError(
        f"{film.raster.path}: its height of {height_mm:.1f} mm does not go a whole number of times into "
        f"circumference_mm = {job_file.circumference_mm:g}; {hint}"
    )
