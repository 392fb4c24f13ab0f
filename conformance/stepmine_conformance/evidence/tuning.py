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


TUNING = Tuning()
