"""Aligns a thumbnail with one of the camera's home view, by OpenCV's ECC.

A move is a 3x3 matrix that takes a point of the home view to where the picture shows it, in shares of each.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from stepmine_ml.camera.pose import Pose, to_pixels
from stepmine_ml.camera.scene_similarity import THUMBNAIL_SIZE

UNMOVED = np.eye(3)
_CORNERS = np.array([[0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
_SIZE = (2 * THUMBNAIL_SIZE[0], 2 * THUMBNAIL_SIZE[1])
"""Thumbnails are aligned at twice their size, where interpolating between pixels blurs them little."""
_PIXELS, _COARSE_PIXELS = to_pixels(*_SIZE), to_pixels(*THUMBNAIL_SIZE)
_TURNS, _ZOOMS, _REACH = (0, -7, 7, -14, 14), (1, 0.9, 1.11, 0.8, 1.24, 0.71, 1.38), 8
"""The moves that are tried as starts. The reach of the shifts is in pixels of a thumbnail."""
_STARTS = 2
_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 25, 1e-3)
_LEAST_OVERLAP, _MOST_STRETCH = 0.4, 1.25


class Match(NamedTuple):
    """A move, and the correlation of the edges under it: 1 is the same picture, and 0 an unrelated one."""

    move: np.ndarray
    likeness: float


def distance(move: np.ndarray, other: np.ndarray = UNMOVED) -> float:
    """The farthest that a corner lies apart under two moves, as a share of the picture."""
    return float(np.abs((move - other) @ _CORNERS).max())


def relief(grey: np.ndarray, sigma: float, seen: np.ndarray | None = None) -> np.ndarray:
    """Each pixel against its surroundings, in units of the contrast there, so that the light drops out."""
    weight = np.ones(grey.shape, np.float32) if seen is None else seen.astype(np.float32)
    total = cv2.GaussianBlur(weight, (0, 0), sigma) + 1e-6

    def around(values: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(values * weight, (0, 0), sigma) / total

    detail = (grey - around(grey.astype(np.float32))) * weight
    energy = around(detail * detail)
    return detail / np.sqrt(energy + 0.3 * energy.mean() + 0.25)


def slopes(picture: np.ndarray) -> np.ndarray:
    """The gradients across and down."""
    return np.stack([cv2.Sobel(picture, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))])


@dataclass(frozen=True, eq=False)
class Outline:
    """A thumbnail as it is aligned."""

    thumbnail: np.ndarray
    seen: np.ndarray
    """The pixels that count."""

    @cached_property
    def coarse(self) -> np.ndarray:
        return relief(self.thumbnail, 1.5, self.seen)

    @cached_property
    def fine(self) -> np.ndarray:
        return cv2.resize(self.coarse, _SIZE, interpolation=cv2.INTER_CUBIC)

    @cached_property
    def mask(self) -> np.ndarray:
        return cv2.resize(self.seen.astype(np.uint8), _SIZE, interpolation=cv2.INTER_NEAREST)


def _warped(picture: np.ndarray, matrix: np.ndarray, size: tuple[int, int], how: int) -> np.ndarray:
    return cv2.warpAffine(picture, matrix[:2], size, flags=how)


def likeness_under(move: np.ndarray, home: Outline, picture: Outline) -> float:
    """The worse of the two directions counts, since level lines match under any shift along them."""
    matrix = _PIXELS @ move @ np.linalg.inv(_PIXELS)
    shared = cv2.erode(_warped(home.mask, matrix, _SIZE, cv2.INTER_NEAREST) & picture.mask, np.ones((3, 3)))
    widest, narrowest = np.linalg.svd(move[:2, :2], compute_uv=False)
    if shared.sum() <= _LEAST_OVERLAP * home.mask.sum() or widest > _MOST_STRETCH * narrowest:
        return 0.0
    one, other = (
        slopes(p) * shared for p in (_warped(home.fine, matrix, _SIZE, cv2.INTER_LINEAR), picture.fine)
    )
    products = [(a * b).sum(axis=(1, 2)) for a, b in ((one, other), (one, one), (other, other))]
    return float((products[0] / np.sqrt(products[1] * products[2] + 1e-6)).min())


def refined(start: np.ndarray, home: Outline, picture: Outline) -> Match:
    """The best move near `start`."""
    # ECC takes a mask for its second picture alone, so that is the home view, and the move runs backwards.
    back = (_PIXELS @ np.linalg.inv(_PIXELS @ start))[:2].astype(np.float32)
    with suppress(cv2.error, np.linalg.LinAlgError):  # ECC raises where it finds no likeness at all
        _, back = cv2.findTransformECC(picture.fine, home.fine, back, cv2.MOTION_AFFINE, _UNTIL, home.mask, 3)
        move = np.linalg.inv(np.vstack([back, [0, 0, 1]]) @ _PIXELS) @ _PIXELS
        return Match(move, likeness_under(move, home, picture))
    return Match(start, 0.0)


def searched(homes: Sequence[Outline], picture: Outline, aspect: float) -> list[Match]:
    """The best move from each home view. ECC climbs only a pixel or two, so a coarse search starts it."""
    (width, height), padding = THUMBNAIL_SIZE, np.array([[1, 0, _REACH], [0, 1, _REACH], [0, 0, 1]])
    starts: list[list[Match]] = [[] for _ in homes]
    for turn, zoom in product(_TURNS, _ZOOMS):
        move = Pose(turn_degrees=turn, zoom=zoom).matrix(aspect)
        undo = padding @ _COARSE_PIXELS @ np.linalg.inv(_COARSE_PIXELS @ move)
        undone = _warped(picture.coarse, undo, (width + 2 * _REACH, height + 2 * _REACH), cv2.INTER_LINEAR)
        for home, found in zip(homes, starts, strict=True):
            _, best, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(undone, home.coarse, cv2.TM_CCORR_NORMED))
            found.append(Match(move @ Pose((x - _REACH) / width, (y - _REACH) / height).matrix(aspect), best))
    return [
        max(
            (refined(start.move, home, picture) for start in sorted(found, key=_likeness)[-_STARTS:]),
            key=_likeness,
        )
        for home, found in zip(homes, starts, strict=True)
    ]


def _likeness(match: Match) -> float:
    return match.likeness
