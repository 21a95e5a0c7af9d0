"""Allows for pictures that are noisier than those taught: another cloth, more gain, or a lossy recording."""

from collections.abc import Callable

import numpy as np

from strikeoff_edge.inspection.compression import colour_sharpness
from strikeoff_edge.inspection.examine import across_edges
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.scan import Scan
from strikeoff_kernels.view import View

# A frame is noisy with this many times the blobs of a good frame, and so many more for each million pixels.
USUAL_TIMES, MORE_PER_MILLION, LEAST_MORE = 3, 40, 40
# In the envelope's levels.
SLACK_STEP, MOST_SLACK = 3, 30
# Noise only just leaves the envelope. A blob whose pixels lie further out than this on average is something else.
MOST_EXCESS = 7
SAMPLED_BLOBS, PARTS = 96, 5
# Pictures count as compressed once their colour is less sharp than one share of what was taught, until the other.
COMPRESSED_BELOW_SHARE, CLEAN_FROM_SHARE = 0.88, 0.94
CHECK_EVERY_FRAMES, CHECK_NOISY_EVERY_FRAMES = 128, 8
_AROUND_MM = np.array([(0, 0), (1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5)])


def sharpness_of_colour(view: View, reference: Reference) -> float:
    pairs = across_edges(view, reference.job.sites.probes, 150, np.array([-1, 1], np.intc))
    return colour_sharpness(view, reference.expected, pairs)


class NoiseGuard:
    """`slack` is what the envelope is widened by: enough to leave about as many specks as good cloth has."""

    def __init__(self, reference: Reference) -> None:
        job, self._reference, self.slack = reference.job, reference, 0
        more = max(MORE_PER_MILLION * job.mount.shape[0] * job.mount.shape[1] / 1e6, LEAST_MORE)
        self._most_blobs = USUAL_TIMES * job.norms.blobs + more
        self._unchecked_frames = CHECK_EVERY_FRAMES

    @property
    def noisy(self) -> bool:
        return self.slack > 0 or self._reference.compressed

    def follow_compression(self, view: View) -> bool:
        """Looks now and then at whether the pictures are compressed. Returns whether the reference had to change."""
        reference = self._reference
        self._unchecked_frames += 1
        if self._unchecked_frames < (CHECK_NOISY_EVERY_FRAMES if self.noisy else CHECK_EVERY_FRAMES):
            return False
        share = CLEAN_FROM_SHARE if reference.compressed else COMPRESSED_BELOW_SHARE
        compressed = sharpness_of_colour(view, reference) < share * reference.job.norms.colour_sharpness
        if compressed == reference.compressed:
            self._unchecked_frames = 0
            return False
        # The next frame is checked too: one in which a screen moves can look compressed.
        reference.allow_compression(compressed)
        return True

    def scan(self, view: View, scan_with: Callable[[int], Scan], troubled: Callable[[], list[int]]) -> Scan:
        """Scans with more slack until few blobs are left that are not at one of the `troubled` screens."""
        scan = scan_with(self.slack)
        if not self.slack and len(scan.blobs) <= self._most_blobs:
            return scan
        specks = self._specks(view, scan, troubled())
        if specks < self._most_blobs / 6:
            self.slack = self.slack * 3 // 4
        while specks > self._most_blobs and self.slack < MOST_SLACK:
            self.slack += SLACK_STEP
            scan = scan_with(self.slack)
            specks = self._specks(view, scan, troubled())
        return scan

    def _specks(self, view: View, scan: Scan, troubled: list[int]) -> float:
        """About how many faint blobs lie apart from these screens, and not just in a line across or along the web."""
        reference, blobs = self._reference, scan.blobs[:: 1 + len(scan.blobs) // SAMPLED_BLOBS]
        corners = blobs[blobs[:, 4] <= MOST_EXCESS * (blobs[:, 6] - blobs[:, 5]), :2]
        rows = int(blobs[:, 1].max(initial=0)) + 1 if scan.overflow else view.rows  # the list ends where it is full
        each = len(scan.blobs) / max(len(blobs), 1) * view.rows / rows
        if troubled and len(corners):
            points = np.array([view.to_exemplar(x, y) for x, y in corners.tolist()])[:, None]
            x, y = ((points + _AROUND_MM / reference.job.mm_per_pixel).astype(np.intp) % reference.job.period).T
            near = [covers[screen][y, x] for screen in troubled for covers in (reference.covers, reference.job.covers)]
            corners = corners[np.max(near, (0, 1)) < 20]
        parts = (corners * PARTS // (view.columns, rows)).T
        return each * PARTS * min(float(np.median(np.bincount(part, minlength=PARTS))) for part in parts)
