"""How the machine's verdicts fared in review."""

import hashlib
from collections.abc import Sequence

from pydantic import BaseModel

from stepmine.findings.cases import CaseResult


class Tally(BaseModel, frozen=True):
    """Counts of cases."""

    alarms: int = 0
    """Those that the machine called `deviates`."""
    alarms_reviewed: int = 0
    """Those of them that people have settled, either way."""
    alarms_confirmed: int = 0
    spot_checks: int = 0
    """Those that it called `conforms`, and that were drawn at random and watched."""
    spot_misses: int = 0

    @property
    def confirmed(self) -> float | None:
        """The share of the settled alarms that were right."""
        return self.alarms_confirmed / self.alarms_reviewed if self.alarms_reviewed else None


def tally(cases: Sequence[CaseResult]) -> Tally:
    reviewed = [(case, case.review.in_force) for case in cases if case.review]
    alarms = [case for case, _ in reviewed if case.machine_verdict == "deviates"]
    confirmed = sum(
        case.verdict == "deviates"
        and (case.reviewed or any(one.state == "confirmed" for one in case.findings))
        for case in alarms
    )
    drawn = [c for c, said in reviewed if c.machine_verdict == "conforms" and any(e.spot_check for e in said)]
    return Tally(
        alarms=sum(case.machine_verdict == "deviates" for case in cases),
        alarms_reviewed=confirmed + sum(case.verdict == "conforms" for case in alarms),
        alarms_confirmed=confirmed,
        spot_checks=len(drawn),
        spot_misses=sum(case.verdict == "deviates" for case in drawn),
    )


def review_version(cases: Sequence[CaseResult]) -> str:
    """Changes with every review that reaches one of the cases."""
    said = sorted(
        name or ""
        for case in cases
        if case.review
        for name in (case.review.replaced_by, *(entry.id for entry in case.review.entries))
    )
    return hashlib.sha256(" ".join(said).encode(errors="replace")).hexdigest()[:16]
