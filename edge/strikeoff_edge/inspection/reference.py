"""The exemplar as the screens print now: redrawn when one moves or fails, so that other faults still show."""

from dataclasses import replace

import cv2
import numpy as np

from strikeoff_edge.inspection.compression import compressed_bounds
from strikeoff_edge.inspection.correction import add_correction
from strikeoff_edge.inspection.levels import ENCODE, weave_of
from strikeoff_edge.inspection.neighbours import SQUARE
from strikeoff_edge.inspection.sites import Probes, Samples
from strikeoff_edge.inspection.stencil import Stencil
from strikeoff_edge.job import Job
from strikeoff_kernels.envelope import Envelope
from strikeoff_kernels.render import SCATTER, changed_blocks, draw
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.surprise import GAMMA

# Yarn frays an edge by the same length whatever the camera, so finer pixels need more of its contrast as slack.
EDGE_SHARES = ((0.12, 0.2, 0.4), (0.32, 0.16, 0.05))
# A redrawn colour may be an overprint that teaching never saw, so it may be out by this share of its change.
DOUBT_SHARE = 0.25
NEAR_MM = 0.8
# Teaching sees overprints mostly as blurred hairlines, and finds about three quarters of the pastes' opacity.
TRUE_OPACITY_TIMES = 1.35


