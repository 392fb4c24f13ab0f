"""Assesses whether a case in which nothing is found was checked against all that it should meet."""

from stepmine.checking.references import References
from stepmine.checking.steps import AlignedSteps
from stepmine.findings.cases import Case
from stepmine.recordings.problems import Problem
from stepmine.verdicts.assessment import Assessment


def assess_coverage(case: Case, steps: AlignedSteps, references: References, is_filmed: bool) -> Assessment:
    """The blind spots that remain even where the steps are known to be true."""
    if not references.revisions(case.variant):
        problem = Problem(kind="variant_unknown", detail=case.unit.get("variant", "not known"))
    elif not is_filmed and (untimed := steps.timing(case).unchecked):
        problem = Problem(kind="untimed", detail=str(untimed[0].rule))
    else:
        return Assessment()
    return Assessment(blind_spots=(problem,))
