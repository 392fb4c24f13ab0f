"""How far a camera has moved from where it was in the training videos."""

import math
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Pose:
    """The scene is enlarged and turned about the picture's middle, then shifted."""

    right: float = 0.0
    down: float = 0.0
    """In shares of the picture's width and height."""
    turn_degrees: float = 0.0
    """Clockwise."""
    zoom: float = 1.0

    @property
    def is_slight(self) -> bool:
        """Whether it is within a tenth of the picture, as far as one can tell. More may hide the work."""
        return (
            max(abs(self.right), abs(self.down), abs(self.zoom - 1)) < 0.135 and abs(self.turn_degrees) < 12
        )

    def matrix(self, aspect: float) -> np.ndarray:
        """Takes a point of the training scene to where it is now, in shares of a picture of this aspect.

        >>> (Pose(right=0.1, zoom=2).matrix(4 / 3) @ [0.25, 0.5, 1]).round(2).tolist()
        [0.1, 0.5, 1.0]
        """
        turn = math.radians(self.turn_degrees)
        cos, sin = self.zoom * math.cos(turn), self.zoom * math.sin(turn)
        matrix = np.array([[cos, -sin / aspect, 0], [sin * aspect, cos, 0], [0, 0, 1]])
        matrix[:2, 2] = np.array([0.5 + self.right, 0.5 + self.down]) - matrix[:2, :2] @ [0.5, 0.5]
        return matrix


@dataclass(frozen=True)
class Bump:
    """A stretch of a video in which the camera was out of place."""

    start_s: float
    end_s: float
    pose: Pose


def to_pixels(width: int, height: int) -> np.ndarray:
    """Takes shares of a picture to OpenCV's coordinates, which count from the middle of the first pixel."""
    return np.array([[width, 0, -0.5], [0, height, -0.5], [0, 0, 1]])
