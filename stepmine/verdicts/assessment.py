"""What the assessors see in a case, before any verdict."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from stepmine.recordings.problems import Problem
from stepmine.verdicts.probability import Curve
from stepmine_conformance.results import TIME_KINDS, Deviation, Doubt, OrderEvidence

Probability = Callable[[float], float]


@dataclass(frozen=True)
class Assessment:
    """The findings, doubts and blind spots of one case. Two assessments are joined with `+`."""

    findings: tuple[Deviation, ...] = ()
    """The deviations whose evidence is strong enough to hold against the case."""
    doubts: tuple[Doubt, ...] = ()
    """The deviations that someone should look at."""
    blind_spots: tuple[Problem, ...] = ()
    """What could not be checked. A case with a blind spot never conforms."""
    p_deviates: float | None = None
    """None unless the frames of a video were weighed."""
    recogniser_slipped: bool = False
    """Whether the recognised steps break the reference, though the evidence does not."""
    scores: Mapping[str, float] = field(default_factory=dict)
    strength: float | None = None
    """Both as in `OrderEvidence`."""

    @classmethod
    def of_order(cls, evidence: OrderEvidence) -> "Assessment":
        """The assessment of a video's order of steps, with the probabilities that hold before any review."""
        unlearnt = (Problem(kind="unlearnt", detail=evidence.unlearnt),) if evidence.unlearnt else ()
        found = cls(
            evidence.alarms,
            evidence.doubts,
            unlearnt,
            None,
            evidence.slipped,
            evidence.scores,
            evidence.strength,
        )
        return found.with_probabilities(Curve().probability, Curve().probability)

    def with_probabilities(self, of_order: Probability, of_timing: Probability) -> "Assessment":
        """The same assessment of a weighed case, with a probability for each strength."""

        def likely(found: Deviation) -> Deviation:
            probability = of_timing if found.kind in TIME_KINDS else of_order
            return replace(found, confidence=probability(found.strength or 0))

        return replace(
            self,
            findings=tuple(map(likely, self.findings)),
            doubts=tuple(Doubt(likely(doubt.deviation), doubt.cause) for doubt in self.doubts),
            p_deviates=of_order(self.strength or 0),
        )

    @property
    def was_weighed(self) -> bool:
        return self.p_deviates is not None

    @property
    def listed(self) -> list[Deviation]:
        """Its findings and its doubts."""
        return [*self.findings, *(doubt.deviation for doubt in self.doubts)]

    @property
    def strongest(self) -> Deviation | None:
        """Of those that are about the order of steps."""
        of_order = (one for one in self.listed if one.kind not in TIME_KINDS)
        return max(of_order, key=lambda one: one.strength or 0, default=None)

    @property
    def is_clear(self) -> bool:
        return not (self.findings or self.doubts or self.blind_spots)

    def __add__(self, other: "Assessment") -> "Assessment":
        return Assessment(
            self.findings + other.findings,
            self.doubts + other.doubts,
            self.blind_spots + other.blind_spots,
            other.p_deviates if self.p_deviates is None else self.p_deviates,
            self.recogniser_slipped or other.recogniser_slipped,
            self.scores or other.scores,
            other.strength if self.strength is None else self.strength,
        )
