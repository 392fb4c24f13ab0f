"""From weights of evidence to a probability, by those that labelled videos reach where nothing is wrong."""

import math
from dataclasses import dataclass

import numpy as np

from stepmine_conformance.evidence.tuning import Tuning

FEWEST_VIDEOS = 4
EVEN_ODDS_AT = 0.075
"""A case is as likely to deviate as not where this share of conforming ones has stronger evidence."""
_KNEE = 5.0


@dataclass(frozen=True)
class Peaks:
    """The strongest false evidence in stretches of the labelled videos."""

    nats: np.ndarray
    """Stretches x kinds of evidence."""
    steps: float
    """How many steps a stretch holds, on average."""
    videos: int
    case_steps: float
    """How many a video holds."""


class Calibration:
    """Puts each kind of evidence on the scale of its own false peaks, and gives it a share of the budget.

    The upper half of a kind's peaks is taken to fall off exponentially. The rate is only estimated.
    Its uncertainty is carried through (a Lomax predictive), so with fewer videos the same budget asks for
    stronger evidence. So does a longer case, which has more chances of a false peak.
    """

    def __init__(self, peaks: Peaks, budget: float, tuning: Tuning) -> None:
        self.videos, self.budget, self._peaks, self._tuning = peaks.videos, budget, peaks, tuning
        nats = self._compressed(peaks.nats)
        shares = np.array(tuning.shares[: nats.shape[1]])
        self._middles = np.median(nats, axis=0) if len(nats) else np.full(nats.shape[1], -1.0)
        excess = (nats - self._middles).clip(0)
        above = (excess > 0).sum(axis=0)
        self._counts = above + tuning.prior_peaks
        self._sums = excess.sum(axis=0) + tuning.prior_excess * tuning.prior_peaks
        # Where most peaks are too quiet to tell apart, fewer than half lie above the middle.
        self._offsets = np.log(shares * (len(nats) + 2) / (above + 1))
        self._even = self._reached_by(EVEN_ODDS_AT, 0) - tuning.even_odds_nats
        # One wild peak among a few leaves a tail so wide that no evidence would reach its end.
        # A new video beats all n in one case of n + 1, so it takes a margin only for what is rarer.
        margins = -tuning.margin_nats * np.log(shares * budget * (self.videos + 1)).clip(max=0)
        self._ceilings = peaks.nats.max(axis=0, initial=0) + margins
        self._at_ceiling = self._reached_by(budget, 0)
        self._strongest = np.sort(self.strengths(peaks.nats).max(axis=1))

    def strengths(self, nats: np.ndarray) -> np.ndarray:
        """Weights, kinds last, on one scale: one stretch in exp(strength) has such a false peak."""
        excess = (self._compressed(nats) - self._middles) / self._sums
        rarity = self._counts * np.where(excess > 0, np.log1p(excess.clip(0)), excess) + self._offsets
        beyond = (nats - self._ceilings) / self._tuning.margin_nats
        rarity = np.where(beyond > 0, np.maximum(rarity, self._at_ceiling + beyond), rarity)
        # However rare it is, evidence that speaks against a fault must raise no alarm.
        return np.minimum(rarity, self._even + np.maximum(nats, self._tuning.quiet_nats))

    def nats_at(self, strength: float) -> np.ndarray:
        """The weight of each kind that has this strength."""
        excess = np.expm1((strength - self._offsets) / self._counts) * self._sums
        nats = _KNEE * np.sinh((excess + self._middles).clip(max=50) / _KNEE)
        nats = np.minimum(
            nats, self._ceilings + self._tuning.margin_nats * max(0, strength - self._at_ceiling)
        )
        return np.maximum(nats, strength - self._even)

    @property
    def is_backed(self) -> bool:
        """Whether there are enough videos to see a false alarm as rare as the budget."""
        return (self.videos + 1) * self.budget >= 1

    def probability(self, strength: float, steps: int) -> float:
        """That a case of so many steps, with evidence of this strength, deviates."""
        return 1 / (1 + math.exp(min(self._reached_by(EVEN_ODDS_AT, steps) - strength, 30)))

    def alarm_from(self, steps: int) -> float:
        """The strength from which such a case is called `deviates`."""
        if self.videos < FEWEST_VIDEOS:
            return math.inf
        # The videos themselves have the last word, where more of them than the budget allows lie above.
        allowed = int(self.budget / self._stretches(steps) * len(self._strongest))
        return max(self._reached_by(self.budget, steps), self._strongest[-1 - allowed] + 1e-6)

    def clear_below(self, steps: int) -> float:
        """The strength below which it conforms."""
        return min(self._reached_by(self._tuning.doubt, steps), self.alarm_from(steps))

    def _reached_by(self, share: float, steps: int) -> float:
        return math.log(self._stretches(steps) / share)

    def _stretches(self, steps: int) -> float:
        return max(1, max(steps, self._peaks.case_steps) / self._peaks.steps)

    def _compressed(self, nats: np.ndarray) -> np.ndarray:
        """Large weights shrink to their logarithm, so one mislabelled video cannot silence every alarm."""
        return _KNEE * np.arcsinh(np.maximum(nats, self._tuning.quiet_nats) / _KNEE)
