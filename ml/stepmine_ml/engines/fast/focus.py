"""Follows the work around the picture, by the paper's motion mask."""

from collections.abc import Sequence

import cv2
import numpy as np

from stepmine_ml.engines.motion import MotionMask

_STEADY_FRAMES = 5.0
"""The square follows the motion of about this many frames to either side."""
_SIDES = (0.3, 0.6)


class Focus:
    """Places a square on each frame of one video. Where nothing moves, it stays where it was."""

    def __init__(self) -> None:
        self._mask = MotionMask()
        self._recent = np.zeros((0, 4))
        self._square = np.array([0.5, 0.5, _SIDES[1]])

    def __call__(self, greys: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """For each pair of pictures: the centre, in shares of the picture, and the side, of its height."""
        moments = np.array([self._moments(before, after) for before, after in greys])
        reach = int(3 * _STEADY_FRAMES)
        history = np.vstack([self._recent, moments])
        self._recent = history[-reach:]
        kernel = cv2.getGaussianKernel(2 * reach + 1, _STEADY_FRAMES)
        steady = cv2.filter2D(history, -1, kernel, borderType=cv2.BORDER_CONSTANT)[-len(moments) :]
        height, width = greys[0][0].shape
        squares = np.empty((len(moments), 3))
        for i, (mass, x, y, squared) in enumerate(steady):
            if mass > 1e-3:
                x, y = x / mass, y / mass
                spread = np.sqrt(max(squared / mass - x * x - y * y, 0))
                self._square = np.array([x / width, y / height, np.clip(3 * spread / height, *_SIDES)])
            squares[i] = self._square
        return squares

    def _moments(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """Mass, first and second moments, damped so that one large movement does not outweigh the rest."""
        # What was put down stays in the mask for a while, but no work goes on there.
        changed = cv2.threshold(cv2.absdiff(before, after), 10, 255, cv2.THRESH_BINARY)[1]
        m = cv2.moments(self._mask(after).opened & changed, binaryImage=True)
        return np.array([m["m00"], m["m10"], m["m01"], m["m20"] + m["m02"]]) / np.sqrt(m["m00"] + 1)
