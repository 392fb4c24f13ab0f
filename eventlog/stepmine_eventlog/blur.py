"""What a log's times leave open: when each step may really have started and ended."""

import numpy as np
import pandas as pd

from stepmine_eventlog.table import BLURS

_TICK_S = 1e-6
"""08:05 ends this long before 08:06."""


def time_bounds(events: pd.DataFrame) -> np.ndarray:
    """Four rows with a value for each step: its earliest and latest start, and its earliest and latest end.

    >>> time_bounds(pd.DataFrame({"start_s": [0], "end_s": 120, "start_blur_s": 60})).T.tolist()
    [[0.0, 59.999999, 120.0, 120.0]]
    """
    start, end = events[["start_s", "end_s"]].to_numpy(float).T
    blurs = events.reindex(columns=list(BLURS)).fillna(0).to_numpy(float).T
    start_blur, end_blur = (blurs - _TICK_S).clip(min=0)
    latest_start = np.fmin(start + start_blur, np.maximum(end, start) + end_blur)
    return np.stack([np.where(np.isinf(start_blur), -np.inf, start), latest_start, end, end + end_blur])


def is_timed_within_day(events: pd.DataFrame) -> pd.Series:
    """Which steps have more than a bare date. The others would stretch their case back to midnight."""
    return events.reindex(columns=list(BLURS)).min(axis=1).fillna(0) < 24 * 3600


def tied_cases(events: pd.DataFrame) -> set[str]:
    """The cases that have two steps of which the times do not show which started first."""
    earliest, latest = time_bounds(events)[:2]
    cases = events["case_id"].to_numpy(object)
    tied = (cases[1:] == cases[:-1]) & (earliest[1:] <= latest[:-1])
    return set(cases[1:][tied].tolist())
