"""Makes every verdict: the machine's, and the one that holds after reviews."""

from dataclasses import dataclass

from stepmine.recordings.problems import Problem
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.findings import Finding, in_order
from stepmine.verdicts.review import Review, Revision
from stepmine_conformance.results import Deviation, DoubtCause, Verdict

_PART_OF_AN_ALARM: set[DoubtCause] = {"beside_alarm", "lossy_seam"}
"""A case that deviates lists these doubts too. It lists the others only once its findings are dismissed."""


@dataclass(frozen=True)
class Decision:
    """A verdict, and what it rests on. `stepmine.findings.verdict_words` makes its sentence."""

    verdict: Verdict
    p_deviates: float | None
    findings: tuple[Finding, ...]
    """What the case lists, in the order of time, with what reviewers dismissed."""
    doubt_causes: frozenset[DoubtCause]
    blind_spots: tuple[Problem, ...]
    recogniser_slipped: bool
    is_revised: bool
    """Whether a review took away or added something that the case lists."""

    @property
    def deviations(self) -> list[Deviation]:
        return [finding.deviation for finding in self.findings if finding.state != "dismissed"]


def decide(assessment: Assessment, review: Review | None = None) -> Decision:
    """Decide a case. Without a `review`, this is the machine's verdict.

    A finding makes the case `deviates`. Failing that a doubt makes it `unsure`, and failing that a blind
    spot makes it `unchecked`. A review changes only which findings, doubts and blind spots there are.

    >>> decide(Assessment(findings=(Deviation("missing", "Rinse", 4.0),))).verdict
    'deviates'
    >>> decide(Assessment(blind_spots=(Problem(kind="frozen"),))).verdict, decide(Assessment()).verdict
    ('unchecked', 'conforms')
    """
    revision = review.revise(assessment) if review else Revision(assessment)
    held = revision.assessment
    is_alarm = bool(assessment.findings and held.findings)
    unlisted = {doubt.cause for doubt in assessment.doubts} - _PART_OF_AN_ALARM if is_alarm else set()
    doubts = [doubt for doubt in held.doubts if doubt.cause not in unlisted]
    listed = [*held.findings, *(doubt.deviation for doubt in doubts)]
    verdict: Verdict = (
        "deviates"
        if held.findings
        else "unsure"
        if doubts
        else "unchecked"
        if held.blind_spots
        else "conforms"
    )
    p_deviates = max([held.p_deviates or 0.0, *(deviation.confidence for deviation in listed)])
    return Decision(
        verdict=verdict,
        p_deviates=None if verdict == "unchecked" else p_deviates,
        findings=in_order([*map(revision.finding_of, listed), *revision.dismissed]),
        doubt_causes=frozenset(doubt.cause for doubt in doubts),
        blind_spots=held.blind_spots,
        recogniser_slipped=held.recogniser_slipped,
        is_revised=revision.is_revised,
    )