class Reference:
    """`version` is 0 while all is as taught, and goes up with each change."""

    def __init__(self, job: Job) -> None:
        self.job, self.weave, self.version = job, weave_of(job.grain), 0
        self.stencils = [Stencil()] * len(job.covers)
        self.changed: list[int] = []  # the screens whose stencils are not as taught
        self.log_transitions = np.log(job.classifier.transitions).astype(np.float32)
        self.covers, self._spare_cover = job.covers.copy(), job.covers[0].copy()
        self._screens_in_block = np.bitwise_or.reduce(
            [self._blocks_of(screen, 1).astype(np.uint32) << screen for screen in range(len(self.covers))]
        )
        self.taught = np.empty((*job.covers.shape[1:], 3), np.uint8)
        self._draw(self.taught, job.model.dyes)
        self.expected = self.taught.copy()
        darker, lighter = job.norms.sigmas
        self.envelope = self.for_marks = Envelope(
            self.taught,
            job.grain.table,
            darker * job.grain.sigma,
            float(np.interp(job.mm_per_pixel, *EDGE_SHARES)),
            True,
            lighter / darker,
        )
        self._opacity_set = False
        self._compressed_bounds: tuple[np.ndarray, ...] = ()
        self._tolerated: dict[int, list[np.ndarray]] = {}
        self._probes, self._samples = Probes(job, self.taught, self.weave), Samples(job, self.taught)

    @property
    def compressed(self) -> bool:
        return bool(self._compressed_bounds)

    def set_stencil(self, screen: int, stencil: Stencil) -> None:
        if not self._opacity_set:
            self.learn_opacity(min(TRUE_OPACITY_TIMES * self.job.model.opacity, 0.9))
        cover = stencil.applied(self.job.covers[screen], self._spare_cover)
        blocks = changed_blocks(self.covers[screen], cover)
        touched = self._probes.touched(screen, self.covers[screen], cover)
        self.covers[screen], self.stencils[screen] = cover, stencil
        self.changed = [each for each, now in enumerate(self.stencils) if now != Stencil()]
        self._screens_in_block |= np.uint32(1 << screen)
        self._draw(self.expected, self.job.model.dyes, blocks)
        self._probes.rebuild(touched, self.stencils, self.covers, self.expected, self.job.model)
        self._bound(blocks)

    def learn_opacity(self, opacity: float) -> None:
        """For whatever is drawn from now on. Without CAD, what layers do over one another is not the pastes' doing."""
        self._opacity_set = True
        if self.job.from_cad:
            self.job = replace(self.job, model=self.job.model.with_opacity(opacity))

    def tolerate(self, screen: int, shades: list[np.ndarray]) -> None:
        """Lets the screen's colour lie anywhere between its own and these, each given as a change of log level."""
        self._tolerated.pop(screen, None)
        if shades:
            dye = self.job.model.dyes[screen]
            self._tolerated[screen] = [
                np.minimum(dye * np.exp(shade * GAMMA / SCATTER), np.maximum(dye, 1)) for shade in shades
            ]
        self._bound(self._blocks_of(screen))

    def allow_compression(self, compressed: bool) -> None:
        """For compressed pictures, `for_marks` is wider than `envelope` near the print's edges."""
        self._compressed_bounds = compressed_bounds(self.expected) if compressed else ()
        self.for_marks = self.envelope.widened(self._compressed_bounds) if compressed else self.envelope
        self.version += 1

    def moved_near(self, x: float, y: float) -> bool:
        """Whether a screen's edge has come to or left the pixels about this exemplar point since teaching."""
        column, row = round(x) % self.job.period[0], round(y) % self.job.period[1]
        reach = max(round(NEAR_MM / self.job.mm_per_pixel), 2)
        near = np.s_[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1]
        return any(
            cv2.norm(self.covers[screen][near], self.job.covers[screen][near], cv2.NORM_INF) > 100
            for screen in self.changed
        )

    def redrawn(self, points: np.ndarray) -> np.ndarray:
        """Whether the print at each of these exemplar points is not as it was taught, or may not be."""
        if not self.version:
            return np.zeros(len(points), bool)
        now, taught = (covers_at(image.transpose(2, 0, 1), points) for image in (self.expected, self.taught))
        changed = (np.abs(now - taught) > 10.5 / 255).any(0)
        if self.changed:  # a new overprint may be drawn much like the paste that was there, and not be so
            changed |= self._cover_change(points) > 0.5
        return changed if self.job.unsure is None else changed | self._is_unsure(self.job.unsure, points)

    def stop_flagging(self, points: np.ndarray) -> None:
        """For redrawn print about these points that has proved to be drawn wrongly, until it is drawn again."""
        near = (points[:, None] + SQUARE).reshape(-1, 2)
        self.for_marks.open(near[self._cover_change(near) > 0.2])

    def _cover_change(self, points: np.ndarray) -> np.ndarray:
        """The most that any screen's cover has changed at each point since teaching."""
        return np.abs(covers_at(self.covers, points) - covers_at(self.job.covers, points)).max(0)

    def _is_unsure(self, unsure: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Without CAD, whether a screen's fault may show at these points although its cover does not say so."""
        shifts = {(0, 0)} if self._tolerated else set()
        for stencil in (self.stencils[screen] for screen in self.changed):
            x, y = (round(each) for each in stencil.offset)
            shifts |= {(0, 0), *((x, y + behind) for behind in range(0, stencil.trail + 1, 3))}
        if not shifts:
            return np.zeros(len(points), bool)
        columns, rows = ((points[:, None] - np.array(list(shifts))) % self.job.period).T
        return unsure[rows, columns].any(0)

    def probes(self) -> tuple[np.ndarray, np.ndarray]:
        return self._probes.usable()

    def samples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self._samples.usable(self.stencils, self.expected, self._compressed_bounds)

    def _draw(self, image: np.ndarray, dyes: np.ndarray, blocks: np.ndarray | None = None) -> None:
        grain = self.job.grain
        model = self.job.model._replace(dyes=dyes)
        draw(model, self.covers, ENCODE, grain.table, grain.leftover, image, blocks, self._screens_in_block)
        if self.job.correction is not None:
            add_correction(image, self.job.correction, self.covers, self.job.covers, blocks)

    def _blocks_of(self, screen: int, least: int = 3) -> np.ndarray:
        return changed_blocks(self.covers[screen], np.zeros_like(self.covers[screen]), least)

    def _bound(self, blocks: np.ndarray) -> None:
        self.envelope.redraw(self.expected, blocks, DOUBT_SHARE)
        for screen, shades in self._tolerated.items():
            own, image = blocks & self._blocks_of(screen), self.expected.copy()
            for shade in shades:
                dyes = self.job.model.dyes.copy()
                dyes[screen] = shade
                self._draw(image, dyes, own)
                self.envelope.redraw(image, own, merge=True)
        self.allow_compression(self.compressed)
