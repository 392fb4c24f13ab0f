"""Mends the timestamps of a stream's packets. They come in the order of decoding, in seconds."""

from collections.abc import Container

import numpy as np

SLACK_S = 1.0
"""How far a timestamp, or the length in a header, may be off without being held against the file."""
_WINDOW = 100
"""Packets that are weighed to either side of a step back in time."""


def mended(
    stamps_s: np.ndarray, period_s: float, reordered: int = 0, keys: Container[int] = ()
) -> np.ndarray:
    """Timestamps that run on. One that strays from its neighbours becomes NaN.

    With B-frames, a packet may come up to `reordered` places before its turn. The `keys` never do.

    >>> mended(np.array([0, 1, 2, 120, 4, 5, 6, 7, 8.0]), 1).tolist()
    [0.0, 1.0, 2.0, nan, 4.0, 5.0, 6.0, 7.0, 8.0]
    >>> mended(np.array([5, 6, 7, 5, 6, 7.0]), 1).tolist()
    [5.0, 6.0, 7.0, 8.0, 9.0, 10.0]
    """
    return _spread_bursts(_run_on(stamps_s, period_s, reordered, keys), period_s)


def _run_on(stamps_s: np.ndarray, period_s: float, reordered: int, keys: Container[int]) -> np.ndarray:
    """Where time steps back, either a few stamps on one side are wrong, or the clock was restarted."""
    result, shift_s, done = stamps_s.copy(), 0.0, 0
    for fall in (np.flatnonzero(np.diff(stamps_s) < -SLACK_S) + 1).tolist():
        result[done : fall + _WINDOW] += shift_s
        done = fall + _WINDOW
        before, after = result[max(0, fall - _WINDOW) : fall], result[fall : fall + _WINDOW]
        if np.isnan(before[-1] + after[0]):
            continue
        reach = 0 if fall in keys else reordered
        # The last packets of a stream with B-frames may all be due before one that came earlier.
        late = (before > np.nanmax(after[: reach + 1])) & (len(after) > reach)
        early = after < np.nanmin(before[-reach - 1 :])
        fewer, more = sorted([late.sum(), early.sum()])
        if 2 * fewer > more:
            restart_s = np.nanmax(before) + period_s - np.nanmin(after[: reordered + 1])
            after += restart_s
            shift_s += restart_s
        elif late.sum() == (fewer or more):
            before[late] = np.nan
        else:
            after[early] = np.nan
    result[done:] += shift_s
    return result


def _spread_bursts(stamps_s: np.ndarray, period_s: float) -> np.ndarray:
    """Frames that were held up, and stamped as they arrived, lie in a heap after a gap. They belong in it."""
    order = np.argsort(stamps_s, kind="stable")
    times_s = stamps_s[order]
    steps_s = np.diff(times_s)
    apart = np.append(np.flatnonzero(~(steps_s < period_s / 4)), len(steps_s))
    for gap in np.flatnonzero(steps_s > SLACK_S):
        count = apart[np.searchsorted(apart, gap, "right")] - gap
        if count > 2:
            spacing_s = min(period_s, steps_s[gap] / count)
            times_s[gap + 1 : gap + 1 + count] = times_s[gap] + spacing_s * np.arange(1, count + 1)
    result = np.empty_like(stamps_s)
    result[order] = times_s
    return result
