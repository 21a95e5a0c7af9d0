"""Learns the pastes' opacity from misfits. Good print overprints only in hairlines, which teaching measures poorly."""

import numpy as np

from strikeoff_edge.inspection.neighbours import CROSS
from strikeoff_edge.inspection.reference import Reference
from strikeoff_kernels.render import mix
from strikeoff_kernels.stencil import covers_at
from strikeoff_kernels.surprise import surprise

OPACITIES = [step / 20 for step in range(19)]
LEAST_POINTS, MOST_POINTS = 8, 200
# Each misfit leaves this share of what the earlier ones said.
REMEMBERED_SHARE = 0.8
_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.intc)


class OpacityGauge:
    def __init__(self, reference: Reference) -> None:
        self._reference, self._costs = reference, np.zeros(len(OPACITIES))

    def learn(self, screen: int, offset: tuple[float, float], points: np.ndarray, colours: np.ndarray) -> None:
        """From the frame's `colours` at exemplar `points`, where this screen has just been found at `offset`."""
        printed = self._covers(screen, offset, points) > 0.5
        overprinted = np.flatnonzero(printed[screen] & (printed.sum(0) >= 2))
        if len(overprinted) < LEAST_POINTS:
            return
        overprinted, model = overprinted[:: 1 + len(overprinted) // MOST_POINTS], self._reference.job.model
        covers = self._covers(screen, offset, (CROSS[:, None] + points[overprinted]).reshape(-1, 2))
        light = np.stack([mix(model.with_opacity(opacity), covers).T for opacity in OPACITIES], 1)
        # An overprint is a sliver, which the lens would make seem more opaque than it is.
        across, along = model.blur
        blur = np.array([1 - 2 * (across + along), across, across, along, along], np.float32)
        light = blur @ light.reshape(3, len(OPACITIES), len(CROSS), -1)
        self._costs = REMEMBERED_SHARE * self._costs + surprise(light, colours[overprinted], 0.1, 0.06).sum(1)
        self._reference.learn_opacity(OPACITIES[int(self._costs.argmin())])

    def _covers(self, screen: int, offset: tuple[float, float], points: np.ndarray) -> np.ndarray:
        """Every screen's, with this one moved."""
        reference, whole = self._reference, np.floor(offset).astype(np.intc)
        right, down = np.subtract(offset, whole).tolist()
        shares = np.outer((1 - down, down), (1 - right, right)).ravel()
        corners = (points - whole - _CORNERS[:, None]).reshape(-1, 2)
        covers = covers_at(reference.covers, points)
        covers[screen] = shares @ covers_at(reference.job.covers[screen : screen + 1], corners).reshape(len(shares), -1)
        return covers
