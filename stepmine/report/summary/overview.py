"""The first screen's findings: which deviations are common."""

from collections import Counter
from dataclasses import dataclass

from stepmine.findings.cases import CaseResult


@dataclass(frozen=True)
class Common:
    """A kind of deviation at one step, with the number of cases that have it."""

    kind: str
    step: str
    sure: int
    doubtful: int


def commonest_deviations(cases: list[CaseResult]) -> list[Common]:
    """Every deviation, by the number of deviating cases that have it, then by that of unsure ones."""
    found: dict[str, Counter[tuple[str, str]]] = {"deviates": Counter(), "unsure": Counter()}
    for case in cases:
        if case.verdict in found:
            found[case.verdict].update(
                {(deviation.kind, deviation.activity) for deviation in case.deviations}
            )
    sure, doubtful = found.values()
    ranked = sorted(sure | doubtful, key=lambda key: (-sure[key], -doubtful[key], key))
    return [Common(*key, sure[key], doubtful[key]) for key in ranked]
