"""What happens around a station and is none of the worker's doing, drawn on a picture of 320x240."""

import math

import cv2
import numpy as np

from stepmine_ml.camera.pose import Pose, to_pixels

_STAY_S = 10


def moved(picture: np.ndarray, pose: Pose, border: int = cv2.BORDER_REFLECT) -> np.ndarray:
    """A picture of any size, as a camera in this pose shows it. `border` fills what comes into view."""
    size = picture.shape[1], picture.shape[0]
    matrix = to_pixels(*size) @ pose.matrix(size[0] / size[1]) @ np.linalg.inv(to_pixels(*size))
    return cv2.warpAffine(picture, matrix[:2], size, borderMode=border)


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
    return moved(picture, Pose(right=0.05, turn_degrees=-2, zoom=1.03))


DISTURBANCES = {"thing": _thing, "bystander": _bystander, "bump": _bump}
"""Each takes an RGB picture and the time since the disturbance began."""
