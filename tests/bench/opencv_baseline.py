"""The inspector that OpenCV suggests: find the frame, straighten it, and hold it to an envelope.

It borrows the taught exemplar, and neither measures a screen nor names one.
"""

import cv2
import numpy as np

SHRINK, PATCH, REACH, TOLERANCE = 8, 64, 10, 30


class Baseline:
    def __init__(self, job):
        self.rows, self.columns = job.mount.shape
        exemplar = job.grain.palette[job.classifier.exemplar]
        self.exemplar = np.pad(exemplar, ((REACH, self.rows + REACH), (REACH, self.columns + REACH), (0, 0)), "wrap")
        self.small = self._shrunk(self.exemplar[REACH:-REACH, REACH:-REACH])
        self.grey = cv2.cvtColor(self.exemplar, cv2.COLOR_RGB2GRAY)
        self.low = cv2.subtract(cv2.erode(self.exemplar, None), (TOLERANCE,) * 4)
        self.high = cv2.add(cv2.dilate(self.exemplar, None), (TOLERANCE,) * 4)
        self.flat = cv2.resize(np.round(128 * job.mount.flat).astype(np.uint8), (self.columns, self.rows))

    @staticmethod
    def _shrunk(image):
        return cv2.resize(image, None, fx=1 / SHRINK, fy=1 / SHRINK, interpolation=cv2.INTER_AREA)

    def feed(self, frame):
        """The boxes of whatever lies outside the envelope."""
        frame = cv2.multiply(frame, self.flat, scale=1 / 128)
        coarse = cv2.minMaxLoc(cv2.matchTemplate(self.small, self._shrunk(frame), cv2.TM_CCOEFF_NORMED))[3]
        left, top = SHRINK * coarse[0], SHRINK * coarse[1]
        grey, here, there = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), [], []
        for y in np.linspace(0, self.rows - PATCH, 5, dtype=int):
            for x in np.linspace(0, self.columns - PATCH, 6, dtype=int):
                area = self.grey[top + y : top + y + PATCH + 2 * REACH, left + x : left + x + PATCH + 2 * REACH]
                found = cv2.minMaxLoc(
                    cv2.matchTemplate(area, grey[y : y + PATCH, x : x + PATCH], cv2.TM_CCOEFF_NORMED)
                )[3]
                here.append((x, y))
                there.append((x + found[0] - REACH, y + found[1] - REACH))
        warp = cv2.estimateAffine2D(np.float32(here), np.float32(there))[0]
        straight = frame if warp is None else cv2.warpAffine(frame, warp, (self.columns, self.rows))
        window = np.s_[top + REACH : top + REACH + self.rows, left + REACH : left + REACH + self.columns]
        outside = cv2.bitwise_not(cv2.inRange(straight, self.low[window], self.high[window]))
        contours = cv2.findContours(
            cv2.morphologyEx(outside, cv2.MORPH_OPEN, None), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
        )[0]
        return [cv2.boundingRect(contour) for contour in contours]
