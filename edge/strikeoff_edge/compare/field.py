"""How the cloth stretched between two photos: a smooth field of where each suspect pixel lies in the good one."""

from typing import NamedTuple

import cv2
import numpy as np

from strikeoff_edge.compare.scale import reduced

CELL_PX = 8
# Slope, in levels a pixel of the half-size photos, above which an edge is surely print and not weave.
_EDGE_SLOPE = 5.0
_SUM = np.ones((1, 3), np.float32)
_PATTERN_ENERGY = 2 * 12.0**2


class Agreement(NamedTuple):
    """Shares of the suspect's area."""

    overlap: float
    alike: float  # both photos show the same pattern
    unlike: float  # one shows pattern that the other lacks
    locked: float  # alike, with next to nothing unlike for some way around


def placed(placement: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The field of a 2 x 3 placement: the good photo's (x, y) at the centre of each cell of the suspect."""
    along, across = (np.arange(0, side, CELL_PX, dtype=np.float32) + (CELL_PX - 1) / 2 for side in shape[:2])
    return cv2.transform(np.dstack(np.meshgrid(across, along)), placement)


def spread(field: np.ndarray, shape: tuple[int, ...], cell_px: int = CELL_PX) -> np.ndarray:
    """The field at every pixel of an image of this shape, in which a cell has this size."""
    # Carried on in a straight line beyond the outer cells, where resizing would hold it still.
    held, mirrored = (
        cv2.copyMakeBorder(field, 1, 2, 1, 2, way) for way in (cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT_101)
    )
    return cv2.resize(2 * held - mirrored, None, fx=cell_px, fy=cell_px)[cell_px:, cell_px:][: shape[0], : shape[1]]


def warp(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    return cv2.remap(image, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def inside(places: np.ndarray, shape: tuple[int, ...], margin_px: float = 0) -> np.ndarray:
    """255 where a place lies within an image of this shape."""
    return cv2.inRange(places, (margin_px, margin_px), (shape[1] - 1 - margin_px, shape[0] - 1 - margin_px))


class FieldFitter:
    """Fits fields between two photos, at half size, where the weave has mostly averaged out."""

    def __init__(self, good: np.ndarray, suspect: np.ndarray) -> None:
        self._good, self._suspect = (cv2.pyrDown(photo) for photo in (good, suspect))
        self._suspect_detail = _detail(self._suspect)
        self._suspect_energy = _local_product(self._suspect_detail, self._suspect_detail)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self._flow.setFinestScale(0)
        self._flow.setPatchSize(12)
        self._flow.setPatchStride(8)
        self._flow.setGradientDescentIterations(8)
        self._flow.setVariationalRefinementIterations(0)
        samples = self._suspect_detail[::3, ::3].reshape(-1, 3)
        axis = np.linalg.eigh(samples.T @ samples)[1][:, -1]
        self._to_grey = np.append(axis, -255 * axis[axis < 0].sum())[None] / np.abs(axis).sum()

    def has_pattern(self) -> bool:
        """Whether both photos show anything to align by."""
        detail = _detail(self._good)
        energies = self._suspect_energy, _local_product(detail, detail)
        return all((energy > _PATTERN_ENERGY / 3).mean() > 0.003 for energy in energies)

    def follow(self, field: np.ndarray) -> np.ndarray:
        """Takes up stretch of many pixels by optical flow, believing it only where the patterns then agree."""
        places = self._places(field)
        moved, seen = warp(self._good, places), inside(places, self._good.shape)
        x, y, wide, high = cv2.boundingRect(seen)
        if min(wide, high) < 24:
            return field
        window = np.s_[y : y + high, x : x + wide]
        flow = np.zeros_like(places)
        greys = [cv2.transform(image[window], self._to_grey) for image in (self._suspect, moved)]
        flow[window] = self._flow.calc(*greys, None)  # type: ignore[call-overload]
        tensor = self._cells(self._edges(places + _turned(flow, field))[0], field)
        wanted = 2 * self._cells(flow, field)
        change = _fit_affine(tensor, wanted)
        for reach_cells, outlier_px in ((6, 12), (3, 6), (2, 3)):
            rest = wanted - change
            pull = _apply(tensor, rest)
            trust = 1 / (1 + (pull * rest).sum(2) / (tensor[..., 0] + tensor[..., 2] + 1e-6) / outlier_px**2)[..., None]
            change += _smooth_solve(tensor * trust, pull * trust, reach_cells)
        return field + _turned(change, field)

    def polish(self, field: np.ndarray, reach_cells: float) -> np.ndarray:
        """One Gauss-Newton step on all three channels."""
        tensor, pull = self._edges(self._places(field))
        change = 2 * _smooth_solve(self._cells(tensor, field), self._cells(pull, field), reach_cells)
        return field + _turned(change, field)

    def agreement(self, field: np.ndarray) -> Agreement:
        places = self._places(field)
        detail = _detail(warp(self._good, places))
        energy = self._suspect_energy + _local_product(detail, detail)
        unshared = energy - 2 * _local_product(detail, self._suspect_detail)
        seen = inside(places, self._good.shape, 1) > 0
        if not seen.any():
            return Agreement(0, 0, 0, 0)
        # Weave and moire differ between any two photos; the calmest quarter of this pair shows by how much.
        sample = np.sort(unshared[seen][::7])
        cloth = np.clip(4 * sample[len(sample) // 4], _PATTERN_ENERGY, 4 * _PATTERN_ENERGY)
        alike = seen & (energy > _PATTERN_ENERGY) & (unshared < 0.4 * energy)
        unlike = seen & (unshared > cloth) & ~alike
        near_alike, near_unlike = (cv2.blur(part.astype(np.float32), (41, 41)) for part in (alike, unlike))
        locked = alike & (near_alike > 4 * near_unlike)
        return Agreement(*(float(part.mean()) for part in (seen, alike, unlike, locked)))

    def _places(self, field: np.ndarray) -> np.ndarray:
        return spread(field / 2 - 0.25, self._suspect.shape, CELL_PX // 2)

    @staticmethod
    def _cells(image: np.ndarray, field: np.ndarray) -> np.ndarray:
        side = CELL_PX // 2
        below, right = (side * cells - pixels for cells, pixels in zip(field.shape[:2], image.shape, strict=False))
        return reduced(cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_REPLICATE), side)

    def _edges(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The normal equations (xx, xy, yy) and (x, y) of a shift at each pixel, weighted by local likeness."""
        detail = _detail(warp(self._good, places))
        energy = _local_product(detail, detail)
        alike = 2 * _local_product(detail, self._suspect_detail) / (energy + self._suspect_energy + 30)
        both, change = detail + self._suspect_detail, self._suspect_detail - detail
        across, along = (cv2.Sobel(both, -1, *order, scale=1 / 16) for order in ((1, 0), (0, 1)))
        xx, xy, yy, x, y = (
            cv2.transform(first * second, _SUM)
            for first, second in ((across, across), (across, along), (along, along), (across, change), (along, change))
        )
        weight = cv2.pow(np.maximum(alike, 0), 4) / (cv2.blur(xx + yy, (3, 3)) + _EDGE_SLOPE**2)
        weight *= inside(places, self._good.shape, 1) > 0
        return cv2.merge([xx * weight, xy * weight, yy * weight]), cv2.merge([x * weight, y * weight])


def _turned(shifts: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Shifts measured on the suspect, as shifts on the good photo, which may lie at another angle and scale."""
    across = (field[:, -1] - field[:, 0]).mean(0) / (field.shape[1] - 1)
    along = (field[-1] - field[0]).mean(0) / (field.shape[0] - 1)
    return cv2.transform(shifts, np.column_stack([across, along]) / CELL_PX)


def _detail(image: np.ndarray) -> np.ndarray:
    return cv2.subtract(image, cv2.blur(image, (11, 11)), dtype=cv2.CV_32F)


def _local_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return cv2.blur(cv2.transform(first * second, _SUM), (7, 7))


def _apply(tensor: np.ndarray, vector: np.ndarray) -> np.ndarray:
    xx, xy, yy, x, y = tensor[..., 0], tensor[..., 1], tensor[..., 2], vector[..., 0], vector[..., 1]
    return np.stack([xx * x + xy * y, xy * x + yy * y], -1)


def _smooth_solve(tensor: np.ndarray, pull: np.ndarray, reach_cells: float) -> np.ndarray:
    """The shift of each cell from the edges near it. Far edges count a little, so that plain areas move along."""
    both = np.dstack([tensor, pull])
    near = cv2.GaussianBlur(both, (round(5 * reach_cells) | 1,) * 2, reach_cells, borderType=cv2.BORDER_CONSTANT)
    far = cv2.blur(near, (round(10 * reach_cells) | 1,) * 2, borderType=cv2.BORDER_CONSTANT)
    xx, xy, yy, x, y = np.moveaxis(near + 0.05 * far, 2, 0)
    stiffness = 2e-4 + 0.02 * (xx + yy)
    xx, yy = xx + stiffness, yy + stiffness
    return np.dstack([yy * x - xy * y, xx * y - xy * x]) / (xx * yy - xy * xy)[..., None]


def _fit_affine(tensor: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    along, across = np.meshgrid(*(np.linspace(-1, 1, side) for side in wanted.shape[:2]), indexing="ij")
    terms = np.stack([np.ones_like(across), across, along], 2, dtype=np.float32).reshape(-1, 3)
    tensor, target = tensor.reshape(-1, 3), wanted.reshape(-1, 2)
    fitted = np.zeros_like(target)
    for outlier_px in (12, 8, 4):
        trusted = tensor / (1 + (target - fitted) ** 2 @ np.ones((2, 1), np.float32) / outlier_px**2)
        xx, xy, yy = (terms.T @ (terms * part[:, None]) for part in trusted.T)
        normal = np.block([[xx, xy], [xy, yy]]) + np.diag([0.01, 0.3, 0.3] * 2)
        solution = np.linalg.solve(normal, (_apply(trusted, target).T @ terms).ravel())
        fitted = terms @ solution.reshape(2, 3).T.astype(np.float32)
    return fitted.reshape(wanted.shape)
