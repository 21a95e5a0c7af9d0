"""The frame's change of level against the exemplar, row by row, for the search for bands."""

import numpy as np

from strikeoff_edge.inspection.levels import raised
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.envelope import HEADROOM
from strikeoff_kernels.scan import Scan

STEP_MM = 0.75


class Residual:
    def __init__(self, reference: Reference) -> None:
        job = reference.job
        self.rows_in_step = max(round(STEP_MM / job.mm_per_pixel), 1)
        self.step_mm = self.rows_in_step * job.mm_per_pixel
        self._height = np.float32(sum(job.norms.sigmas) * reference.weave)  # of the envelope, as a share of the level
        self._middle = np.float32(job.norms.sigmas[0] / sum(job.norms.sigmas))
        level = HEADROOM * float(raised(reference.taught[::8, ::8]).mean())
        self._per_span = np.float32(1 / (3 * job.mount.shape[1] * self.rows_in_step * level * self._height))
        self._adder = np.tile(np.eye(2, dtype=np.float32), (self.rows_in_step, 1))

    def of(self, scan: Scan) -> tuple[np.ndarray, np.ndarray]:
        """For each step from the scan's first row: the relative change of level, and its share of the width."""
        steps = len(scan.profile) // self.rows_in_step
        position, span = (
            scan.profile[: steps * self.rows_in_step].reshape(steps, -1).astype(np.float32) @ self._adder
        ).T
        return (position - self._middle * span) * self._height / (span + 1), np.minimum(span * self._per_span, 1)
