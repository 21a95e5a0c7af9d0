"""Puts the screens' measurements in the form that the diagnosis takes."""

from typing import Any

from strikeoff_edge.inspection.screens import ScreenWatch
from strikeoff_edge.job import Job

# How far a place on the screen may be out after a revolution, where stripes hide the travel or the wander.
RECKONING_ERROR, UNSEEN_WANDER_UM = 0.06, 4000
# The tolerances already allow for this much error of measurement.
USUAL_DOUBT_UM = 90


def job_facts(job: Job) -> dict[str, Any]:
    """What the diagnosis needs to know of a job."""
    return {
        "names": list(job.screen_names),
        "priors": job.classifier.priors.tolist(),
        "from_cad": job.from_cad,
        "circumference_um": round(1000 * job.circumference_mm),
        "slack_um": 0 if job.shows_travel else round(1000 * RECKONING_ERROR * job.circumference_mm),
        "wander_um": 0 if job.shows_wander else UNSEEN_WANDER_UM,
        "repeat_um": round(1000 * job.period[1] * job.pixel_mm[1]),
    }


def screen_readings(watch: ScreenWatch, delta_e: float) -> list[dict[str, Any]]:
    """A key is absent when the frame says nothing of it. Colours well within `delta_e` are not worked out."""
    readings = []
    for screen, stencil, measured in zip(watch.screens, watch.reference.stencils, watch.offsets.measured, strict=True):
        reading: dict[str, Any] = {}
        ink = screen.ink
        if measured:
            reading["offset_um"], sigma_um, diagonal_sigma_um = watch.offsets.reading_um(screen.index)
            reading["doubt_um"] = max(int(3 * sigma_um) - USUAL_DOUBT_UM, 0)
            reading["diagonal_doubt_um"] = int(2.5 * diagonal_sigma_um)
        if ink.measured:
            reading["inked"] = True
            if ink.texture:
                reading["state"] = ink.texture
            elif ink.rough_difference > 0.6 * delta_e:
                reading["delta_e"], reading["shade"] = ink.difference()
                reading["delta_e_76"] = ink.rough_difference
        if (stencil.missing or stencil.trail) and screen.seen:
            reading["state"] = "missing" if stencil.missing else "smear"
        readings.append(reading)
    return readings
