"""Which stretch of a recording shows a deviation, or a step."""

import math

import pandas as pd

from stepmine.report.clips.cutting import Stretch
from stepmine_conformance.results import Deviation

_LEAD_IN_S = 1.5
_LONGEST_CLIP_S = 30
"""A longer stretch is played faster."""


def deviation_stretch(
    deviation: Deviation, steps: pd.DataFrame, case_end_s: float, duration_s: float, clip_s: float
) -> Stretch:
    """A needless step shows at its start. Any other deviation takes its whole stretch to judge."""
    from_s = deviation.at_s or 0
    until_s = deviation.until_s or from_s
    if deviation.kind in ("extra", "repeated"):
        return step_stretch(from_s, until_s, duration_s, clip_s)
    others = steps[steps["activity"] != deviation.activity]
    if deviation.kind == "missing" and not (others["start_s"] + others["end_s"] > 2 * from_s).any():
        until_s = max(until_s, case_end_s)  # It may have been done at any time before the case ends.
    return _covering(from_s, until_s, duration_s, clip_s)


def step_stretch(from_s: float, until_s: float, duration_s: float, clip_s: float) -> Stretch:
    """The step in the middle or, of one too long for that, its start."""
    return _covering(from_s, min(until_s, from_s + clip_s - 2 * _margin_s(clip_s)), duration_s, clip_s)


def _covering(from_s: float, until_s: float, duration_s: float, clip_s: float) -> Stretch:
    """A stretch with a margin on both sides, and no shorter than `clip_s`.

    >>> _covering(10, 10, 60, 8), _covering(10, 50, 50, 8)  # doctest: +NORMALIZE_WHITESPACE
    (Stretch(start_s=6.0, end_s=14.0, still_s=10.0, speed=1),
     Stretch(start_s=7.0, end_s=50.0, still_s=30.0, speed=2))
    """
    length_s = max(clip_s, round(until_s - from_s + 2 * _margin_s(clip_s), 1))
    middle_s = (from_s + until_s) / 2
    start_s = round(max(0, min(middle_s - length_s / 2, duration_s - length_s)), 1)
    return Stretch(start_s, start_s + length_s, round(middle_s, 1), math.ceil(length_s / _LONGEST_CLIP_S))


def _margin_s(clip_s: float) -> float:
    return min(_LEAD_IN_S, clip_s / 4)
