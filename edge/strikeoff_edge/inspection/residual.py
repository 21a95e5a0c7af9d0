"""The frame's change of level against the exemplar, row by row, for the search for bands."""

import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.envelope import HEADROOM
from strikeoff_kernels.scan import Scan, step_profile

STEP_MM = 0.75


class Residual:
    def __init__(self, reference: Reference) -> None:
        job = reference.job
        self.rows_in_step = max(round(STEP_MM / job.mm_per_pixel), 1)
        self.step_mm = self.rows_in_step * job.mm_per_pixel
        height = sum(job.norms.sigmas) * reference.weave  # of the envelope, as a share of the level
        level = HEADROOM * float(raised(reference.taught[::8, ::8]).mean())
        per_span = 1 / (3 * job.mount.shape[1] * self.rows_in_step * level * height)
        self._scales = (job.norms.sigmas[0] / sum(job.norms.sigmas), height, per_span)

    def of(self, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
        """For each step from the scan's first row: the relative change of level, and its share of the width."""
        steps = step_profile(scan, self.rows_in_step, *self._scales)
        return steps[0], steps[1]
