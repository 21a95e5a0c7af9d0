"""From a scan to the clean, straight, flat-tone area of its page."""

from dataclasses import dataclass

import numpy as np

from strikeoff_edge.bands.masking import coarse_lab, find_marks, find_tone_area
from strikeoff_edge.colour import to_linear
from strikeoff_edge.errors import InputError
from strikeoff_edge.files.raster import Raster
from strikeoff_kernels.projection import descreen, project

_STRIP_MM = 2.5
_LINE_MM = 0.17
_DESCREEN_MM = 0.13  # leaves under 1 % of a screen of 100 lines an inch or finer
_MOST_SKEW = np.tan(np.radians(3))
_SIDE_MM = (30, 1300)


@dataclass(frozen=True)
class Sheet:
    """Linear light by line and strip, with the process direction down. `area` is the tone's lines and strips."""

    light: np.ndarray
    line_mm: float
    strip_mm: float
    first_line_mm: float
    skew_deg: float
    area: tuple[slice, slice]
    marked: np.ndarray  # cells of the area under fiducials, bar codes and text
    tone_lab: np.ndarray


def prepare_sheet(scan: Raster, dpi: tuple[float, float], fed_across: bool) -> Sheet:
    """Descreens, straightens and masks a page, whose `dpi` is as stored. Raises InputError if it is no flat tone.

    The scan is reduced as it is decoded, so its pixels are never held whole.
    """

    def as_fed(stored: np.ndarray) -> np.ndarray:
        return np.rot90(scan.upright(stored), -1 if fed_across else 0)

    # The step in the stored picture that leads to the right on the page: 1 is along a row, and 2 down a column.
    rightward = int(np.diff(as_fed(np.array([[0, 1], [2, 3]], np.float32))[0])[0])
    sideways = abs(rightward) == 2
    order = -1 if sideways else 1
    across_mm, down_mm = (25.4 / each for each in dpi[::order])
    across_px, down_px = (scan.columns, scan.rows)[::order]
    width_mm, height_mm = across_px * across_mm, down_px * down_mm
    if not all(_SIDE_MM[0] <= side <= _SIDE_MM[1] for side in (width_mm, height_mm)):
        raise InputError(
            f"at {dpi[0]:g} dpi the page is {width_mm:.0f} x {height_mm:.0f} mm, and a side must be "
            f"{_SIDE_MM[0]} to {_SIDE_MM[1]} mm; give the true resolution with --dpi"
        )
    strip_px, every = max(round(_STRIP_MM / across_mm), 1), max(round(_LINE_MM / down_mm), 1)
    levels = to_linear(np.arange(256))
    light = project(scan.bands(), (scan.rows, scan.columns), levels, strip_px, sideways, from_end=rightward < 0)
    light = descreen(as_fed(light), _DESCREEN_MM / down_mm, every)
    line_mm, strip_mm = every * down_mm, strip_px * across_mm
    skew = measure_skew(light, line_mm, strip_mm)
    from_middle_mm = (np.arange(light.shape[1]) + 0.5) * strip_mm - width_mm / 2
    light = _straighten(light, skew * from_middle_mm / line_mm)
    lab, lines_a_cell = coarse_lab(light, line_mm)
    rows, strips, tone_lab = find_tone_area(lab, lines_a_cell * line_mm, strip_mm)
    marked = find_marks(lab[:, rows, strips], lines_a_cell * line_mm).repeat(lines_a_cell, 0)
    lines = slice(rows.start * lines_a_cell, rows.stop * lines_a_cell)
    skew_deg = float(np.degrees(np.arctan(skew)))
    return Sheet(light, line_mm, strip_mm, down_mm / 2, skew_deg, (lines, strips), marked, tone_lab)


def measure_skew(light: np.ndarray, line_mm: float, strip_mm: float) -> float:
    """The slope along which strips agree best. The tone's edges set it, or else the bands themselves."""
    skip = max(light.shape[1] // 24, 1)
    grey = light[:, ::skip].T
    edges = np.diff(grey[0] + grey[1] + grey[2])
    size = 1 << int(edges.shape[1] + _MOST_SKEW * light.shape[1] * strip_mm / line_mm).bit_length()
    spectra = np.fft.rfft(edges, size)
    slopes = np.linspace(-_MOST_SKEW, _MOST_SKEW, 601)
    agreement = -1e-12 * np.abs(slopes)
    for apart in {max(len(edges) * share // 8, 1) for share in (1, 2, 3, 5)}:
        correlation = np.fft.irfft((spectra[apart:] * spectra[:-apart].conj()).sum(0), size)
        lags = slopes * apart * skip * strip_mm / line_mm
        agreement += np.interp(lags, np.arange(size) - size // 2, np.fft.fftshift(correlation))
    return float(slopes[agreement.argmax()])


def _straighten(light: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Slides each strip up by its number of lines, whole or not, repeating the line at the end."""
    reach, lines = int(np.abs(shifts).max()) + 1, len(light)
    padded = np.pad(light, ((reach, reach), (0, 0), (0, 0)), "edge").reshape(lines + 2 * reach, -1)
    whole, part = np.divmod(np.repeat(shifts + reach, 3).astype(np.float32), 1)
    straight = light.reshape(lines, -1)
    for top in np.unique(whole).astype(int):
        first, last = np.flatnonzero(whole == top)[[0, -1]]
        run = padded[top : top + lines + 1, first : last + 1]
        straight[:, first : last + 1] = run[:-1] + part[first : last + 1] * (run[1:] - run[:-1])
    return light
