"""Finds the deviations that most of a night shares. They point to the procedure or the camera."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from stepmine.findings.cases import CaseResult
from stepmine.findings.norms import Shared
from stepmine_conformance.results import TIME_KINDS

_FEWEST_CASES = 3
_LEAST_STRENGTH = math.log(20)
"""A finding counts where at most one good case in 20 has such evidence, whatever the budget is."""


def shared_deviations(cases: Sequence[CaseResult]) -> list[Shared]:
    """By the machine's own findings and doubts, the commonest first."""
    groups = defaultdict(list)
    for case in cases:
        if case.assessment and case.assessment.was_weighed:
            groups[case.station, case.reference_name].append(case.assessment)
    shared = []
    for (station, reference), own in groups.items():
        counts = Counter(
            name
            for assessment in own
            for name in {
                (found.kind, found.activity)
                for found in assessment.listed
                if (
                    found in assessment.findings
                    if found.kind in TIME_KINDS
                    else (found.strength or 0) >= _LEAST_STRENGTH
                )
            }
        )
        shared += [
            Shared(
                station=station, reference=reference, kind=kind, activity=step, cases=count, of_cases=len(own)
            )
            for (kind, step), count in sorted(counts.items())
            if count >= _FEWEST_CASES and 2 * count > len(own)
        ]
    return sorted(shared, key=lambda one: -one.cases)
