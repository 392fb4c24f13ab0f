"""A picture of the preprocessing stages side by side, like the paper's figure 2."""

import heapq
from collections.abc import Iterable
from itertools import groupby
from operator import itemgetter

import cv2
import numpy as np

from stepmine_ml.engines.paper.preparation import Preprocessor, Stages

TITLES = ("Frame", "Grey", "KNN mask", "Median", "Opening", "Moving target", "Flow")
_ROWS = 3
_GAP = 4


def preview(pictures: Iterable[np.ndarray], frames_apart: int = 25) -> np.ndarray:
    """An RGB sheet with a column for each stage, and a row for each of the liveliest moments of a video."""
    preprocess = Preprocessor()
    stretches = groupby(enumerate(map(preprocess, pictures)), lambda moment: moment[0] // frames_apart)
    liveliest = heapq.nlargest(_ROWS, (max(stretch, key=_motion) for _, stretch in stretches), _motion)
    rows = [[_framed(tile) for tile in _tiles(stages)] for _, stages in sorted(liveliest, key=itemgetter(0))]
    heading = [_title(title, rows[0][0].shape[1]) for title in TITLES]
    return np.vstack([np.hstack(row) for row in (heading, *rows)])


def _motion(moment: tuple[int, Stages]) -> float:
    return float(np.abs(moment[1].flow).sum())


def _tiles(stages: Stages) -> list[np.ndarray]:
    speed, angle = cv2.cartToPolar(stages.flow[..., 0], stages.flow[..., 1], angleInDegrees=True)
    brightness = 255 * np.sqrt(speed / max(float(speed.max()), 1))
    wheel = np.dstack([angle / 2, np.full_like(angle, 255), brightness]).astype(np.uint8)
    greys = [cv2.cvtColor(part, cv2.COLOR_GRAY2RGB) for part in (stages.grey, *stages.masks, stages.target)]
    return [stages.picture, *greys, cv2.cvtColor(wheel, cv2.COLOR_HSV2RGB)]


def _framed(tile: np.ndarray) -> np.ndarray:
    scale = 224 / max(tile.shape[:2])
    tile = cv2.resize(tile, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    return np.pad(tile, ((0, _GAP), (0, _GAP), (0, 0)), constant_values=255)


def _title(title: str, width: int) -> np.ndarray:
    strip = np.full((28, width, 3), 255, np.uint8)
    return cv2.putText(strip, title, (2, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
