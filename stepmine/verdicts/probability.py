"""From the strength of evidence to the probability that it shows a real fault.

One good case in exp(strength) has such evidence. That alone makes no fault likely, as faults are rare too.
So the curve starts from a line with one fault in 200 cases, and moves to what reviewers find.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import expit, logit

FAULT_RATE = 0.005
STRONG_FROM = 0.5
"""Evidence is strong where a fault is likelier than not."""

_KNOTS = np.array([0.0, 3, 6, 9, 13, 20, 40])
_THINNING = 0.2
"""The share of the faults that reach a strength is taken to be that of the good cases, to this power."""
_PRIOR_LOG_ODDS = logit(FAULT_RATE) + np.log(_THINNING) + (1 - _THINNING) * _KNOTS
_LEVEL_SPREAD, _SLOPE_SPREAD = 1.5, 0.7
"""How far a station may be from the prior: in its log odds, and in the logarithm of each slope."""
_MISTAKES, _MISTAKES_SPREAD = 0.01, 1.0
"""The share of its decisions that a reviewer is expected to get wrong, and the spread of its log odds."""
_ENOUGH_REVIEWS, _ENOUGH_EACH_WAY = 30, 5
_MOST = 0.999
"""Only a person is certain."""


class Curve(BaseModel, frozen=True):
    """The probability of a fault at each strength.

    >>> [round(Curve().probability(strength), 3) for strength in (0, 5, 10)]
    [0.001, 0.052, 0.75]
    """

    log_odds: tuple[float, ...] = tuple(_PRIOR_LOG_ODDS.round(3).tolist())
    confirmed: int = 0
    dismissed: int = 0
    """The decisions that it was fitted to."""

    @classmethod
    def fitted(cls, decisions: Sequence[tuple[float, bool]]) -> Self:
        """Each decision is a strength, and whether a reviewer found a fault there.

        Reviewers see mostly the strongest cases, which does no harm: each strength is fitted to its own.
        Their slips are fitted too, or a few among the many weak cases would make all of those look likely.
        """
        if not decisions:
            return cls()
        from scipy.optimize import minimize

        strengths, found = (np.array(column) for column in zip(*decisions, strict=True))

        def log_odds_of(shifts: np.ndarray) -> np.ndarray:
            rises = np.diff(_PRIOR_LOG_ODDS) * np.exp(_SLOPE_SPREAD * shifts[2:])
            return _PRIOR_LOG_ODDS[0] + _LEVEL_SPREAD * shifts[0] + np.cumsum([0, *rises])

        def cost(shifts: np.ndarray) -> float:
            mistakes = expit(logit(2 * _MISTAKES) + _MISTAKES_SPREAD * shifts[1]) / 2
            faults = expit(np.interp(strengths, _KNOTS, log_odds_of(shifts)))
            confirms = mistakes + (1 - 2 * mistakes) * faults
            return shifts @ shifts / 2 - np.log(np.where(found, confirms, 1 - confirms)).sum()

        count = len(_KNOTS) + 1
        best = minimize(cost, np.zeros(count), method="L-BFGS-B", bounds=[(-8, 8)] * count).x
        log_odds = tuple(log_odds_of(best).round(3).tolist())
        return cls(log_odds=log_odds, confirmed=int(found.sum()), dismissed=int((~found).sum()))

    @property
    def is_backed(self) -> bool:
        """Whether reviewers have decided enough for a page to state a percentage."""
        counts = self.confirmed, self.dismissed
        return sum(counts) >= _ENOUGH_REVIEWS and min(counts) >= _ENOUGH_EACH_WAY

    def probability(self, strength: float) -> float:
        return min(round(float(expit(np.interp(strength, _KNOTS, self.log_odds))), 6), _MOST)

    def strength(self, probability: float) -> float:
        """The strength that has this probability."""
        return float(np.interp(logit(probability), self.log_odds, _KNOTS))
