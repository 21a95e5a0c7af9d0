"""Finds a frame on a coarse copy of the exemplar, from a few hundred of its pixels."""

import numpy as np

from strikeoff_kernels import _match
from strikeoff_kernels._view import View

MOST_COST = 40  # for one channel of one point, as in _match.pyx
MOST_POINTS = 65535 // (3 * MOST_COST)
LANES = 64  # as in _match.pyx
WIDEST_PATCH = 2**31 // (3 * 255**2)


class Lattice:
    """Fixed pixels (x, y) of frames of one shape."""

    def __init__(self, points: np.ndarray, shape: tuple[int, int]) -> None:
        self.points, self._shape = np.ascontiguousarray(points, np.intc), shape
        if len(points) > MOST_POINTS or (points < 0).any() or (points > (shape[1] - 2, shape[0] - 2)).any():
            raise ValueError(f"a lattice is at most {MOST_POINTS} points inside the frame")

    def read(self, view: View) -> np.ndarray:
        """The corrected level plus pedestal of the 2 x 2 pixels at each point."""
        if (view.rows, view.columns) != self._shape:
            raise ValueError("the frame has changed size")
        colours = np.empty((len(self.points), 3), np.float32)
        _match.read_lattice(view, self.points, colours)
        return colours


class CoarseMap:
    """A small seamless RGB image, laid out so that shifts along the web are neighbours in memory."""

    def __init__(self, image: np.ndarray) -> None:
        self.image, (self.rows, self.columns) = image, image.shape[:2]
        self._planes = np.ascontiguousarray(image.transpose(1, 2, 0)[..., np.arange(2 * self.rows + LANES) % self.rows])

    def slide(
        self, cells: np.ndarray, colours: np.ndarray, corner: tuple[int, int], size: tuple[int, int]
    ) -> np.ndarray:
        """Summed, capped differences between `colours` and the map at int32 `cells` (x, y) plus each shift.

        The result is indexed [x, y], for `size` shifts from `corner`, and at most one repeat along.
        """
        if colours.shape != (len(cells), 3) or cells.shape[1] != 2 or len(cells) > MOST_POINTS:
            raise ValueError("expected one colour for each cell")
        along = min(size[1], self.rows)
        costs = np.zeros((size[0], -(-along // LANES) * LANES), np.uint16)
        _match.slide(self._planes, self.rows, cells, colours, corner[0], corner[1], costs)
        return costs[:, :along]


def cheapest(costs: np.ndarray, across: np.ndarray, along: np.ndarray) -> tuple[int, int]:
    """The index of the least cost, after each column and row is charged its float32 share of the least of all."""
    if costs.shape != (len(across), len(along)):
        raise ValueError("expected a charge for each column and row")
    return _match.cheapest(costs, across, along)


def best_slide(seen: np.ndarray, wanted: np.ndarray) -> tuple[int, int]:
    """The corner (x, y) in the larger `wanted` at which the uint8 RGB patch `seen` differs least, in squares."""
    down, across = wanted.shape[0] - seen.shape[0] + 1, wanted.shape[1] - seen.shape[1] + 1
    if min(down, across) < 1 or not seen.shape[2] == wanted.shape[2] == 3 or seen.shape[1] > WIDEST_PATCH:
        raise ValueError(f"a patch is at most {WIDEST_PATCH} pixels wide, and fits in the picture that it slides over")
    totals = np.zeros((down, across), np.int64)
    _match.slide_patch(np.ascontiguousarray(seen), np.ascontiguousarray(wanted), totals)
    y, x = divmod(int(totals.argmin()), across)
    return x, y
