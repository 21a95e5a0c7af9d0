"""Follows the cloth from one frame to the next without a job. The frames must mostly overlap."""

import cv2
import numpy as np

_THUMBNAIL_ROWS = 160
_LEAST_LIKENESS = 0.8
_STILL_PX = 0.3
_LIGHT_BANDS = 8


class Odometer:
    def __init__(self) -> None:
        self._previous: np.ndarray | None = None
        self._overlap: tuple[np.ndarray, np.ndarray] | None = None

    def step_px(self, pixels: np.ndarray) -> float | None:
        """Pixels moved since the last frame, however the camera is turned. None if the two have little in common."""
        every = max(1, min(pixels.shape[:2]) // _THUMBNAIL_ROWS)
        green = cv2.resize(
            cv2.extractChannel(pixels, 1), None, fx=1 / every, fy=1 / every, interpolation=cv2.INTER_AREA
        )
        thumbnail = green.astype(np.float32)
        previous, self._previous, self._overlap = self._previous, thumbnail, None
        if previous is None or previous.shape != thumbnail.shape:
            return None
        shift, _ = cv2.phaseCorrelate(_tapered(previous), _tapered(thumbnail))
        columns, rows = (round(pixels_moved) for pixels_moved in shift)
        before, after = _shared(previous, -rows, -columns), _shared(thumbnail, rows, columns)
        if min(before.shape) < _LIGHT_BANDS:
            return None
        if cv2.matchTemplate(before, after, cv2.TM_CCOEFF_NORMED)[0, 0] < _LEAST_LIKENESS:
            return None
        self._overlap = before, after
        step_px = max(abs(shift[0]), abs(shift[1]))
        # Noise on stopped cloth must not add up to travel.
        return step_px * every if step_px > _STILL_PX else 0.0

    def light_ratios(self) -> np.ndarray | None:
        """How much brighter the same cloth was in the latest frame than in the one before, in bands of sensor rows."""
        if self._overlap is None:
            return None
        before, after = ([band.mean() + 1 for band in np.array_split(image, _LIGHT_BANDS)] for image in self._overlap)
        return np.array(after) / np.array(before)


def _tapered(image: np.ndarray) -> np.ndarray:
    """Faded at its edges, and padded to even sides: OpenCV would choose odd ones, and then errs by half a pixel."""
    faded = (image - image.mean()) * cv2.createHanningWindow(image.shape[::-1], cv2.CV_32F)
    return np.pad(faded, [(0, 2 * cv2.getOptimalDFTSize((side + 1) // 2) - side) for side in image.shape])


def _shared(image: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The part of an image that was also in view before it moved by so much."""
    return image[max(rows, 0) : image.shape[0] + min(rows, 0), max(columns, 0) : image.shape[1] + min(columns, 0)]
