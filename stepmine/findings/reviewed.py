"""How the machine's verdicts fared in review."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Self

from pydantic import BaseModel

from stepmine.findings.cases import CaseResult


class Tally(BaseModel, frozen=True):
    """Counts of cases. Those of stations and nights are pooled with `+`."""

    alarms: int = 0
    """Those that the machine called `deviates`."""
    alarms_reviewed: int = 0
    """Those of them that people have watched and settled, either way."""
    alarms_confirmed: int = 0
    alarms_dismissed_unseen: int = 0
    """Those that were dismissed with the rest of a recurring alarm."""
    passed: int = 0
    """The checked cases without an alarm."""
    found: int = 0
    """Those of them in which people found a fault, in the queue or in a spot check."""
    spot_checks: int = 0
    """Those of them that were drawn at random and watched."""
    spot_misses: int = 0
    """The spot checks that found a fault."""
    spot_misses_confirmed: int = 0
    """Those of them whose fault was then confirmed."""

    @classmethod
    def of(cls, counts: Mapping[tuple[str, str, bool], int]) -> Self:
        """From the number of cases with each `machine_verdict`, `review_outcome` and `spot_check`."""
        sums: Counter[str] = Counter()
        for (verdict, outcome, is_drawn), count in counts.items():
            is_alarm, has_passed = verdict == "deviates", verdict in ("conforms", "unsure")
            is_found = has_passed and outcome in ("confirmed", "reported")
            counted = {
                "alarms": is_alarm,
                "alarms_reviewed": is_alarm and outcome in ("confirmed", "dismissed"),
                "alarms_confirmed": is_alarm and outcome == "confirmed",
                "alarms_dismissed_unseen": is_alarm and outcome == "dismissed_unseen",
                "passed": has_passed,
                "found": is_found,
                "spot_checks": has_passed and is_drawn,
                "spot_misses": is_found and is_drawn,
                "spot_misses_confirmed": is_found and is_drawn and outcome == "confirmed",
            }
            sums.update({name: count for name, counts_here in counted.items() if counts_here})
        return cls(**sums)

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: count + getattr(other, name) for name, count in self})

    @property
    def confirmed(self) -> float | None:
        """The share of the settled alarms that were right."""
        return self.alarms_confirmed / self.alarms_reviewed if self.alarms_reviewed else None


def tally(cases: Sequence[CaseResult]) -> Tally:
    return Tally.of(Counter((c.machine_verdict or c.verdict, c.review_outcome, c.spot_check) for c in cases))


def review_version(cases: Sequence[CaseResult]) -> str:
    """Changes with every review that reaches one of the cases."""
    said = sorted(
        name or ""
        for case in cases
        if case.review
        for name in (case.review.replaced_by, *(entry.id for entry in case.review.entries))
    )
    return hashlib.sha256(" ".join(said).encode(errors="replace")).hexdigest()[:16]
