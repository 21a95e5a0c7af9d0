"""From good frames to what teaching otherwise gets from the separations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import JobFile
from strikeoff_edge.inspection.reference import Reference
from strikeoff_edge.inspection.register import SELVEDGE_MARGIN_MM
from strikeoff_edge.job import Job
from strikeoff_edge.mount import Mount, Orientation, node_places
from strikeoff_edge.teach.checks import MOST_TILT_DEG
from strikeoff_edge.teach.fit import Pastes
from strikeoff_edge.teach.layout import USUAL_ADVANCE_SHARE, Layout
from strikeoff_edge.teach.without_cad.columns import seen_columns
from strikeoff_edge.teach.without_cad.light import find_flat
from strikeoff_edge.teach.without_cad.mosaic import build_mosaic
from strikeoff_edge.teach.without_cad.repeat import Repeat
from strikeoff_edge.teach.without_cad.separate import separate
from strikeoff_edge.teach.without_cad.stripes import find_any_repeat
from strikeoff_kernels.view import LEVEL_PEDESTAL

MOST_SCALE_ERROR = 0.04
FEW_VOTES = 2.5
# Detail is the design's where it has this many times the energy that is usual for weave.
DETAIL_FROM = 3.0
UNCHECKED = (
    "Taught without separations, so the good frames cannot be checked: "
    "a misfit, a wrong shade or a stick-in in them will pass as the design"
)


@dataclass(frozen=True)
class Exemplar:
    names: list[str]
    layout: Layout
    pastes: Pastes
    picture: np.ndarray  # float32 levels of one repeat, on the grid of the layout's covers
    votes: np.ndarray
    unsure: np.ndarray
    seen: slice  # the columns that the good frames showed
    warnings: tuple[str, ...]

    def flipped(self) -> "Exemplar":
        """The same for a web that runs up the frame."""
        mount = self.layout.mount
        mount = replace(
            mount,
            orientation=replace(mount.orientation, flipped=True),
            field=mount.field[::-1] * np.array((1, -1), np.float32),
            flat=mount.flat[::-1].copy(),
        )
        layout = replace(self.layout, covers=self.layout.covers[:, ::-1].copy(), mount=mount)
        return replace(
            self, layout=layout, picture=self.picture[::-1], votes=self.votes[::-1], unsure=self.unsure[::-1]
        )

    def completed(self, draft: Job) -> Job:
        """A job drafted from the layers, with what they cannot express."""
        # The print beyond the seen columns is made up, and its edges would pull the field astray.
        probes, samples = (
            sites[(sites[:, 0] >= self.seen.start) & (sites[:, 0] < self.seen.stop)]
            for sites in (draft.sites.probes, draft.sites.samples)
        )
        sites, correction = (
            replace(draft.sites, probes=probes, samples=samples),
            self._correction(Reference(draft).taught),
        )
        return replace(draft, from_cad=False, sites=sites, correction=correction, unsure=self.unsure)

    def _correction(self, drawn: np.ndarray) -> np.ndarray:
        """What takes the layers' drawing to the picture, less the weave of the cloth in the good frames."""
        scale = (self.picture + LEVEL_PEDESTAL).mean(2, keepdims=True)
        rest, kept = (self.picture - drawn) / scale, np.zeros_like(self.picture)
        for sigma in (2.0, 6.0):
            smooth = _blurred(rest, sigma)
            energy = _blurred(((rest - smooth) ** 2).mean(2), 0.6 * sigma) * np.maximum(self.votes, 1)
            share = 1 - (DETAIL_FROM * np.median(energy) / (energy + 1e-12)) ** 2
            kept, rest = kept + (rest - smooth) * share.clip(0)[..., None], smooth
        return np.round((kept + rest) * scale).astype(np.int16)


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    pad = round(3 * sigma)
    return cv2.GaussianBlur(image.take(range(-pad, len(image) + pad), 0, mode="wrap"), (0, 0), sigma)[pad:-pad]


