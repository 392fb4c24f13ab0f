"""What checking a case and comparing two models give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Verdict = Literal["conforms", "deviates", "unsure", "unchecked"]
Kind = Literal[
    "missing",
    "extra",
    "repeated",
    "out_of_order",
    "unknown",
    "too_soon",
    "too_late",
    "too_short",
    "too_long",
]
TIME_KINDS: frozenset[Kind] = frozenset({"too_soon", "too_late", "too_short", "too_long"})
DoubtCause = Literal[
    "weak_evidence",
    "few_videos",  # too few good cases calibrate an alarm
    "low_confidence",  # the recogniser is much less sure of this video than of the labelled ones
    "faint_skips",  # the faults that were planted in training often looked no worse
    "beside_alarm",  # it is a weaker part of the reading that raised an alarm
    "dismissed_before",  # it would be an alarm, but reviewers dismissed footage like it
    "timing_error",  # a time rule is broken by less than the recogniser's error
    "untimed",  # a time rule's step was not recognised
    "lossy_seam",  # the recorder lost a few seconds there
    "edited",  # a reviewer's edit elsewhere made it a fault, and nobody vouched for its step
]


class Move(NamedTuple):
    """One column of an alignment. The moves with a `seen` step are the case's steps, in order."""

    seen: str | None
    """None where the reference expected a step and the case has none."""
    expected: str | None
    """None where the case has a step that the reference does not allow there."""


@dataclass(frozen=True)
class Deviation:
    """One thing that went wrong or, in an `unsure` case, a doubtful moment."""

    kind: Kind
    activity: str
    """Empty for unknown work, and for what is about the whole case."""
    at_s: float | None
    """The time to look at, on the same clock as the steps; None in a log without times."""
    until_s: float | None = None
    """The end of the stretch to look at; equal to `at_s` for a step that is missing between two others."""
    confidence: float = 1.0
    step: int | None = None
    """The step concerned, counted within its case from 0; None where the log has no row for it."""
    detail: str = ""
    """A phrase such as `too early, before "Rinse"` or `not in the reference; did you mean "Rinse"?`."""
    strength: float | None = None
    """For what a video's frames show: one good case in exp(strength) has evidence as strong."""
    cell: str = ""
    """The key of `OrderEvidence.scores` that has that evidence."""

    def __str__(self) -> str:
        """The deviation as a clause.

        >>> print(Deviation("out_of_order", "Dry", 3.0, detail='too early, before "Rinse"'))
        "Dry" is out of order (too early, before "Rinse")
        >>> print(Deviation("unknown", "", 3.0, detail='after "Rinse"'))
        There is unknown work (after "Rinse")
        """
        subject = f'"{self.activity}"' if self.activity else "The case"
        clause = (
            "There is unknown work"
            if self.kind == "unknown"
            else f"{subject} is {self.kind.replace('_', ' ')}"
        )
        return f"{clause} ({self.detail})" if self.detail else clause


@dataclass(frozen=True)
class Doubt:
    """A deviation whose evidence is too weak to hold against the case, and why."""

    deviation: Deviation
    cause: DoubtCause


@dataclass(frozen=True)
class OrderEvidence:
    """What a video's frame probabilities show about the order of its steps."""

    alarms: tuple[Deviation, ...] = ()
    """The deviations whose evidence is strong enough for the false-alarm budget."""
    doubts: tuple[Doubt, ...] = ()
    unlearnt: str = ""
    """The steps that the case needs and the model never learnt, listed for display."""
    slipped: bool = False
    """Whether the recognised steps break the reference, though the evidence does not."""
    strength: float = 0.0
    """One good case in exp(strength) has evidence as strong."""
    scores: Mapping[str, float] = field(default_factory=dict)
    """The strongest evidence in nats, by kind of fault and step. It depends on no threshold."""


@dataclass(frozen=True)
class GedNar:
    """The paper's similarity of two process models, and its two halves. Each runs from 0 to 1."""

    f_ged: float
    f_nar: float
    fitness: float


def in_words(deviations: Sequence[Deviation]) -> str:
    """The most confident deviation, and how many others there are, as a sentence."""
    strongest = max(deviations, key=lambda deviation: (deviation.confidence, deviation.strength or 0))
    return f"{strongest}, and {len(deviations) - 1} more." if deviations[1:] else f"{strongest}."
