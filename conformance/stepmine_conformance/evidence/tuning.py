"""The constants of the evidence, in one place, so that a benchmark can vary them.

Lengths are shares of a typical labelled step, and thresholds are learnt from the labelled videos, so none of
these depends on a procedure's pace.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Weights multiply scores that are in nats."""

    phase_weights: tuple[float, ...] = (1.0, 0.5, 0.5, 0.5, 0.5, 0.8)
    """Of each phase's log probability, where it is due. The ends tell most about where a step lies."""
    floor: float = 0.003
    """No probability counts as smaller: below this, networks differ by chance."""
    faint_below: float = 0.3
    """The fainter than this a step shows in the labelled videos, the more its usual mistakes count as it."""
    frame_weight: float = 8.0
    idle_weight: float = 6.0
    """Against a typical step's worth of frames that show something else: in a step, and in idle time."""
    sure_power: float = 20.0
    """A frame counts against a step by this power of its highest probability, so only if it is plain."""
    short_weight: float = 3.0
    """Against a step that is briefer than usual. One that drags on is only a slow worker."""
    step_credit: float = 3.0
    """A true step loses about this much to its length, which would favour readings with fewer."""
    unknown_weight: float = 6.0
    """For a step's worth of frames that lie twice as far out as the strangest tenth of labelled work."""
    least_strange: tuple[float, ...] = (0.0, -0.4)
    """For each sign: below this it speaks against unknown work, however rare it is. In idle time, below 0."""
    needed_weight: float = 3.0
    """Against unknown work, for each nat by which the case fits the reference worse without its stretch."""
    quiet_nats: float = -5.0
    """Evidence below this is all alike. Without it, a flawless recogniser would raise alarms at a whisper."""
    even_odds_nats: float = -1.0
    """No weaker evidence makes a deviation as likely as not."""
    margin_nats: float = 2.5
    """Beyond the strongest false peak of a kind, another is e times rarer for each so many nats."""
    prior_peaks: float = 3.0
    prior_excess: float = 1.0
    """Each tail starts out as if so many false peaks had been seen, each this far above the middle."""
    shares: tuple[float, ...] = (0.65, 0.05, 0.25, 0.05, 0.15, 0.05)
    """Of the budget, for each kind of evidence. They add up to over 1, as one slip often sets off several."""
    doubt: float = 0.25
    """A case is `unsure` where at most this share of the conforming ones has stronger evidence."""
    never_clear_nats: float = 1.0
    """A fault that is the likelier reading needs a look, even if the recogniser often makes such up."""


TUNING = Tuning()
