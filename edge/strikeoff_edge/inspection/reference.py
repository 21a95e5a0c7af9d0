"""The exemplar as the screens print now: redrawn when one moves or fails, so that other faults still show."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from strikeoff_edge.inspection.compression import compressed_bounds
from strikeoff_edge.inspection.correction import add_correction
from strikeoff_edge.inspection.levels import ENCODE, log_level, raised, weave_of
from strikeoff_edge.job import Job
from strikeoff_kernels.edges import build_probes, profile_index
from strikeoff_kernels.envelope import Envelope
from strikeoff_kernels.register import PROBE
from strikeoff_kernels.render import SCATTER, changed_blocks, draw, mix
from strikeoff_kernels.stencil import covers_at, moved
from strikeoff_kernels.surprise import GAMMA

# Yarn frays an edge by the same length whatever the camera, so finer pixels need more of its contrast as slack.
EDGE_SHARES = ((0.12, 0.2, 0.4), (0.32, 0.16, 0.05))
# A redrawn colour may be an overprint that teaching never saw, so it may be out by this share of its change.
DOUBT_SHARE = 0.25
NEAR_MM = 0.8
# In compressed pictures, a sample is left out if other colours bleed into it by this share of its level.
MOST_BLEEDING = 0.02
# Teaching sees overprints mostly as blurred hairlines, and finds about three quarters of the pastes' opacity.
TRUE_OPACITY_TIMES = 1.35
_NEAR = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)], np.intc)


@dataclass(frozen=True)
class Stencil:
    """Where a screen's paste lands, in exemplar pixels."""

    offset: tuple[float, float] = (0.0, 0.0)
    trail: int = 0
    trail_strength: float = 0.0
    missing: bool = False

    def applied(self, cover: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        out = moved(cover, self.offset, out)
        if self.missing:
            out[:] = 0
        elif self.trail:
            behind = np.concatenate([out.take(range(-self.trail, 0), 0, mode="wrap"), out])
            trail = cv2.blur(behind, (1, self.trail + 1), anchor=(0, self.trail))[self.trail :]
            np.maximum(out, cv2.convertScaleAbs(trail, alpha=self.trail_strength), out=out)
        return out


class Reference:
    """`version` goes up whenever the image, the probes or the samples change."""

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
        self._opacity_set = self._drawn_again = self.compressed = False
        self._bleeding = np.zeros(len(job.sites.samples))
        self._tolerated: dict[int, list[np.ndarray]] = {}
        self._probe_sites = job.sites.probes.copy()
        self._probes = np.zeros(len(self._probe_sites), PROBE)
        self._rebuild_probes(np.ones(len(self._probes), bool))
        self._sample_levels = raised(self._at(self.taught, job.sites.samples))
        self._sample_ink = self._ink_filters()

    def set_stencil(self, screen: int, stencil: Stencil) -> None:
        if not self._opacity_set:
            self.learn_opacity(min(TRUE_OPACITY_TIMES * self.job.model.opacity, 0.9))
        cover = stencil.applied(self.job.covers[screen], self._spare_cover)
        blocks = changed_blocks(self.covers[screen], cover)
        index = profile_index(self._probe_sites, cover.shape)
        own = self._probe_sites[:, 2] == screen
        touched = own | (self.covers[screen].take(index) != cover.take(index)).any(1)
        self.covers[screen], self.stencils[screen], self._drawn_again = cover, stencil, True
        self.changed = [each for each, now in enumerate(self.stencils) if now != Stencil()]
        self._screens_in_block |= np.uint32(1 << screen)
        self._probe_sites[own, :2] = self._moved_sites(self.job.sites.probes[own])
        self._draw(self.expected, self.job.model.dyes, blocks)
        self._rebuild_probes(touched)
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
        self.version += compressed != self.compressed
        self.compressed, self.for_marks = compressed, self.envelope
        if compressed:
            sites, bounds = self._moved_sites(self.job.sites.samples), compressed_bounds(self.expected)
            self.for_marks = self.envelope.widened(bounds)
            low, high, own = (raised(self._at(image, sites)) for image in (*bounds, self.expected))
            self._bleeding = np.abs((low + high) / own - 2).max(1)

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
        if not (self._drawn_again or self._tolerated):
            return np.zeros(len(points), bool)
        now, taught = (covers_at(image.transpose(2, 0, 1), points) for image in (self.expected, self.taught))
        changed = (np.abs(now - taught) > 10.5 / 255).any(0)
        if self.changed:  # a new overprint may be drawn much like the paste that was there, and not be so
            changed |= (np.abs(covers_at(self.covers, points) - covers_at(self.job.covers, points)) > 0.5).any(0)
        return changed if self.job.unsure is None else changed | self._is_unsure(self.job.unsure, points)

    def stop_flagging(self, points: np.ndarray) -> None:
        """For redrawn print about these points that has proved to be drawn wrongly, until it is drawn again."""
        near = (points[:, None] + _NEAR).reshape(-1, 2)
        moved = (np.abs(covers_at(self.covers, near) - covers_at(self.job.covers, near)) > 0.2).any(0)
        self.for_marks.open(near[moved])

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
        """The sites and probes that lie on clean edges now, sorted by row."""
        usable = np.flatnonzero(np.maximum(*self._probes["weights"].T) > 1)
        order = usable[np.argsort(self._probe_sites[usable, 1], kind="stable")]
        return np.ascontiguousarray(self._probe_sites[order, :2]), self._probes.take(order)

    def samples(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Sites, levels, ink filters and owners of the samples that show their owner's colour now, sorted by row."""
        sites, owners = self._moved_sites(self.job.sites.samples), self.job.sites.samples[:, 2]
        levels = raised(self._at(self.expected, sites))
        missing = np.array([stencil.missing for stencil in self.stencils] + [False])
        shown = missing[owners] | (np.abs(levels / self._sample_levels - 1).max(1) < 0.04)
        usable = np.flatnonzero(shown & (self._bleeding < MOST_BLEEDING) if self.compressed else shown)
        order = usable[np.argsort(sites[usable, 1], kind="stable")]
        levels *= np.exp(self.job.norms.error[owners])
        return sites[order], levels[order], self._sample_ink[order], owners[order]

    def _moved_sites(self, sites: np.ndarray) -> np.ndarray:
        offsets = np.round([stencil.offset for stencil in self.stencils] + [(0, 0)]).astype(np.intc)
        return (sites[:, :2] + offsets[sites[:, 2]]) % np.array(self.job.period, np.intc)

    @staticmethod
    def _at(image: np.ndarray, sites: np.ndarray) -> np.ndarray:
        return image.reshape(-1, 3).take(sites[:, 1] * image.shape[1] + sites[:, 0], 0)

    def _ink_filters(self) -> np.ndarray:
        x, y, owners = self.job.sites.samples.T
        covers = self.job.covers[:, y, x] / np.float32(255)
        others = covers * (np.arange(len(covers))[:, None] != owners)
        change = log_level(mix(self.job.model, covers)) - log_level(mix(self.job.model, others))
        weighted = change - 0.8 * change.mean(1, keepdims=True)  # weave is colourless, so chroma says more
        return weighted / ((weighted * change).sum(1, keepdims=True) + 1e-4)

    def _draw(self, image: np.ndarray, dyes: np.ndarray, blocks: np.ndarray | None = None) -> None:
        grain = self.job.grain
        model = self.job.model._replace(dyes=dyes)
        draw(model, self.covers, ENCODE, grain.table, grain.leftover, image, blocks, self._screens_in_block)
        if self.job.correction is not None:
            add_correction(image, self.job.correction, self.covers, self.job.covers, blocks)

    def _rebuild_probes(self, chosen: np.ndarray) -> None:
        self._probes[chosen] = build_probes(
            self._probe_sites[chosen], self.covers, self.expected, self.job.model, self.weave
        )
        self.version += 1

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
