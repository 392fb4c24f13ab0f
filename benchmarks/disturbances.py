"""What happens around a station and is none of the worker's doing, drawn on a picture of 320x240."""

import math

import cv2
import numpy as np

_STAY_S = 10


def _thing(picture: np.ndarray, time_s: float) -> np.ndarray:
    """A box is put down in a corner, and stays."""
    cv2.rectangle(picture, (10, 180), (52, 228), (150, 110, 60), cv2.FILLED)
    return cv2.rectangle(picture, (10, 180), (52, 228), (40, 30, 20), 2)


def _bystander(picture: np.ndarray, time_s: float) -> np.ndarray:
    """Someone stands at the side for a while, and sways."""
    if time_s < _STAY_S:
        middle = round(22 + 2 * math.sin(3 * time_s))
        cv2.ellipse(picture, (middle, 156), (19, 72), 0, 0, 360, (30, 40, 80), cv2.FILLED)
        cv2.circle(picture, (middle, 70), 13, (200, 160, 130), cv2.FILLED)
    return picture


def _bump(picture: np.ndarray, time_s: float) -> np.ndarray:
    """The camera is shifted by 5%, turned by 2 degrees and zoomed by 3%, and stays so."""
    matrix = cv2.getRotationMatrix2D((160, 120), 2, 1.03)
    matrix[0, 2] += 16
    return cv2.warpAffine(picture, matrix, (320, 240), borderMode=cv2.BORDER_REPLICATE)


DISTURBANCES = {"thing": _thing, "bystander": _bystander, "bump": _bump}
"""Each takes an RGB picture and the time since the disturbance began."""
