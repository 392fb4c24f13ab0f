"""The orders in which the checked cases did their steps."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from stepmine.findings.cases import CaseResult, Findings
from stepmine_conformance.results import Move


@dataclass(frozen=True)
class Variant:
    """An order of steps, and how many checked cases had it."""

    number: int
    cases: int
    moves: list[Move]
    faulted: frozenset[str]
    """The steps that a finding of one of its cases names. Any other difference is a slip."""


def count_variants(findings: Findings, cases: Iterable[CaseResult]) -> list[Variant]:
    """The commonest first."""
    counts: Counter[int] = Counter()
    faulted: dict[int, set[str]] = {}
    for case in cases:
        if case.verdict != "unchecked" and case.alignment is not None:
            counts[case.alignment] += 1
            faulted.setdefault(case.alignment, set()).update(d.activity for d in case.deviations)
    return [
        Variant(n, count, findings.alignments[n], frozenset(faulted[n])) for n, count in counts.most_common()
    ]
