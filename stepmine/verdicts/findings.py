"""A case's deviations as reviewers see them: each with an id, and with what was decided about it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from stepmine_conformance.results import Deviation

FindingState = Literal["open", "confirmed", "dismissed"]


@dataclass(frozen=True)
class Finding:
    """A deviation or doubt that a case lists, or listed until it was dismissed."""

    deviation: Deviation
    state: FindingState = "open"
    decided_by: tuple[str, ...] = ()
    """The ids of the review entries in force that decide on it, the earliest first."""
    ordinal: int = 0
    """Its number among the case's findings of the same kind, step and time."""

    @property
    def id(self) -> str:
        """Its name within its case. A decision does not change it."""
        found = self.deviation
        return f"{found.kind}:{found.activity}:{found.at_s}:{self.ordinal}"


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Sort a case's findings by time, and give each an id of its own."""
    seen: Counter[str] = Counter()
    numbered = []
    for one in sorted(findings, key=lambda finding: finding.deviation.at_s or 0):
        ordinal = seen[name := one.id]
        seen[name] += 1
        numbered.append(Finding(one.deviation, one.state, one.decided_by, ordinal) if ordinal else one)
    return tuple(numbered)
