"""The paper's preprocessing (its section 3.1.1): grey, background subtraction, median, opening, flow."""

from typing import NamedTuple

import cv2
import numpy as np


def grey(picture: np.ndarray) -> np.ndarray:
    """The paper's formula 1: the largest of red, green and blue.

    >>> grey(np.array([[[10, 200, 30], [7, 5, 6]]], np.uint8)).tolist()
    [[200, 7]]
    """
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


class Masks(NamedTuple):
    """The moving target after each stage, 255 where it is."""

    subtracted: np.ndarray
    filtered: np.ndarray
    opened: np.ndarray


class MotionMask:
    """Finds the moving target in the successive grey pictures of one video."""

    def __init__(self, history: int = 100, window: int = 3) -> None:
        self._background = cv2.createBackgroundSubtractorKNN(history, detectShadows=False)
        self._window = window
        self._element = np.ones((window, window), np.uint8)
        self._seen = 0

    def __call__(self, picture: np.ndarray) -> Masks:
        # The subtractor draws from OpenCV's generator, which other videos would otherwise advance.
        self._seen += 1
        cv2.setRNGSeed(self._seen)
        if self._seen == 1:  # until it holds a few samples, it calls everything foreground
            for _ in range(8):
                self._background.apply(picture)
        subtracted = self._background.apply(picture)
        filtered = cv2.medianBlur(subtracted, self._window)
        return Masks(subtracted, filtered, cv2.morphologyEx(filtered, cv2.MORPH_OPEN, self._element))


class OpticalFlow:
    """Dense optical flow (DIS) between two grey pictures, in pixels: height x width x (right, down)."""

    def __init__(self, finest_scale: int = 1) -> None:
        """Flow is estimated on pictures that are halved `finest_scale` times."""
        self._method = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._method.setFinestScale(finest_scale)

    def __call__(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return self._method.calc(before, after, None)  # type: ignore[call-overload]
