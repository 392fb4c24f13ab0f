"""Estimates how the light changed between two small pictures of one scene."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

CELLS = (64, 48)
DARKEST, BRIGHTEST = 3, 252
"""At these levels and beyond, a colour is clipped and no longer follows the light."""
_LEAST_LEVELS, _LEAST_SHARE = 1.0, 0.15
"""The light has changed if this share of the picture changed smoothly by so many grey levels."""
_RIDGE = 0.01
"""Holds gain and offset back where too few cells bear them out."""


class Light(NamedTuple):
    """For each cell and colour, a level becomes `gain * level + offset`."""

    gain: np.ndarray
    offset: np.ndarray

    @classmethod
    def even(cls, gain: float = 1.0, offset: float = 0.0) -> "Light":
        return cls(*(np.full((*CELLS[::-1], 3), value, np.float32) for value in (gain, offset)))

    def then(self, later: "Light") -> "Light":
        return Light(later.gain * self.gain, later.gain * self.offset + later.offset)

    def inverse(self) -> "Light":
        return Light(1 / self.gain, -self.offset / self.gain)

    def on(self, picture: np.ndarray) -> np.ndarray:
        """An RGB picture of any size in this light, as floats that may lie outside 0 to 255."""
        gain, offset = (cv2.resize(part, picture.shape[1::-1]) for part in self)
        return cv2.add(cv2.multiply(gain, picture, gain, dtype=cv2.CV_32F), offset, gain)


def magnitude(difference: np.ndarray) -> np.ndarray:
    """For each cell, the mean size of an RGB difference."""
    return cv2.transform(np.abs(difference), np.full((1, 3), 1 / 3))


def quantile(values: np.ndarray, share: float) -> float:
    """Like `np.quantile`, but several times as quick for a small array."""
    rank = int(share * values.size)
    return float(np.partition(values, rank, axis=None)[rank])


def _mean_over(size: tuple[int, int], values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, size, interpolation=cv2.INTER_AREA)


def _around(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(_mean_over((16, 12), values), (5, 5), 1)


_WHOLE, _ROWS, _COLUMNS = (partial(_mean_over, size) for size in ((1, 1), (1, CELLS[1]), (CELLS[0], 1)))
_PASSES = ((_WHOLE, _ROWS, _around), (_WHOLE, _COLUMNS, _ROWS, _around), (_COLUMNS, _ROWS, _around))
"""The neighbourhoods over which a gain and an offset are fitted to what is still unexplained."""


def light_between(before: np.ndarray, after: np.ndarray) -> Light | None:
    """The light that takes one picture's RGB cells to the other's, or None if it is the same in both.

    Light changes the whole picture (exposure), whole rows or columns (flicker under a rolling shutter), or
    wide areas (a lamp or a shadow). Each is fitted by weighted least squares. Cells count less the worse
    they fit, so that whatever moved is left over.
    """
    difference: np.ndarray = after - before
    if (misfit := _roughness_if_lit(difference)) is None:
        return None
    follows = ((cv2.min(before, after) > DARKEST) & (cv2.max(before, after) < BRIGHTEST)).astype(np.float32)
    # Against either picture alone, noise would bias the gain.
    level = (before + after) / 200
    slope, intercept = np.zeros_like(level), np.zeros_like(level)
    for neighbourhoods in _PASSES:
        trust = 1 / (1 + (misfit / (1 + 2 * quantile(misfit, 0.5))) ** 2) ** 2
        weight = follows * cv2.merge([trust.astype(np.float32)] * 3)
        for mean in neighbourhoods:
            more_slope, more_intercept = _line(mean, weight, level, difference)
            slope += more_slope
            intercept += more_intercept
            difference = difference - more_slope * level - more_intercept
        misfit = cv2.blur(magnitude(difference * follows), (3, 3))
    # Hands that fill the picture cast wide shadows too, but no smooth light explains what they change.
    explained = magnitude((after - before - difference) * follows) > _LEAST_LEVELS + misfit
    if np.count_nonzero(explained) < _LEAST_SHARE * np.count_nonzero(magnitude(follows)):
        return None
    half = np.clip(slope / 200, -0.8, 0.8)
    return Light((1 + half) / (1 - half), intercept / (1 - half))


def _roughness_if_lit(difference: np.ndarray) -> np.ndarray | None:
    """How uneven a difference is around each cell. None unless much of it is even, as light makes it."""
    least = _LEAST_SHARE * CELLS[0] * CELLS[1]
    if np.count_nonzero(magnitude(difference) > _LEAST_LEVELS) < least:
        return None
    roughnesses, is_lit = [], False
    for band in ((7, 1), (1, 7)):
        even = cv2.blur(difference, band)
        roughnesses.append(roughness := 3 * cv2.blur(magnitude(difference - even), (3, 3)))
        # Noise is rough everywhere, and says nothing against the light.
        beyond_noise = np.maximum(roughness - quantile(roughness, 0.4), roughness / 4)
        is_lit |= int(np.count_nonzero(magnitude(even) > _LEAST_LEVELS + beyond_noise)) >= least
    return cv2.min(*roughnesses) if is_lit else None


def _line(
    mean: Callable[[np.ndarray], np.ndarray], weight: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the slope and intercept of a weighted ridge regression over its neighbourhood."""
    weighted_x = weight * x
    count, sum_x, sum_y = mean(weight) + _RIDGE, mean(weighted_x), mean(weight * y)
    sum_xx, sum_xy = mean(weighted_x * x) + _RIDGE, mean(weighted_x * y)
    determinant = count * sum_xx - sum_x * sum_x
    slope, intercept = count * sum_xy - sum_x * sum_y, sum_xx * sum_y - sum_x * sum_xy
    return cv2.resize(slope / determinant, CELLS), cv2.resize(intercept / determinant, CELLS)
