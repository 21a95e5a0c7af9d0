"""What teaching refuses, and what it warns of: a master taught from faulty print would pass that fault for ever."""

from collections.abc import Sequence

import numpy as np

from strikeoff_edge.errors import InputError
from strikeoff_edge.files.jobfile import JobFile
from strikeoff_edge.files.separations import Separations
from strikeoff_edge.inspection.inspector import Inspector
from strikeoff_edge.job import Job
from strikeoff_edge.teach.alignment import Alignment
from strikeoff_edge.teach.layout import tilt_deg
from strikeoff_edge.teach.survey import Survey

LEAST_SIDE, LEAST_LEVEL = 128, 24
LEAST_FIT = 0.62
MOST_TILT_DEG = 3.2
LEAST_MATCHED_SHARE = 0.6
LEAST_DENSITY = 0.05


def check_view(job_file: JobFile, frame: np.ndarray) -> None:
    rows, columns = frame.shape[:2]
    if min(rows, columns) < LEAST_SIDE:
        raise InputError(f"the frames are {columns} x {rows} pixels; teaching needs at least {LEAST_SIDE} each way")
    if frame[::4, ::4].max() < LEAST_LEVEL:
        raise InputError("the first good frame is black; check the lens cap, the lamp and the exposure")


def check_alignment(job_file: JobFile, separations: Separations, alignment: Alignment) -> None:
    if alignment.fit < LEAST_FIT or alignment.densities is None:
        raise InputError(
            f"{job_file.path}: the separations do not match the print in the frames "
            f"(they explain {max(alignment.fit, 0):.0%} of it); "
            "check that both are of one design, and that mm_per_pixel and the files' dpi are right within 3 %"
        )
    if tilt_deg(alignment) > MOST_TILT_DEG:
        raise InputError(f"the camera is turned {tilt_deg(alignment):.1f} degrees from the web; square it to within 3")
    openness = separations.covers[:, ::4, ::4].mean((1, 2)) / 255
    piled_up = openness.sum() > max(1.9, 0.6 * len(openness))
    lightens, mostly_open = (
        (alignment.densities[1:].mean(1) > LEAST_DENSITY) | piled_up,
        openness > 0.55 - 0.15 * piled_up,
    )
    negatives = [name for name, wrong in zip(separations.names, lightens & mostly_open, strict=True) if wrong]
    if negatives:
        raise InputError(
            f"{job_file.path}: the print is dark where the separation of {', '.join(negatives)} is white, "
            "so it is a negative; add `negative = true` to that [[screen]], or at the top for all"
        )


def check_survey(job_file: JobFile, found: Survey, frames: int) -> None:
    if len(found.sightings) < LEAST_MATCHED_SHARE * frames:
        raise InputError(
            f"{job_file.path}: only {len(found.sightings)} of {frames} frames match the design; "
            "teach from sharp frames of this design alone"
        )


def find_warnings(job: Job, found: Survey, frames: Sequence[np.ndarray]) -> tuple[str, ...]:
    """Inspects the good frames with the finished job, whose exemplar owes its shapes to the CAD alone."""
    inspector = Inspector(job)
    for frame in frames:
        inspector.feed(frame)
    screens, report = inspector.status()["screens"], inspector.finish()
    warnings = [
        f"The good frames show a fault ({defect['kind'].replace('_', '-')}) at {defect['start_mm']:.0f} mm. "
        f"{defect['remedy']}"
        for defect in report["defects"]
    ]
    warnings += [notice["message"] for notice in report["notices"]]
    for index, screen in enumerate(screens):
        if screen["state"] == "unseen" or index in job.untaught_screens:
            warnings.append(
                f"Screen {screen['screen']} ({screen['name']}) does not show in the good frames, and is not watched"
            )
    if report["inspected_mm"] < job.circumference_mm:
        warnings.append(
            f"The good frames show {report['inspected_mm']:.0f} mm, less than one revolution "
            f"of {job.circumference_mm:.0f} mm; three or more let teaching find a stick-in"
        )
    if len(found.sightings) < len(frames):
        warnings.append(
            f"{len(frames) - len(found.sightings)} of the {len(frames)} good frames "
            "were blurred or did not match, and were left out"
        )
    return tuple(warnings)