def find_exemplar(job_file: JobFile, frames: Sequence[np.ndarray]) -> Exemplar:
    orientation, upright, repeat = _find_repeat(job_file, frames)
    repeat_mm = _repeat_mm(job_file, repeat)
    pixel_mm = repeat_mm / round(repeat.length)
    flat = find_flat(upright, pixel_mm)
    mosaic = build_mosaic(upright, repeat, flat, pixel_mm)
    seen = seen_columns(job_file, mosaic, pixel_mm)
    # Beyond what was seen the last column goes on, so that no edge is there to be measured.
    nearest = np.arange(mosaic.votes.shape[1]).clip(seen.start, seen.stop - 1)
    picture, votes = np.exp(mosaic.levels.take(nearest, 1)) - LEVEL_PEDESTAL, mosaic.votes.take(nearest, 1)
    if repeat.same_across:  # nothing holds the view in its place across, so every column must do
        picture[:] = np.median(picture[:, seen], 1, keepdims=True)
    colours = separate(np.clip(picture + 0.5, 0, 255).astype(np.uint8), seen)
    if not colours.names:
        raise InputError(f"{job_file.path}: the good frames show no print that can be told from the cloth")

    shape = upright[0].shape[0], upright[0].shape[1]
    half = (np.array(shape[::-1]) - 1) / 2
    from_centre = node_places(shape, pixel_mm) - half
    field = (from_centre @ mosaic.turn.T - from_centre).astype(np.float32)
    # The watch keeps clear of a selvedge, whose place is rough. These ends are exact.
    spare = (SELVEDGE_MARGIN_MM - 2) / pixel_mm
    advance = job_file.frame_advance_mm / pixel_mm if job_file.frame_advance_mm else USUAL_ADVANCE_SHARE * shape[0]
    left, printed = (
        float(mosaic.centre - 0.5 - half[0]),
        None if repeat.same_across else (seen.start - spare, seen.stop + spare),
    )
    mount = Mount((frames[0].shape[0], frames[0].shape[1]), orientation, field, flat, left, printed, advance)
    size_mm, offsets = (picture.shape[1] * pixel_mm, repeat_mm), np.zeros((len(colours.names), 2))
    layout = Layout(colours.covers, (pixel_mm, pixel_mm), (-left * pixel_mm, 0.0), (1, 1), size_mm, mount, offsets)

    warnings = [UNCHECKED]
    if np.median(votes) < FEW_VOTES:
        warnings.append(
            "The good frames show the repeat fewer than three times, so a mark on them may pass as the design"
        )
    return Exemplar(
        colours.names,
        layout,
        colours.pastes,
        picture,
        votes,
        colours.unsure,
        slice(0, picture.shape[1]) if repeat.same_across else seen,
        tuple(warnings),
    )


def _find_repeat(job_file: JobFile, frames: Sequence[np.ndarray]) -> tuple[Orientation, list[np.ndarray], Repeat]:
    """With the web running down the frames, or failing that across them."""
    for orientation in (Orientation(), Orientation(transposed=True)):
        upright = [orientation.upright(frame) for frame in frames]
        if repeat := find_any_repeat(upright, job_file.mm_per_pixel, job_file.circumference_mm):
            return orientation, upright, repeat
    advance_mm = job_file.frame_advance_mm or USUAL_ADVANCE_SHARE * len(frames[0]) * job_file.mm_per_pixel
    shown_mm = (len(frames) - 1) * advance_mm + len(frames[0]) * job_file.mm_per_pixel
    if shown_mm < 1.5 * job_file.circumference_mm:
        raise InputError(
            f"{job_file.path}: the good frames show about {shown_mm:.0f} mm, and the design does not come round again; "
            f"with no [[screen]], teach from three revolutions ({3 * job_file.circumference_mm:.0f} mm) or more"
        )
    raise InputError(
        f"{job_file.path}: no repeat was found in the {len(frames)} good frames; "
        "teach from sharp, consecutive frames of one design on the running web, or list the separations as [[screen]]"
    )


def _repeat_mm(job_file: JobFile, repeat: Repeat) -> float:
    """The share of the circumference that is nearest to the repeat as measured."""
    measured_mm, around_mm = repeat.length * job_file.mm_per_pixel, job_file.circumference_mm
    repeat_mm = around_mm / max(round(around_mm / measured_mm), 1)
    if abs(measured_mm / repeat_mm - 1) > MOST_SCALE_ERROR:
        raise InputError(
            f"{job_file.path}: the print repeats every {measured_mm:.0f} mm, which does not divide circumference_mm = "
            f"{around_mm:g}; check that, and that mm_per_pixel is right within 3 %"
        )
    tilt_deg = abs(np.degrees(np.arctan2(*repeat.step)))
    if tilt_deg > MOST_TILT_DEG:
        raise InputError(f"the camera is turned {tilt_deg:.1f} degrees from the web; square it to within 3")
    return repeat_mm
