"""Allows for pictures that are noisier than those taught: another cloth, more gain, or a lossy recording."""

from collections.abc import Callable

import numpy as np

from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.scan import Scan
from strikeoff_kernels.view import View

# A frame is noisy with this many times the blobs of a good frame, and so many more for each million pixels.
USUAL_TIMES, MORE_PER_MILLION, LEAST_MORE = 3, 40, 40
# In the envelope's levels.
SLACK_STEP, MOST_SLACK = 3, 30
SAMPLED_BLOBS = 64
_AROUND_MM = np.array([(0, 0), (1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5)])


class NoiseGuard:
    """`slack` is what the envelope is widened by: enough to leave about as many specks as good cloth has."""

    def __init__(self, reference: Reference) -> None:
        job, self._reference, self.slack = reference.job, reference, 0
        more = max(MORE_PER_MILLION * job.mount.shape[0] * job.mount.shape[1] / 1e6, LEAST_MORE)
        self._most_blobs = USUAL_TIMES * job.norms.blobs + more

    def scan(self, view: View, scan_with: Callable[[int], Scan], troubled: Callable[[], list[int]]) -> Scan:
        """Scans with more slack until few blobs are left that are not at one of the `troubled` screens."""
        scan = scan_with(self.slack)
        if not self.slack and len(scan.blobs) <= self._most_blobs:
            return scan
        specks = self._specks(view, scan, troubled())
        if specks < self._most_blobs / 3:
            self.slack = self.slack * 3 // 4
        while specks > self._most_blobs and self.slack < MOST_SLACK:
            self.slack += SLACK_STEP
            scan = scan_with(self.slack)
            specks = self._specks(view, scan, troubled())
        return scan

    def _specks(self, view: View, scan: Scan, troubled: list[int]) -> float:
        """About how many blobs lie apart from these screens."""
        reference, corners = self._reference, scan.blobs[:: 1 + len(scan.blobs) // SAMPLED_BLOBS, :2].tolist()
        if not (troubled and corners):
            return len(scan.blobs)
        points = np.array([view.to_exemplar(x, y) for x, y in corners])[:, None]
        x, y = np.moveaxis(
            (points + _AROUND_MM / reference.job.mm_per_pixel).astype(np.intp) % reference.job.period, 2, 0
        )
        apart = np.ones(len(corners), bool)
        for screen in troubled:
            apart &= np.maximum(reference.covers[screen][y, x], reference.job.covers[screen][y, x]).max(1) < 20
        return float(apart.mean()) * len(scan.blobs)
