"""A chart's axis: where a value lies on it, and its marks."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stepmine.report.wording import time_unit

_SHORT_TIMES = {0: "0", 1: "1 s", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h", 36000: "10 h"}
_LONG_TIMES = {0: "0", 60: "1 min", 3600: "1 h", 86400: "1 day", 2592000: "30 days", 94608000: "3 years"}


@dataclass(frozen=True)
class Scale:
    """An axis from `low` to `high`. With a `bend`, it is logarithmic above about that value."""

    low: float
    high: float
    marks: dict[float, str]
    bend: float | None = None

    def at(self, values: ArrayLike) -> np.ndarray:
        """In percent of the axis."""
        low, high, here = (
            np.arcsinh(np.divide(value, self.bend)) if self.bend else np.asarray(value, float)
            for value in (self.low, self.high, values)
        )
        return np.round(100 * (here - low) / (high - low), 2)


def round_marks(low: float, high: float, most: int, least_step: float = 0) -> list[float]:
    """Round numbers that reach from `low` or below to `high` or above, in about `most` steps.

    >>> round_marks(0, 37, 4), round_marks(21, 28, 4)
    ([0, 10, 20, 30, 40], [20, 22, 24, 26, 28])
    """
    rough = max((high - low) / most, least_step) or 1
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(low / step)
    return [number * step for number in range(first, max(first + 1, math.ceil(high / step)) + 1)]


def time_scale(low_s: float, high_s: float, median_s: float) -> Scale:
    """Logarithmic where a few long times would squeeze the rest together."""
    if high_s > 40 * max(1, median_s):
        names = _SHORT_TIMES if high_s < 86400 else _LONG_TIMES
        marks = {float(seconds): name for seconds, name in names.items() if seconds <= high_s}
        return Scale(0, high_s, marks, bend=list(names)[1] / 3)
    size, unit = time_unit(high_s)
    marks = {mark * size: f"{mark:.6g} {unit}" for mark in round_marks(low_s / size, high_s / size, 4, 0.1)}
    return Scale(min(marks), max(marks), marks)
