"""Shares with exact binomial (Clopper-Pearson) bounds, which hold however few cases there are."""

from bisect import bisect_left
from typing import NamedTuple

from scipy.special import betaincinv

CONFIDENCE = 0.95
_MOST_TRIALS = 10**9


class Share(NamedTuple):
    """An estimate, and an interval that holds the true share at least 95 times in 100."""

    value: float | None
    """None where nothing was counted."""
    low: float
    high: float


def exact_share(count: int, total: int) -> Share:
    """
    >>> [round(part, 3) for part in exact_share(1, 20)], exact_share(0, 0)
    ([0.05, 0.001, 0.249], Share(value=None, low=0.0, high=1.0))
    """
    tail = (1 - CONFIDENCE) / 2
    low = 1 - _upper_bound(total - count, total, tail)
    return Share(count / total if total else None, low, _upper_bound(count, total, tail))


def trials_to_show(limit: float, count: int = 0) -> int | None:
    """How many trials, of which `count` fail, show with 95% confidence that a share is under `limit`.

    >>> trials_to_show(0.01), trials_to_show(0.01, count=1), trials_to_show(0)
    (299, 473, None)
    """
    totals = range(_MOST_TRIALS)
    needed = bisect_left(totals, True, key=lambda total: _upper_bound(count, total, 1 - CONFIDENCE) < limit)
    return needed if needed < _MOST_TRIALS else None


def _upper_bound(count: int, total: int, tail: float) -> float:
    return float(betaincinv(count + 1, total - count, 1 - tail)) if count < total else 1.0
