"""Bends a view's field until the print's edges lie on the exemplar's, and measures each screen's register."""

from typing import NamedTuple

import numpy as np

from strikeoff_kernels import _field, _probes
from strikeoff_kernels._view import View

PROBE_LENGTH, PROBE_CENTRE, SEARCH_REACH = 8, 4, 4  # as in probe.pxd and _probes.pyx
SCREEN_TERMS = 4  # across, along, diagonal, spread
MOST_VISITS = 8192
# A fine fit that finds every screen this near its place needs no second solution.
SETTLED_PIXELS = 0.25
# The field follows the middle one of the screens with this many probes in view, and not their mean.
LEAST_PROBES = 10

_PROFILE = (np.float32, (PROBE_LENGTH, 3))
PROBE = np.dtype(
    [
        ("profile", *_PROFILE),  # the exemplar's level plus pedestal
        ("shift_filter", *_PROFILE),  # turns a profile's error into the edge's displacement
        ("gap_filter", *_PROFILE),  # and into that of the second screen from the first
        ("along_web", np.float32),  # 1 if the profile runs along the web, 0 if across
        ("normal", np.float32, 2),
        ("weights", np.float32, 2),  # one over the variance of each filter's answer
        ("share", np.float32),  # the first screen's part in the edge
        ("grow", np.float32, 2),
        ("screens", np.float32, 2),  # the second is -1 where there is none
        ("sound_energy", np.float32),  # the summed squared error that sound cloth gives
    ]
)


class Search(NamedTuple):
    tried: int  # probes in view
    met: int  # those that found their edge within a step of the fitted field
    sharpness: float  # how steep those edges are beside the exemplar's


class Register(NamedTuple):
    """One frame's measurement in pixels. The next frame overwrites the arrays."""

    errors: np.ndarray  # (screens, SCREEN_TERMS)
    information: np.ndarray  # one over each error's variance, were the other screens known
    tally: np.ndarray  # (screens, 2): probes read, and probes whose profile is not the exemplar's


class Registrar:
    """`stiffness` is the precision matrix of the field about its prior; `screen_prior` that of each screen term."""

    def __init__(self, stiffness: np.ndarray, nodes: tuple[int, int], screens: int, screen_prior: np.ndarray) -> None:
        terms, band = 2 * nodes[0] * nodes[1], 4 * nodes[1] + 1
        if stiffness.shape != (terms, terms) or np.triu(stiffness, band).any() or len(screen_prior) != SCREEN_TERMS:
            raise ValueError("the stiffness may join nodes at most two rows apart")
        spare = -terms % 4  # the solver takes four unknowns at a time
        padded, terms = np.pad(stiffness, ((0, spare), (0, spare + band))), terms + spare
        padded[range(terms - spare, terms), range(terms - spare, terms)] = 1
        self._stiffness = np.array([padded[k, k : k + band] for k in range(terms)])
        self._shape, self._screens, self._screen_prior = (*nodes, 2), screens, np.asarray(screen_prior, float)
        size = terms + SCREEN_TERMS * screens
        self._matrix, self._unknowns = np.zeros(_field.matrix_size(terms, band, screens)), np.zeros(size)
        self._information = np.zeros(SCREEN_TERMS * screens)
        self._equations = np.zeros((MOST_VISITS, _probes.EQUATION_FLOATS), np.float32)
        self.visits, self.visit_count = np.zeros((MOST_VISITS, 3), np.intc), 0
        errors = self._unknowns[terms:].reshape(screens, -1)
        self._register = Register(errors, self._information.reshape(screens, -1), np.zeros((screens, 2), np.float32))

    def use(self, sites: np.ndarray, probes: np.ndarray, expected: np.ndarray) -> None:
        """Sets the probes, at int32 exemplar `sites` (x, y) sorted by y."""
        if probes.dtype != PROBE or sites.shape != (len(probes), 2) or (probes["screens"] >= self._screens).any():
            raise ValueError("expected a probe for each site")
        if (probes["screens"][:, 0] < 0).any():
            raise ValueError("every probe has a first screen")
        self._sites, self._expected = sites, expected
        self._probes = probes.view(np.float32).reshape(len(probes), _probes.PROBE_FLOATS)

    def search(self, view: View, prior: np.ndarray, step: int, most: int, slacks: np.ndarray) -> Search:
        """A first fit, from about `most` probes that look SEARCH_REACH steps each way; one solution for each slack."""
        count = self._visit(view, prior)
        every = max(count // most, 1)
        tried, found, sharpness = _probes.search(
            view, prior, self._probes, self.visits, count, every, self._expected, step, self._equations
        )
        self._solve(view, prior, 0, found, slacks)
        return Search(tried, _field.count_met(view, prior, self._equations, found, step), sharpness)

    def measure(self, view: View, prior: np.ndarray, slacks: np.ndarray) -> Register:
        """The fine fit, from every probe in view. The field must already be right to about a pixel."""
        count = self._visit(view, prior)
        self._register.tally.fill(0)
        made = _probes.measure(view, prior, self._probes, self.visits, count, self._equations, self._register.tally)
        self._solve(view, prior, self._screens, made, slacks)
        _field.follow_most(view, self._register.errors, self._register.tally, LEAST_PROBES, self._matrix)
        return self._register

    def _visit(self, view: View, prior: np.ndarray) -> int:
        if not prior.shape == view.field.shape == self._shape or self._expected.shape != (
            view.period_y,
            view.period_x,
            3,
        ):
            raise ValueError("the view belongs to another exemplar")
        self.visit_count = view.visit(self._sites, PROBE_CENTRE, self.visits)
        return self.visit_count

    def _solve(self, view: View, prior: np.ndarray, screens: int, count: int, slacks: np.ndarray) -> None:
        priors = (prior, self._stiffness, self._screen_prior, screens)
        _field.solve(
            view,
            *priors,
            self._equations,
            count,
            slacks,
            SETTLED_PIXELS,
            self._matrix,
            self._unknowns,
            self._information,
        )
