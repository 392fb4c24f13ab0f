"""Assesses a filmed case's times: the reference's time rules, and the seams between a recorder's files."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import NormalDist

from stepmine.checking.steps import AlignedSteps
from stepmine.findings.cases import Case
from stepmine.verdicts.assessment import Assessment
from stepmine.verdicts.probability import Curve
from stepmine_conformance.results import Deviation, Doubt, Kind
from stepmine_conformance.timing import Breach, Unchecked

_SPREADS = NormalDist().inv_cdf(0.95)
"""The measured errors hold nine times in ten, so a breach of just that size is real 19 times in 20."""
_NEAR_SEAM_S = 1.0


def assess_timing(
    case: Case, steps: AlignedSteps, errors_s: Mapping[str, tuple[float, float]], order: Assessment
) -> Assessment:
    """A breach of a time rule is a finding if it is beyond the error of its ends, and otherwise a doubt.

    A rule whose step was not recognised is a doubt too, unless the `order` already accounts for the case.
    """
    timing = steps.timing(case, errors_s)
    doubts = [Doubt(_likely(one), "timing_error") for one in timing.breaches if not one.beyond_error]
    if order.is_clear:
        doubts += [Doubt(_untimed(one, case, steps), "untimed") for one in timing.unchecked]
    return Assessment(tuple(_likely(one) for one in timing.breaches if one.beyond_error), tuple(doubts))


def doubted_at_seams(assessment: Assessment, case: Case, steps: AlignedSteps) -> Assessment:
    """Turn each finding at a lossy seam into a doubt: the lost seconds may hide a step, or shorten a time."""
    if not (assessment.findings and case.lossy_seams_s):
        return assessment
    ends_s = steps.times(case)[1]

    def is_doubtful(deviation: Deviation) -> bool:
        at_s = deviation.at_s or 0
        from_s = (
            ends_s[ends_s <= at_s].max(initial=case.start_s or 0) if deviation.kind == "missing" else at_s
        )
        to_s = deviation.until_s or at_s
        return any(from_s - _NEAR_SEAM_S <= seam_s <= to_s + _NEAR_SEAM_S for seam_s in case.lossy_seams_s)

    doubts = tuple(Doubt(found, "lossy_seam") for found in assessment.findings if is_doubtful(found))
    findings = tuple(found for found in assessment.findings if not is_doubtful(found))
    return replace(assessment, findings=findings, doubts=assessment.doubts + doubts)


def _likely(breach: Breach) -> Deviation:
    confidence = NormalDist().cdf(_SPREADS * breach.by_s / breach.error_s) if breach.error_s else 1.0
    return _with_confidence(breach.deviation, round(min(confidence, 0.999), 3))


def _with_confidence(deviation: Deviation, confidence: float) -> Deviation:
    """Its strength is that which has this probability before any review."""
    return replace(deviation, confidence=confidence, strength=round(Curve().strength(confidence), 3))


def _untimed(unchecked: Unchecked, case: Case, steps: AlignedSteps) -> Deviation:
    rule, (starts_s, ends_s) = unchecked.rule, steps.times(case).tolist()
    seen = [number for number, step in enumerate(steps.trace(case)) if step in (rule.step, rule.after)]
    first, last = (seen[0], seen[-1]) if seen else (0, -1)
    kinds: tuple[Kind, Kind] = ("too_soon", "too_late") if rule.after else ("too_short", "too_long")
    detail = f"could not be timed, needs {rule.span}"
    kind = kinds[not rule.span.least_s]
    return _with_confidence(
        Deviation(kind, rule.step or "", starts_s[first], ends_s[last], detail=detail), 0.25
    )
