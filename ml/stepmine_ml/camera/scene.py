"""What a model remembers of the place where it was trained, and what of that a view no longer shows."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stepmine_ml.camera.picture import WHOLE, View
from stepmine_ml.camera.scene_similarity import LEAST_SHARE, THUMBNAIL_SIZE
from stepmine_ml.settings import Region

_BLACK = 2
_UNCHANGED = 10
"""Grey levels by which thumbnails differ where no work is done."""


@dataclass(frozen=True)
class Scene:
    """Thumbnails of the training videos, and the least likeness to them that passes."""

    thumbnails: np.ndarray
    least_likeness: float
    briefest_work_s: float = 0.0
    """The shortest stretch of labelled work between two rests; 0 if that is not known."""

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(self.thumbnails.tobytes()).hexdigest()[:16]

    @property
    def usual_likeness(self) -> float:
        """What nearly all training pictures reached, against other people's videos."""
        return self.least_likeness / LEAST_SHARE

    @cached_property
    def blanked(self) -> np.ndarray:
        """The pixels that were black all through the training."""
        return self.thumbnails.max(axis=0) <= _BLACK

    @cached_property
    def work(self) -> np.ndarray:
        """Each pixel's share of the change from one thumbnail to the next."""
        light = self.thumbnails.mean(axis=(1, 2), keepdims=True) + 1
        steps = np.abs(np.diff(self.thumbnails / light * light.mean(), axis=0))
        change = np.maximum(steps - _UNCHANGED, 0).sum(axis=0) + 1e-6
        return change / change.sum()

    def work_under(self, blank: Region, station: Region | None) -> float:
        """The share of a station's work that lies under a private region."""
        return float((self.work * coverage(blank, station)).sum())

    def reblanked(self, view: View) -> np.ndarray:
        """The pixels at and around the private regions that have come or gone since the training."""
        now = np.zeros_like(self.blanked)
        for region in view.blank:
            now |= coverage(region, view.region) > 0
        return grown(now & ~grown(self.blanked, 2) | self.blanked & ~grown(now, 2), 2)


def coverage(region: Region, station: Region | None) -> np.ndarray:
    """For each pixel of a station's thumbnail, the share of it that lies in a region of the picture."""
    frame, (width, height) = station or WHOLE, THUMBNAIL_SIZE
    across = np.linspace(frame.left, frame.right, width + 1).clip(region.left, region.right)
    down = np.linspace(frame.top, frame.bottom, height + 1).clip(region.top, region.bottom)
    area = (frame.right - frame.left) * (frame.bottom - frame.top) / (width * height)
    return np.outer(np.diff(down), np.diff(across)) / area


def grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * pixels + 1, 2 * pixels + 1), np.uint8)) > 0
