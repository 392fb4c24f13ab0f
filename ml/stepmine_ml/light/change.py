"""The one answer to "did the picture change?": free of the light, and scaled by the measured noise.

Freeze detection, idle skipping, the engines' rest and the correction of the light all read it.
"""

import math
from array import array
from collections import deque
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from stepmine_ml.light.estimation import (
    BRIGHTEST,
    CELLS,
    DARKEST,
    Light,
    light_between,
    magnitude,
    quantile,
)

REST_S = 8.0
"""Nobody in view keeps still for this long."""
_CONTRAST_SHARE, _NOISE_TIMES = 0.15, 4
"""A cell has moved if it changed by this share of the picture's contrast, plus so many times the noise."""
_STILL_SHARE, _NOISE_SAMPLES = 0.4, 9
"""At least this share of a picture is taken to be still, in most of so many samples."""


def cells_of(picture: np.ndarray) -> np.ndarray:
    """An RGB picture as the small one of floats that changes are measured on."""
    return cv2.resize(picture, CELLS, interpolation=cv2.INTER_AREA).astype(np.float32)


def contrast_of(cells: np.ndarray) -> float:
    return float(cv2.meanStdDev(cells)[1].mean())


def noise_in(changes: np.ndarray, brightness: np.ndarray) -> float:
    """The change in a place where nothing moved. Black and white places have no noise, and do not count."""
    unclipped = changes[(brightness > DARKEST) & (brightness < BRIGHTEST)]
    return quantile(unclipped, _STILL_SHARE) if unclipped.size else 0.0


class Change(NamedTuple):
    """How the cells of two pictures differ."""

    light: Light | None
    """How the light changed, if it did."""
    unexplained: np.ndarray
    """The difference that the light leaves unexplained."""
    contrast: float

    @classmethod
    def between(cls, before: np.ndarray, after: np.ndarray) -> "Change":
        light = light_between(before, after)
        expected = before if light is None else light.on(before).clip(0, 255)
        return cls(light, after - expected, max(contrast_of(before), contrast_of(after)) + 1)

    def threshold(self, noise: float) -> float:
        """The grey levels by which a cell must change to have moved."""
        return _CONTRAST_SHARE * self.contrast + _NOISE_TIMES * noise

    def moved(self, noise: float) -> int:
        """The number of cells in which something moved."""
        return int(np.count_nonzero(magnitude(self.unexplained) > self.threshold(noise)))


class ChangeSignal:
    """Is shown the samples of one view in turn, and keeps how each differs from the one before."""

    def __init__(self) -> None:
        self.times_s, self.moved, self.grain = array("d"), array("d"), array("d")
        """For each sample: the time of its frame, the cells that moved, and the mean change of a pixel."""
        self.noise = 0.0
        """The grey levels by which a cell has lately changed where nothing moved."""
        self.cells = self._still = self._picture = np.zeros(0)
        """Of the latest sample."""
        self.still_since_s = self.seen_s = 0.0
        self._noises: deque[float] = deque(maxlen=_NOISE_SAMPLES)

    def add(self, time_s: float, picture: np.ndarray, shot_s: float | None) -> Change:
        """`shot_s` is the time of the sample's own frame, or None if a key frame stands in for that."""
        cells = cells_of(picture)
        if not self.times_s:
            self.cells, self._still, self._picture = cells, cells, picture
        change = Change.between(self.cells, cells)
        grain = cv2.norm(picture, self._picture, cv2.NORM_L1) / picture.size
        if grain:
            self._noises.append(noise_in(magnitude(change.unexplained), magnitude(cells)))
            self.noise = median(self._noises)
        self.times_s.append(time_s if shot_s is None else shot_s)
        self.moved.append(change.moved(self.noise))
        self.grain.append(math.nan if shot_s is None else grain)
        if self.moved[-1] or (grain and not self.shows_still_picture(cells)):
            self._still, self.still_since_s = cells, time_s
        self.cells, self._picture, self.seen_s = cells, picture, time_s
        return change

    def shows_still_picture(self, cells: np.ndarray) -> bool:
        """Whether nothing has moved in these cells since `still_since_s`, however slowly."""
        return not Change.between(self._still, cells).moved(self.noise)

    @property
    def is_at_rest(self) -> bool:
        return self.seen_s - self.still_since_s >= REST_S
