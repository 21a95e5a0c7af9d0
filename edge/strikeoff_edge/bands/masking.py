"""Finds the flat tone on a page, and the fiducials, bar codes and text on it, without being told where."""

import numpy as np

from strikeoff_edge.colour import linear_to_xyz, xyz_to_lab
from strikeoff_edge.errors import InputError

_CELL_MM = 0.7
_EDGE_MM = 1.5
_LID_MM = 15
_LEAST_AREA_MM = 25
_MOST_GRAIN = 6.0  # median delta E of a flat tone's cells from the tone
_MARK_DELTA_E = 7.0
_MOST_MARKED = 0.3
_ADVICE = "print one from `strikeoff testpage`"


def coarse_lab(light: np.ndarray, line_mm: float) -> tuple[np.ndarray, int]:
    """L*a*b* planes of cells about 0.7 mm high, and the number of lines in a cell."""
    lines = max(round(_CELL_MM / line_mm), 1)
    whole = len(light) // lines * lines
    cells = sum(light[line:whole:lines] for line in range(lines)) / lines
    return np.ascontiguousarray(xyz_to_lab(linear_to_xyz(cells)).transpose(2, 0, 1), np.float32), lines


def _size(planes: np.ndarray) -> np.ndarray:
    return np.sqrt(planes[0] ** 2 + planes[1] ** 2 + planes[2] ** 2)


def _middle(values: np.ndarray, axis: int) -> np.ndarray:
    """The median, or its upper neighbour, with the axis kept."""
    return np.sort(values, axis).take([values.shape[axis] // 2], axis)


def find_tone_area(lab: np.ndarray, cell_mm: float, strip_mm: float) -> tuple[slice, slice, np.ndarray]:
    """The rows and strips inside the margins, and the tone's colour."""
    _, rows, strips = lab.shape
    centre = lab[:, rows // 4 : rows - rows // 4 : 2, strips // 4 : strips - strips // 4].reshape(3, -1)
    tone = _middle(centre, 1)
    grain = float(_middle(_size(centre - tone), 0)[0])
    if tone[0, 0] > 92 and np.hypot(tone[1, 0], tone[2, 0]) < 6:
        raise InputError(f"not a flat-tone page: it is mostly bare paper; {_ADVICE}")
    if grain > _MOST_GRAIN:
        raise InputError(f"not a flat-tone page: its colour varies by delta E {grain:.0f}; {_ADVICE}")
    distance = _size(lab - tone[:, :, None])
    flat = distance < 4 + 4 * grain
    down = _extent(flat[:, strips // 4 : strips - strips // 4].mean(1) > 0.5, cell_mm)
    across = _extent(flat[down].mean(0) > 0.6, strip_mm)
    if flat[down, across].mean() < 1 - _MOST_MARKED:
        raise InputError(f"not a flat-tone page: other colours cover too much of it; {_ADVICE}")
    return down, across, tone[:, 0]


def _extent(flat: np.ndarray, step_mm: float) -> slice:
    """From the first to the last sustained run of tone, less its blurred edges.

    A scanner's lid can be as grey as the tone, and its blurred edge passes through every grey. So a thin run does
    not count, nor a short one at the rim of the scan.
    """
    flat = flat.copy()
    for inward in (flat, flat[::-1]):
        if (rim := int(inward.argmin())) * step_mm < _LID_MM:
            inward[:rim] = False
    run, edge = max(round(4 / step_mm), 2), int(np.ceil(_EDGE_MM / step_mm))
    starts = np.flatnonzero(np.convolve(flat, np.ones(run), "valid") == run)
    if not len(starts) or (starts[-1] + run - starts[0] - 2 * edge) * step_mm < _LEAST_AREA_MM:
        raise InputError(f"not a flat-tone page: no even area is {_LEAST_AREA_MM} mm each way; {_ADVICE}")
    return slice(int(starts[0]) + edge, int(starts[-1]) + run - edge)


def find_marks(lab: np.ndarray, cell_mm: float) -> np.ndarray:
    """Cells that belong to neither the tone, a band nor a streak.

    A mark stands out from its row and its column, and has sharp sides. A band that is strong on one side stands
    out too, but it fades, or is long and smooth.
    """
    excess = lab - _middle(lab[:, ::4], 1)
    excess -= _middle(excess, 2)
    size = _size(excess)
    limit = max(_MARK_DELTA_E, 5 * float(np.median(size[::4])))
    roughness = _size(np.diff(excess, axis=2))
    steps = np.pad(roughness > 0.6 * limit, ((0, 0), (1, 1)))
    odd = np.pad(size > limit, ((0, 0), (0, 1)))
    runs = np.cumsum(~odd).reshape(odd.shape)[:, :-1]
    odd = odd[:, :-1]
    lengths = np.bincount(runs[odd], minlength=runs[-1, -1] + 1)
    sharp = np.bincount(runs[odd & (steps[:, 1:] | steps[:, :-1])], minlength=len(lengths))
    is_mark = (sharp > 0) & ((lengths < lab.shape[2] / 4) | (sharp > 4))
    marked = (odd & is_mark[runs]) | _lettering(roughness)
    marked = _grown(_grown(marked, 1.4 / cell_mm, 0), 1, 1)
    if marked.mean() > _MOST_MARKED:
        raise InputError(f"not a flat-tone page: text or pictures cover {marked.mean():.0%} of it; {_ADVICE}")
    return marked


def _lettering(roughness: np.ndarray) -> np.ndarray:
    """Cells amid many steps across the page. A full line of text passes for a band in every other way."""
    smooth = min(float(np.percentile(roughness[::4], 25)), 1.0)
    rough = np.pad(roughness > 2 + 4 * smooth, ((0, 0), (5, 4))).cumsum(1)
    return rough[:, 8:] - rough[:, :-8] >= 4


def _grown(mask: np.ndarray, cells: float, axis: int) -> np.ndarray:
    grown = mask.copy()
    source, target = mask.swapaxes(0, axis), grown.swapaxes(0, axis)
    for shift in range(1, round(cells) + 1):
        target[shift:] |= source[:-shift]
        target[:-shift] |= source[shift:]
    return grown
