"""Writes a job file, for a folder of separations or from given values."""

import json
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from strikeoff_edge.colour import to_hex
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.films import SUFFIXES, Film, find_films, unused_plates
from strikeoff_edge.files.inks import is_one_ink
from strikeoff_edge.files.jobfile import MAX_SCREENS, JobFile, ScreenFile
from strikeoff_edge.files.paths import list_files
from strikeoff_edge.files.repeat import STANDARD_CIRCUMFERENCES_MM, repeats_around
from strikeoff_edge.files.separations import load_separations, repeat_size_mm
from strikeoff_edge.settings import Settings

# A guess must fit more closely than a circumference that the user gives.
_GUESS_TOLERANCE = 0.004
_MOST_REPEATS = 8
_CHECK_MM_PER_PIXEL = 0.4
_REMARKS = {
    "mm_per_pixel": "the width of cloth in view, by tape, over the frame's width in pixels",
    "frame_advance_mm": "web travel between frames",
}


@dataclass(frozen=True)
class NewJob:
    text: str
    name: str
    circumference_mm: float
    repeat_mm: tuple[float, float]
    half_drop: bool
    screens: list[dict[str, object]]
    # Pictures in several colours that lie beside the separations, such as previews.
    skipped: list[str]
    unused_plates: list[str]


def _lines(values: Mapping[str, object]) -> str:
    lines = []
    for key, value in values.items():
        if value is not None:
            # JSON's strings, numbers and booleans are also TOML's.
            typed = json.dumps(
                int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False
            )
            lines.append(f"{key} = {typed}" + (f"  # {_REMARKS[key]}" if key in _REMARKS else ""))
    return "\n".join(lines) + "\n"


def format_job(job: Mapping[str, object], camera: Mapping[str, object], screens: Sequence[Mapping[str, object]]) -> str:
    """The text of a job file. Keys whose value is None are left out."""
    return "\n".join(
        [_lines(job), "[camera]\n" + _lines(camera), *("[[screen]]\n" + _lines(screen) for screen in screens)]
    )


def describe_folder(
    folder: Path,
    name: str | None = None,
    circumference_mm: float | None = None,
    mm_per_pixel: float = 0.4,
    frame_advance_mm: float | None = None,
    dpi: float | None = None,
    negative: bool = False,
    half_drop: bool | None = None,
) -> NewJob:
    """A job for the separations in a folder, in the natural order of their names. Every one is read, as a check."""
    films, skipped = _survey(folder, (dpi, dpi) if dpi else None, negative)
    name = (name or "").strip() or folder.resolve().name
    width_mm, height_mm = repeat_size_mm(films)
    circumference_mm = circumference_mm or _guess_circumference(folder, height_mm)
    chosen = tuple(film.screen for film in films)
    job_file = JobFile(folder, name, circumference_mm, mm_per_pixel, frame_advance_mm, chosen, Settings(), half_drop)
    separations = load_separations(job_file, _CHECK_MM_PER_PIXEL)
    job = {"name": name, "circumference_mm": circumference_mm, "dpi": dpi, "negative": negative or None}
    screens = [_entry(film) for film in films]
    camera = {"mm_per_pixel": mm_per_pixel, "frame_advance_mm": frame_advance_mm}
    text = format_job(job | {"half_drop": separations.half_drop or half_drop}, camera, screens)
    repeat_mm = width_mm, separations.height_mm
    return NewJob(
        text, name, circumference_mm, repeat_mm, separations.half_drop, screens, skipped, unused_plates(films)
    )


def _survey(folder: Path, dpi: tuple[float, float] | None, negative: bool) -> tuple[list[Film], list[str]]:
    paths = list_files(folder, SUFFIXES)
    if not paths:
        raise InputError(f"{folder}: no separations in this folder; they may be TIFF, PNG, BMP or Photoshop files")
    if len(paths) > 2 * MAX_SCREENS:
        raise InputError(f"{folder}: {len(paths)} pictures; a job takes up to {MAX_SCREENS} separations")
    for path in paths:
        if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in path.name):
            raise InputError(f"{folder}: rename {path.name!r}, which has characters that a job file cannot hold")
    films = find_films([ScreenFile("", path, dpi=dpi, negative=negative) for path in paths])
    kept = [film for film in films if len(paths) == 1 or is_one_ink(film.raster)]
    if not kept:
        raise InputError(f"{folder}: every picture is in several colours; keep a flat design in a folder of its own")
    return kept, [film.raster.path.name for film in films if film not in kept]


def _guess_circumference(folder: Path, height_mm: float) -> float:
    fits = [
        circumference_mm
        for circumference_mm in STANDARD_CIRCUMFERENCES_MM
        if 0 < (repeats_around(height_mm, circumference_mm, _GUESS_TOLERANCE) or 0) <= _MOST_REPEATS
    ]
    if len(fits) != 1:
        found = f"screens of {' or '.join(map(str, fits))} mm" if fits else "no standard screen"
        raise InputError(f"{folder}: a repeat {height_mm:.1f} mm high fits {found}; give --circumference")
    return fits[0]


def _entry(film: Film) -> dict[str, object]:
    screen = film.screen
    entry = {
        "name": screen.name,
        "file": screen.file.name,
        "page" if film.raster.plane is None else "channel": screen.part,
        "colour": screen.colour and to_hex(screen.colour),
    }
    return {key: value for key, value in entry.items() if value is not None}
