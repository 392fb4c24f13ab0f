"""What the assessors see in a case, before any verdict."""

from dataclasses import dataclass

from stepmine.recordings.problems import Problem
from stepmine_conformance.results import Deviation, Doubt, OrderEvidence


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

    @classmethod
    def of_order(cls, evidence: OrderEvidence) -> "Assessment":
        """The assessment of a video's order of steps."""
        unlearnt = (Problem(kind="unlearnt", detail=evidence.unlearnt),) if evidence.unlearnt else ()
        return cls(evidence.alarms, evidence.doubts, unlearnt, evidence.p_deviates, evidence.slipped)

    @property
    def was_weighed(self) -> bool:
        return self.p_deviates is not None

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
        )
