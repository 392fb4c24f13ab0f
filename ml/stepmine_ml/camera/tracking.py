"""Measures how the camera has moved between two pictures of one video, from the corners in them."""

import cv2
import numpy as np

from stepmine_ml.camera.alignment import relief
from stepmine_ml.camera.pose import to_pixels

_MOST_CORNERS, _LEAST_CORNERS = 100, 10
_MOST_DIFFERENCE = 20
"""A corner is lost if its surroundings differ by more, in the grey levels of `_without_light`."""
_TOLERANCE_PIXELS = 1.0


def _without_light(grey: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(relief(cv2.GaussianBlur(grey, (0, 0), 1), 4).clip(-2.5, 2.5), None, 50, 128)


class KeyPicture:
    """A small grey picture that later ones are compared with."""

    def __init__(self, grey: np.ndarray) -> None:
        self._picture = _without_light(grey)
        # Corners lie well apart, so that a worker or a burnt-in clock holds few of them.
        self._corners = cv2.goodFeaturesToTrack(self._picture, _MOST_CORNERS, 0.1, max(grey.shape) / 16)

    def move_to(self, grey: np.ndarray) -> np.ndarray | None:
        """The move that most corners share, in shares of the picture; None if there is no such move."""
        corners = self._corners
        if corners is None or grey.shape != self._picture.shape:
            return None
        needed = max(_LEAST_CORNERS, len(corners) / 2)
        moved, found, difference = cv2.calcOpticalFlowPyrLK(
            self._picture, _without_light(grey), corners, corners.copy(), winSize=(15, 15)
        )
        kept = (found.ravel() == 1) & (difference.ravel() < _MOST_DIFFERENCE)
        if kept.sum() < needed:
            return None
        move, agreeing = cv2.estimateAffine2D(corners[kept], moved[kept], None, cv2.RANSAC, _TOLERANCE_PIXELS)
        if move is None or agreeing.sum() < needed:
            return None
        pixels = to_pixels(*grey.shape[::-1])
        return np.linalg.inv(pixels) @ np.vstack([move, [0, 0, 1]]) @ pixels
