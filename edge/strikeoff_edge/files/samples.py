"""Decoded samples of any layout as plain grey or RGB."""

import cv2
import numpy as np


def on_white(samples: np.ndarray, is_cmyk: bool = False) -> np.ndarray:
    """Grey or RGB, from uint8 (rows, columns, channels) that may end in alpha."""
    count = 4 if is_cmyk else 3 if samples.shape[2] >= 3 else 1
    if samples.shape[2] == count and not is_cmyk:
        return samples if count == 3 else samples[..., 0]
    planes: list[np.ndarray] = list(cv2.split(samples))
    inks = planes[:count] if is_cmyk else [~plane for plane in planes[:count]]
    if is_cmyk:
        inks = [np.invert(cv2.multiply(~ink, ~inks[3], scale=1 / 255)) for ink in inks[:3]]
    if len(planes) > count:
        inks = [cv2.multiply(ink, planes[count], scale=1 / 255) for ink in inks]
    return cv2.bitwise_not(cv2.merge(inks))
