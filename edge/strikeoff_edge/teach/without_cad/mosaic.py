"""One seamless picture of the repeat: each frame is bent to the others, and what only one shows is voted out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.mount import stiffness
from strikeoff_edge.teach.without_cad.light import between_nodes, log_levels, node_ramps, shrunk_size
from strikeoff_edge.teach.without_cad.repeat import Repeat

# The size of a cell, and the rounds of bending at that size.
LEVELS_MM = ((1.6, 4), (0.8, 4))
VOTING_ROUNDS = 2
# Frames beyond those that show the repeat this many times, or beyond this many if that is more, add only time.
ENOUGH_VOTES = 24
SIDE_MARGIN_MM, BEND_MARGIN_MM, FEATHER_MM = 16, 3, 4
FIELD_MM = (3.0, 0.5, 0.15)
# In log levels: how far a sound pixel strays, and where one begins to lose its vote.
NOISE, OUTVOTED_FROM = 0.06, 0.14
WORST_MISFIT = 3.0
_MEAN = np.full((1, 3), 1 / 3, np.float32)


@dataclass(frozen=True)
class Mosaic:
    levels: np.ndarray  # float32 (rows, columns, 3): log levels, which mean nothing where there are no votes
    votes: np.ndarray  # about how many frames stand behind each pixel
    turn: np.ndarray  # takes a frame pixel, from the frame's centre, to a mosaic pixel
    centre: float  # the column under the middle of the view


@dataclass
class _Piece:
    frame: np.ndarray
    centre: np.ndarray
    field: np.ndarray  # at each node of its patch, how far from its rigid place the frame is read
    lamp: np.ndarray
    shrunk: np.ndarray | None = None  # its levels in the present cells, unless those are too many to keep


class _Table:
    """The frames laid out on a grid of cells that wraps round along the web."""

    def __init__(self, pieces: list[_Piece], turn: np.ndarray, size: np.ndarray, flat: np.ndarray, pixel_mm: float):
        self.pieces, self._back, self._size, self._flat, self._pixel_mm = (
            pieces,
            np.linalg.inv(turn),
            size,
            flat,
            pixel_mm,
        )
        self._frame_size = np.array(pieces[0].frame.shape[1::-1])
        self._reach = np.abs(turn) @ self._frame_size / 2 + BEND_MARGIN_MM / pixel_mm
        self._prior = np.kron(np.eye(2), stiffness(flat.shape, *np.divide(FIELD_MM, pixel_mm)))

    def use_cells(self, cell_mm: float) -> None:
        shrink = max(cell_mm / self._pixel_mm, 1)
        self._cells = np.array(shrunk_size(self._size[::-1].tolist(), shrink))
        self._cell = self._size / self._cells
        self._small = shrunk_size(self.pieces[0].frame.shape, shrink)
        self._gain = between_nodes(np.log(self._flat), self._small)
        self._patch = np.ceil(2 * self._reach / self._cell).astype(int)
        self._rigid = np.stack(np.meshgrid(*map(np.arange, self._patch)), -1) * self._cell @ self._back.T
        self._rigid = self._rigid.astype(np.float32)
        columns, rows = (np.minimum(np.arange(side), np.arange(side)[::-1]) for side in self._small)
        inset = np.minimum.outer(rows, columns) * shrink * self._pixel_mm
        self._feather = np.minimum(inset / FEATHER_MM, 1).astype(np.float32)
        self.levels: np.ndarray | None = None
        for piece in self.pieces:
            piece.shrunk = self._levels_of(piece) if shrink > 1.5 else None

    def _levels_of(self, piece: _Piece) -> np.ndarray:
        return log_levels(piece.frame, self._small) + self._gain

    def _laid(self) -> Iterator[tuple[_Piece, tuple[np.ndarray, slice], np.ndarray, np.ndarray]]:
        """Each piece, the cells that it covers, and its log levels and weights there."""
        for piece in self.pieces:
            left, top = corner = np.round((piece.centre - self._reach) / self._cell).astype(int)
            start = self._back @ ((corner + 0.5) * self._cell - piece.centre) + self._frame_size / 2
            scale = self._small / self._frame_size
            at = cv2.transform(
                self._rigid + between_nodes(piece.field, tuple(self._patch)),
                np.column_stack([np.diag(scale), start * scale - 0.5]),
            )
            image = self._levels_of(piece) if piece.shrunk is None else piece.shrunk
            image = cv2.remap(image, at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            weights = cv2.remap(self._feather, at, None, cv2.INTER_LINEAR)
            cells = (top + np.arange(self._patch[1])) % self._cells[1], slice(left, left + self._patch[0])
            yield piece, cells, cv2.add(image, (*piece.lamp.tolist(), 0)), weights

    def stack(self, voting: bool) -> np.ndarray:
        """Takes the mean of the pieces as the new levels, and returns its weight."""
        columns, rows = self._cells
        total, weight = np.zeros((rows, columns, 3), np.float32), np.full((rows, columns), 1e-9, np.float32)
        for _, (lines, span), image, weights in self._laid():
            if voting and self.levels is not None:
                weights = weights * _trust(cv2.blur(image - self.levels[lines, span], (3, 3))) ** 2
            image *= weights[..., None]
            for start in range(0, len(lines), rows):  # a frame may show the repeat several times
                part = slice(start, start + rows)
                total[lines[part], span] += image[part]
                weight[lines[part], span] += weights[part]
        self.levels = total / weight[..., None]
        return weight

    def bend(self) -> np.ndarray:
        """One Gauss-Newton step of each piece toward the mean, and of its lamp. Returns how ill each one fitted."""
        self.stack(voting=False)
        assert self.levels is not None
        down, across = (
            node_ramps(nodes, side) for nodes, side in zip(self._flat.shape, self._patch[::-1], strict=False)
        )
        pairs_down, pairs_across = (
            (ramps[:, :, None] * ramps[:, None]).reshape(len(ramps), -1) for ramps in (down, across)
        )
        nodes, misfits = (down.shape[1], across.shape[1]), []

        def normal(products: np.ndarray) -> np.ndarray:
            sums = (pairs_down.T @ products @ pairs_across).reshape(nodes[0], nodes[0], nodes[1], nodes[1])
            return sums.transpose(0, 2, 1, 3).reshape(nodes[0] * nodes[1], -1)

        for piece, cells, image, weights in self._laid():
            error, weights = image - self.levels[cells], np.where(weights > 0.9, weights, 0)
            misfits.append(float((weights * _dot(error, error)).sum() / weights.sum()))
            weights *= _trust(error) / NOISE**2
            piece.lamp -= weights.ravel() @ error.reshape(-1, 3) / weights.sum()
            x, y = (
                cv2.Sobel(image - error / 2, cv2.CV_32F, 1 - axis, axis, scale=1 / (8 * self._cell[axis]))
                for axis in range(2)
            )
            xx, xy, yy = (normal(weights * _dot(a, b)) for a, b in ((x, x), (x, y), (y, y)))
            pull = np.concatenate([(down.T @ (weights * _dot(slope, error)) @ across).ravel() for slope in (x, y)])
            field = np.moveaxis(piece.field, 2, 0).ravel()
            step = np.linalg.solve(np.block([[xx, xy], [xy, yy]]) + self._prior, pull + self._prior @ field)
            piece.field = piece.field - np.moveaxis(step.reshape(2, *nodes), 0, 2)
        return np.array(misfits)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.transform(first * second, _MEAN)


def _trust(error: np.ndarray) -> np.ndarray:
    return 1 / (1 + _dot(error, error) / OUTVOTED_FROM**2)


def build_mosaic(frames: Sequence[np.ndarray], repeat: Repeat, flat: np.ndarray, pixel_mm: float) -> Mosaic:
    """The web runs straight down the mosaic, which has a whole number of rows in the repeat."""
    rows, (x, y) = round(repeat.length), repeat.step
    turn = np.array([[y, -x], [x, y]]) * rows / repeat.length**2
    numbers = list(repeat.places)[: round(ENOUGH_VOTES * max(rows / len(frames[0]), 1))]
    centres = np.array([repeat.places[number] for number in numbers]) @ turn.T
    margin = np.abs(turn[0]) @ frames[0].shape[1::-1] / 2 + SIDE_MARGIN_MM / pixel_mm
    centres[:, 0] += margin - centres[:, 0].min()
    pieces = [
        _Piece(frames[number], centre, np.zeros((*flat.shape[:2], 2)), np.zeros(3))
        for number, centre in zip(numbers, centres, strict=True)
    ]
    table = _Table(pieces, turn, np.array([round(centres[:, 0].max() + margin), rows]), flat, pixel_mm)
    for cell_mm, rounds in LEVELS_MM:
        table.use_cells(cell_mm)
        misfits = [table.bend() for _ in range(rounds)][-1]
        # A blurred or misplaced frame.
        sound = misfits <= WORST_MISFIT * np.median(misfits) + 1e-4
        table.pieces = [piece for piece, kept in zip(table.pieces, sound, strict=True) if kept]
    table.use_cells(pixel_mm)
    votes = table.stack(voting=False)
    for _ in range(VOTING_ROUNDS):
        table.stack(voting=True)
    assert table.levels is not None
    return Mosaic(table.levels, votes, turn, float(centres[:, 0].mean()))
