"""Finds, for each case, a typical conforming one to lay beside it."""

from collections import Counter, defaultdict
from functools import cache

from stepmine.findings.cases import CaseResult, Findings
from stepmine.report.times.timing import checked_steps, cycle_times

_MOST_ORDERS = 20
"""Rarer orders of steps than these are not typical."""

_Kind = tuple[str | None, str | None]


def typical_cases(findings: Findings) -> dict[str, CaseResult]:
    """By a case's name, the conforming case of its kind that took the likest route in the median time."""
    models = _models(findings)

    @cache
    def expected(alignment: int) -> Counter[str]:
        return Counter(move.expected for move in findings.alignments[alignment] if move.expected)

    @cache
    def likest(kind: _Kind, alignment: int) -> CaseResult:
        def unlikeness(model: CaseResult) -> tuple[int, int]:
            own, other = expected(alignment), expected(model.alignment)
            return (own - other).total() + (model.alignment_cost or 0), (other - own).total()

        return min(models[kind], key=unlikeness)

    return {
        case.case_id: likest(_kind(case), case.alignment)
        for case in findings.cases
        if case.alignment is not None and _kind(case) in models
    }


def _models(findings: Findings) -> dict[_Kind, list[CaseResult]]:
    """For each kind, one case for each order of steps, the commonest order first."""
    alike = defaultdict(list)
    for case in findings.cases:
        # A case that a reviewer cleared looked wrong to the recogniser, so it is a poor example.
        if case.verdict == "conforms" and case.alignment is not None and not case.corrected:
            alike[_kind(case), case.alignment].append(case)
    seconds = cycle_times(checked_steps(findings)).to_dict()
    models: dict[_Kind, list[CaseResult]] = defaultdict(list)
    for cases in sorted(alike.values(), key=lambda cases: (-len(cases), cases[0].alignment_cost or 0)):
        if len(known := models[_kind(cases[0])]) < _MOST_ORDERS:
            known.append(sorted(cases, key=lambda case: seconds.get(case.case_id, 0))[len(cases) // 2])
    return dict(models)


def _kind(case: CaseResult) -> _Kind:
    return case.station, case.reference_name
