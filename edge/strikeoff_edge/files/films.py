"""Finds the film for each screen of a job: a file, or a page, channel or colour of one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from strikeoff_edge.colour import to_hex
from strikeoff_edge.errors import InputError
from strikeoff_edge.files import formats, tiff
from strikeoff_edge.files.inks import flat_colours
from strikeoff_edge.files.jobfile import MAX_SCREENS, ScreenFile
from strikeoff_edge.files.raster import MAX_FILM_PIXELS, PROCESS_INKS, Colour, Raster
from strikeoff_edge.files.text import fold_name

SUFFIXES = (*formats.SUFFIXES, ".psd", ".psb")


@dataclass(frozen=True)
class Film:
    """`screen` is complete: it has a name, and says which part of its file it is."""

    screen: ScreenFile
    raster: Raster


def _open(path: Path) -> tuple[list[Raster], list[Raster], list[Raster]]:
    """The parts that are screens unless the job says otherwise, those that it may number, and those it may name."""
    start = formats.signature(path)
    if start == b"8BPS":
        from strikeoff_edge.files.photoshop import open_channels

        screens, channels = open_channels(path)
        return screens, channels, channels
    pages = formats.open_rasters(path, managed=False)
    if start in formats.TIFF_SIGNATURES and len(pages) == 1 and (page := tiff.open_pages(path)[0]).has_many_channels:
        from strikeoff_edge.files.channels import tiff_channels

        screens, channels = tiff_channels(page)
        return screens or pages, channels if screens else pages, channels
    return pages, pages, pages


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts, self.numbered, self.nameable = _open(path)
        if not self.parts:
            raise InputError(f"{path}: the file holds no picture")
        for raster in self.parts:
            raster.check_size(MAX_FILM_PIXELS)

    def pick(self, screen: ScreenFile) -> Film:
        """The part that the screen names."""
        if screen.part is None:
            raster = self.parts[0]
        elif isinstance(screen.part, int):
            if screen.part > len(self.numbered):
                raise InputError(f"{self.path}: no page or channel {screen.part}; it has {len(self.numbered)}")
            raster = self.numbered[screen.part - 1]
        else:
            named = self._named(screen.part)
            if len(named) != 1:
                names = ", ".join(repr(raster.name) for raster in self.nameable if raster.name) or "no named channels"
                count = "several channels are" if named else "no channel is"
                raise InputError(
                    f"{self.path}: {count} called {screen.part!r}; it has {names}. Give a name or a number"
                )
            raster = named[0]
        return Film(replace(screen, name=screen.name or self._name(raster, screen.colour)), raster)

    def share_out(self, screens: Sequence[ScreenFile], is_whole_design: bool) -> list[list[Film]]:
        """The films of each screen that names only the file. A lone screen stands for all that the file holds."""
        if len(screens) > 1 and all(screen.name and len(self._named(screen.name)) == 1 for screen in screens):
            return [[self.pick(replace(screen, part=screen.name))] for screen in screens]
        choices = self._choices(len(screens) > 1, is_whole_design)
        if len(choices) == 1:
            return [[self.pick(screen)] for screen in screens]
        if len(screens) == 1:
            return [[self.pick(replace(screens[0], name="", part=part, colour=colour)) for part, colour in choices]]
        if len(choices) != len(screens):
            raise InputError(
                f"{self.path}: holds {len(choices)} separations for {len(screens)} screens; "
                "give each [[screen]] its page, channel or colour, as `strikeoff job new` does"
            )
        return [
            [self.pick(replace(screen, part=part, colour=colour))]
            for screen, (part, colour) in zip(screens, choices, strict=True)
        ]

    def _choices(self, is_shared: bool, is_whole_design: bool) -> list[tuple[int | str | None, Colour | None]]:
        if len(self.parts) > 1 or (self.parts[0].plane is not None and self.parts[0].name):
            return [(self._label(raster), None) for raster in self.parts]
        if is_shared or (is_whole_design and not self.parts[0].is_grey):
            colours = flat_colours(self.parts[0], MAX_SCREENS)
            if len(colours) > 1 and (is_shared or any(len(set(colour)) > 1 for colour in colours)):
                return [(None, colour) for colour in colours]
        return [(None, None)]

    def _named(self, name: str) -> list[Raster]:
        return [raster for raster in self.nameable if fold_name(raster.name) == fold_name(name)]

    def _label(self, raster: Raster) -> int | str:
        has_own_name = raster.plane is not None and raster.name and len(self._named(raster.name)) == 1
        return raster.name if has_own_name else self.numbered.index(raster) + 1

    def _name(self, raster: Raster, colour: Colour | None) -> str:
        if colour or raster.name:
            return to_hex(colour) if colour else raster.name
        if len(self.parts) > 1:
            return f"{self.path.stem} {self.parts.index(raster) + 1}"
        return re.sub(r"^\d+[\s._-]+(?=[^\W\d])", "", self.path.stem)


def unused_plates(films: Sequence[Film]) -> list[str]:
    """The CMYK channels that hold a drawing beside these spot channels: a preview, or screens that were left out."""
    used = {(film.raster.path, film.raster.name) for film in films if film.raster.plane is not None}
    return [
        f"{plate.name} of {path.name}"
        for path in sorted({path for path, _ in used})
        for plate in _open(path)[2]
        if plate.name in PROCESS_INKS and (path, plate.name) not in used and not plate.is_blank()
    ]


def find_films(screens: Sequence[ScreenFile]) -> list[Film]:
    """The films in print order. Only headers are read, unless a flat design's colours must be counted."""
    files = {path: _File(path) for path in dict.fromkeys(screen.file for screen in screens)}
    found: dict[int, list[Film]] = {}
    for path, file in files.items():
        users = {index: screen for index, screen in enumerate(screens) if screen.file == path}
        vague = {index: screen for index, screen in users.items() if screen.part is None and screen.colour is None}
        found |= {index: [file.pick(screen)] for index, screen in users.items() if index not in vague}
        if vague:
            found |= zip(vague, file.share_out(list(vague.values()), len(screens) == 1), strict=True)
    return [film for index in sorted(found) for film in found[index]]
