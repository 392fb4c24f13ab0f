"""Holds the brightness and contrast of a picture against those of the training videos."""

import cv2
import numpy as np

from stepmine_ml.camera.scene import Scene
from stepmine_ml.camera.scene_similarity import edges, thumbnail
from stepmine_ml.engines.segments import runs
from stepmine_ml.light.estimation import BRIGHTEST, DARKEST

_MARGIN = 0.1
"""A picture that is this share outside the training's range is left alone. Twice as far, it is brought back
all the way to the usual exposure."""
_LEAST_GAIN = 0.05
_LEAST_CONTRAST_TO_NOISE, _ROUNDING = 4.0, 0.5
"""A picture shows the work if its contrast is so many times its noise, which includes that of rounding."""
_MOST_CLIPPED = 0.35
"""The share of the work's places that may be white or black, beyond the most that the training had."""
_BRIEFEST_S = 1.0


class UsualExposure:
    """The range of the training videos, in the pixels of a thumbnail that are not `ignored`."""

    def __init__(self, scene: Scene, ignored: np.ndarray) -> None:
        ignored = ignored | scene.blanked
        self._seen = ~ignored | ignored.all()
        self._known, self._least_likeness = edges(scene.thumbnails, ~self._seen), scene.least_likeness
        levels = scene.thumbnails[:, self._seen]
        known = np.column_stack([levels.mean(axis=1), levels.std(axis=1)]) + 1
        self._least, self._usual, self._most = np.quantile(known, [0, 0.5, 1], axis=0)
        self._work = scene.work[self._seen] / scene.work[self._seen].sum()
        self._most_clipped = float((_is_clipped(levels) @ self._work).max())

    def light_in(self, cells: np.ndarray) -> tuple[float, float]:
        """The gain and the offset that would take a picture of the usual exposure to this one."""
        small = _thumbnail_of(cells)
        now = np.ravel(cv2.meanStdDev(small[self._seen])) + 1
        beyond = (np.maximum(self._least - now, now - self._most) / self._usual).max()
        if beyond <= _MARGIN:
            return 1.0, 0.0
        mean, contrast = now + min(beyond / _MARGIN - 1, 1) * (self._usual - now)
        gain = max(now[1] / contrast, _LEAST_GAIN)
        # Another scene is lighter or darker by what it holds.
        if (self._known @ edges(small[None] / gain, ~self._seen)[0]).max() < self._least_likeness:
            return 1.0, 0.0
        return float(gain), float(now[0] - 1 - gain * (mean - 1))

    def is_too_poor(self, cells: np.ndarray, noise: float) -> bool:
        """Whether no correction can make this picture show the work."""
        levels = _thumbnail_of(cells)[self._seen]
        is_drowned = cv2.meanStdDev(levels)[1].item() < _LEAST_CONTRAST_TO_NOISE * (noise + _ROUNDING)
        return is_drowned or float(_is_clipped(levels) @ self._work) > self._most_clipped + _MOST_CLIPPED


def poor_stretches(is_poor: bytearray, fps: float) -> list[tuple[float, float]]:
    """The times at which samples were too poor for a second or more. A briefer recovery does not count.

    >>> poor_stretches(bytearray([1, 0, 0, 0, 1, 1, 0, 1, 0, 0]), fps=2)
    [(2.0, 4.0)]
    """
    stretches: list[tuple[float, float]] = []
    for first, stop, poor in runs(np.array(is_poor, int)).tolist() if is_poor else ():
        if poor:
            goes_on = stretches and first / fps - stretches[-1][1] < _BRIEFEST_S
            stretches.append((stretches.pop()[0] if goes_on else first / fps, stop / fps))
    return [(start_s, end_s) for start_s, end_s in stretches if end_s - start_s >= _BRIEFEST_S]


def _thumbnail_of(cells: np.ndarray) -> np.ndarray:
    return thumbnail(cv2.cvtColor(cells, cv2.COLOR_RGB2GRAY))


def _is_clipped(levels: np.ndarray) -> np.ndarray:
    return (levels <= DARKEST) | (levels >= BRIGHTEST)
