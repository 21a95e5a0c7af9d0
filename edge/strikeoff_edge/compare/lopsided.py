"""Misfit of a colour whose own edges are hidden, as a fill's are under its outline.

No edge seems to move, but the fill peeps out beside the edges that face one way, and bare cloth beside those that
face the other. More or less paste, and a change of focus, act alike on every side.
"""

import numpy as np

from strikeoff_edge.compare.edges import RAGGED_PX, Edges

_FEWEST_POINTS = 60
_BESIDE_THE_EDGE = [0, 1, -2, -1]


def lopsided_levels(edges: Edges) -> float:
    """The largest change of colour beside a boundary that depends on the way it faces, less three standard errors."""
    boundary, worst = edges.sides @ (256, 1), 0.0
    for pair in np.flatnonzero(np.bincount(boundary) >= _FEWEST_POINTS):
        member = boundary == pair
        count = np.count_nonzero(member)
        terms = np.column_stack([np.ones(count), edges.normals[member]])
        change = edges.change[member][:, _BESIDE_THE_EDGE].reshape(count, -1)
        # The ridge keeps a boundary that faces only one way from seeming lopsided.
        covariance = np.linalg.inv(terms.T @ terms + np.diag([0, 0.05, 0.05]) * count)
        fitted = covariance @ terms.T @ change
        patches = len(set((edges.points[member] // RAGGED_PX @ (1, 1 << 16)).tolist()))
        error = (change - terms @ fitted).std(0) * np.sqrt(np.trace(covariance[1:, 1:]) / 2 * count / patches)
        worst = max(worst, float((np.linalg.norm(fitted[1:], axis=0) - 3 * error).max()))
    return worst
