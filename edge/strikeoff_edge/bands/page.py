"""One scanned page: its colour, its profiles and the bands on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from strikeoff_edge.bands.peaks import Peak, find_peaks, overlap
from strikeoff_edge.bands.profile import REGIONS, Profile, region_profiles
from strikeoff_edge.bands.sheet import Sheet, prepare_sheet
from strikeoff_edge.bands.visibility import Visibility
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.images import open_pages
from strikeoff_edge.files.raster import Raster

MAX_PAGES = 100
_LEAST_DPI = 100
_HUES = ((20, "magenta"), (70, "red"), (115, "yellow"), (190, "green"), (272, "cyan"), (312, "blue"), (360, "magenta"))


@dataclass(frozen=True)
class Band:
    """The same peak in one region or several."""

    peaks: dict[str, Peak]
    visibility: float  # the probability that it can be seen where it shows most

    @property
    def strongest(self) -> Peak:
        return max(self.peaks.values(), key=lambda peak: peak.delta_e)

    @property
    def position_mm(self) -> float:
        return self.peaks.get("centre", self.strongest).position_mm


@dataclass(frozen=True)
class Page:
    sheet: Sheet
    profiles: dict[str, Profile]
    bands: list[Band]  # the visible ones, from the top
    faint: list[Band]
    colour: str

    def inspected_mm(self) -> list[tuple[float, float]]:
        seen = np.any([profile.seen > 0 for profile in self.profiles.values()], 0)
        profile = self.profiles["centre"]
        edges = profile.start_mm + profile.step_mm * np.flatnonzero(np.diff(seen, prepend=False, append=False))
        return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))


def measure_page(scan: Raster, dpi: float | None, direction: str, visibility: Visibility) -> Page:
    """`direction` is how the paper went through the printer, as the scan shows it: "down" or "across"."""
    sheet = prepare_sheet(scan, _resolution(scan.dpi, dpi), direction == "across")
    profiles = region_profiles(sheet)
    bands = [Band(peaks, max(map(visibility.probability, peaks.values()))) for peaks in _join_regions(profiles)]
    bands.sort(key=lambda band: band.position_mm)
    visible, faint = ([band for band in bands if (band.visibility >= 0.5) == seen] for seen in (True, False))
    return Page(sheet, profiles, visible, faint, name_colour(sheet.tone_lab))


def _join_regions(profiles: dict[str, Profile]) -> list[dict[str, Peak]]:
    groups: list[dict[str, Peak]] = []
    for region in ("centre", "left", "right"):
        for peak in find_peaks(profiles[region]):
            near = (group for group in groups if any(overlap(peak, other) for other in group.values()))
            group = next(near, None)
            if group is None:
                groups.append({region: peak})
            elif region not in group or peak.delta_e > group[region].delta_e:
                group[region] = peak
    return [{region: group[region] for region in REGIONS if region in group} for group in groups]


def name_colour(tone_lab: np.ndarray) -> str:
    _, a, b = tone_lab
    if np.hypot(a, b) < 5:
        return "black"
    hue = np.degrees(np.arctan2(b, a)) % 360
    return next(name for limit, name in _HUES if hue <= limit)


def measure_file(path: str | Path, dpi: float | None, direction: str, visibility: Visibility) -> Iterator[Page]:
    """Every page of a scan. `dpi` overrides the file's own."""
    for number, scan in enumerate(open_pages(path), 1):
        try:
            if number > MAX_PAGES:
                raise InputError(f"a file may hold at most {MAX_PAGES} pages; split it")
            page = measure_page(scan, dpi, direction, visibility)
        except InputError as error:
            cause = str(error).removeprefix(f"{scan.path}: ")
            raise InputError(f"{path}: {f'page {number}: ' if number > 1 else ''}{cause}") from error
        yield page


def _resolution(stored: tuple[float, float] | None, given: float | None) -> tuple[float, float]:
    if given is not None:
        return given, given
    if stored is None:
        raise InputError("the scan does not say its resolution; give it with --dpi")
    # Cameras and editors write 72 or 96 when they do not know.
    if min(stored) < _LEAST_DPI - 0.5:
        raise InputError(
            f"the scan says {min(stored):.0f} dpi, which is likely a default; give the true one with --dpi"
        )
    return stored
