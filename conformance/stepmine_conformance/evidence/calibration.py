"""Judges evidence by what good cases score: the station's recent ones, or those of the training.

Some steps look faulty more often than others, so each cell has an allowance: what good cases often reach
there. A case's margin is its greatest evidence beyond the allowances, and its strength says how rare that
margin is among good cases: one in exp(strength) reaches it.
"""

import math

import numpy as np

FEWEST_CASES = 4
"""Fewer good cases than this back no alarm."""
FIRST_BUDGET, LAST_BUDGET = 0.05, 0.005
_EXPECTED_ALARMS = 5
"""A budget that is not set falls as far as it leaves so many false alarms among the good cases to go by."""
_ENOUGH_RECENT = 200
"""The training's cases fill the recent ones up to this number."""
_QUIET_NATS = -5.0
"""Evidence below this earns a cell no allowance."""
_USUAL_CASES, _USUAL_SHARE = 2, 0.02
"""An allowance is exceeded by so many good cases or by this share, so no single wild score sets it."""
_TAIL_CASES, _TAIL_SHARE = 12, 0.02
"""The exponential tail is fitted to so many margins or to this share, and to a quarter at most."""
_LEAST_TAIL_START, _LEAST_TAIL_SCALE = -3.0, 1.25
"""A flawless recogniser gets this tail. With its own, evidence against a fault could raise an alarm."""
_PRIOR_CASES = 2
"""The least scale counts as much as so many margins."""
_FEWEST_IN_TAIL, _CAUTIOUS_SCALE = 4, 5.0
"""A tail of fewer margins is filled up with wide ones, so that fewer cases ask for stronger evidence."""


class Calibration:
    """The thresholds of one model and reference. Scores are in nats, as cases x cells."""

    def __init__(self, training: np.ndarray, recent: np.ndarray, budget: float | None = None) -> None:
        good = np.vstack([recent, training[: max(0, _ENOUGH_RECENT - len(recent))]])
        self.cases = count = len(good)
        self.budget = budget or float(np.clip(_EXPECTED_ALARMS / (count + 1), LAST_BUDGET, FIRST_BUDGET))
        share = np.clip(_USUAL_CASES / max(count, 1), _USUAL_SHARE, 0.5)
        ranked = np.sort(good, axis=0).clip(_QUIET_NATS) - _QUIET_NATS
        self.allowances = _quantile(ranked, 1 - share)
        # A new case has no part in its own allowances, so neither may the cases that stand in for it.
        is_above = good - _QUIET_NATS >= self.allowances
        own = np.where(is_above, _quantile(ranked[:-1], 1 - share), self.allowances)
        margins = np.sort((good - own).max(axis=1))

        in_tail = int(min(count // 4, max(_TAIL_CASES, _TAIL_SHARE * count)))
        body, tail = np.split(margins, [count - in_tail])
        start = max(body.max(initial=-np.inf), _LEAST_TAIL_START)
        # The median stands the faults that nobody has confirmed, which lie far out among the good cases.
        scale = float(np.median(tail - start)) / math.log(2) if in_tail else 0.0
        weights = in_tail, _PRIOR_CASES, max(0, _FEWEST_IN_TAIL - in_tail)
        scale = float(np.average([scale, _LEAST_TAIL_SCALE, _CAUTIOUS_SCALE], weights=weights))
        self._scale = max(scale, _LEAST_TAIL_SCALE)
        self._margins, below = np.unique(np.append(body[:-1], start), return_index=True)
        self._strengths = np.log((count + 1) / (max(count, 1) - below))

    def margins(self, nats: np.ndarray) -> np.ndarray:
        """Evidence, with the cells last, less what good cases often reach."""
        return nats - self.allowances

    def strength(self, margin: float) -> float:
        """One good case in exp(strength) has such a margin."""
        beyond = max(0.0, margin - self._margins[-1]) / self._scale
        return float(np.interp(margin, self._margins, self._strengths) + beyond)

    @property
    def alarm_from(self) -> float:
        """The margin from which a case is called `deviates`."""
        if self.cases < FEWEST_CASES:
            return math.inf
        strength = -math.log(self.budget)
        beyond = max(0.0, strength - self._strengths[-1]) * self._scale
        return max(float(np.interp(strength, self._strengths, self._margins) + beyond), _LEAST_TAIL_START)

    @property
    def is_backed(self) -> bool:
        """Whether there are enough good cases to see a false alarm as rare as the budget."""
        return (self.cases + 1) * self.budget >= 1


def _quantile(scores: np.ndarray, share: float) -> np.ndarray:
    return np.quantile(scores, share, axis=0) if len(scores) else np.zeros(scores.shape[1])
