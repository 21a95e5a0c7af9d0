"""How the camera sits over the web."""

from dataclasses import dataclass

import cv2
import numpy as np

from strikeoff_edge.errors import InputError

NODE_SPACING_MM = 48


@dataclass(frozen=True)
class Orientation:
    """What turns a frame upright, so that distance along the web runs down it."""

    transposed: bool = False
    flipped: bool = False

    def upright(self, frame: np.ndarray) -> np.ndarray:
        frame = cv2.transpose(frame) if self.transposed else frame
        return frame[::-1] if self.flipped else frame


@dataclass(frozen=True)
class Mount:
    """Grids are float32, spread evenly over the upright frame. Lengths are exemplar pixels."""

    frame_shape: tuple[int, int]  # as the camera gives it
    orientation: Orientation
    field: np.ndarray  # (down, across, 2): tilt and lens, about a mean of zero
    flat: np.ndarray  # (down, across, 3): the gain that evens out the light
    left: float  # where the frame's left edge usually lies on the exemplar
    printed: tuple[float, float] | None  # the exemplar columns that are printed, when a selvedge is in view
    advance: float  # the usual travel between frames

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of the upright frame."""
        rows, columns = self.frame_shape
        return (columns, rows) if self.orientation.transposed else (rows, columns)

    @property
    def tilt_deg(self) -> float:
        return float(np.degrees(np.arctan((self.field[:, -1, 1] - self.field[:, 0, 1]).mean() / (self.shape[1] - 1))))

    def upright(self, frame: np.ndarray) -> np.ndarray:
        check_frame(frame, self.frame_shape, "the job was taught on")
        return self.orientation.upright(frame)


def check_frame(frame: np.ndarray, shape: tuple[int, ...], source: str) -> None:
    if not isinstance(frame, np.ndarray) or frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
        raise InputError("a frame must be a uint8 array of rows x columns x RGB")
    if frame.shape[:2] != shape[:2]:
        raise InputError(
            f"the frame is {frame.shape[1]} x {frame.shape[0]} pixels, but {source} {shape[1]} x {shape[0]}"
        )


def node_places(shape: tuple[int, int], mm_per_pixel: float) -> np.ndarray:
    """The frame position (x, y) of each node of a field."""
    down, across = (
        np.linspace(0, side - 1, int(np.clip(round(side * mm_per_pixel / NODE_SPACING_MM), 3, 15)) + 1)
        for side in shape
    )
    return np.stack(np.meshgrid(across, down), -1).astype(np.float32)


def node_weights(points: np.ndarray, nodes: tuple[int, ...], shape: tuple[int, int]) -> np.ndarray:
    """The matrix that takes values at the nodes to values at frame points (x, y)."""
    down, across = (
        np.maximum(
            1 - np.abs(points[:, 1 - axis, None] * (nodes[axis] - 1) / (shape[axis] - 1) - np.arange(nodes[axis])), 0
        )
        for axis in range(2)
    )
    return (down[:, :, None] * across[:, None, :]).reshape(len(points), -1)


def stiffness(nodes: tuple[int, ...], value: float, slope: float, bend: float) -> np.ndarray:
    """The precision matrix of a smooth grid, from the usual size of its values and of their differences."""
    basis = np.eye(nodes[0] * nodes[1]).reshape(nodes[0], nodes[1], -1)
    down, across = np.diff(basis, axis=0), np.diff(basis, axis=1)
    bends = [np.diff(down, axis=0), np.diff(across, axis=1), np.diff(down, axis=1)]
    terms = [basis / value, down / slope, across / slope, *(each / bend for each in bends)]
    rows = np.concatenate([term.reshape(-1, basis.shape[2]) for term in terms])
    return rows.T @ rows


def broad_terms(mount_shape: tuple[int, int], pixel_mm: float) -> np.ndarray:
    """Columns, at right angles to one another, that span the quadratic surfaces over a field's nodes."""
    x, y = (node_places(mount_shape, pixel_mm).reshape(-1, 2) / mount_shape[1]).T
    return np.linalg.qr(np.column_stack([np.ones_like(x), x, y, x * x, x * y, y * y]))[0]


def skew_and_bow(mount_shape: tuple[int, int], pixel_mm: float) -> np.ndarray:
    """The matrix that takes a flattened field to the weft's slope, and its bow as a share of the width."""
    x, y = (node_places(mount_shape, pixel_mm).reshape(-1, 2) / mount_shape[1]).T
    x, y = x - x.mean(), y - y.mean()
    fit = np.linalg.pinv(np.column_stack([x, y, 4 * x**2, np.ones_like(x)])) / mount_shape[1]
    matrix = np.zeros((2, len(x), 2), np.float32)
    matrix[0, :, 1], matrix[0, :, 0], matrix[1, :, 1] = fit[0], fit[1], fit[2]
    return matrix.reshape(2, -1)
