"""What reviews and spot checks show of the alarms that are right, and of the faults that escape.

A fault escapes if its case raised no alarm and no review found it, or if its alarm was dismissed unseen.
What a reviewer decided on a case that they watched counts as true. Only a fault that a spot check reports
needs a second look before it raises a lower bound, since such faults are rarer than a reviewer's slips.
"""

from collections.abc import Sequence

import pandas as pd

from stepmine.findings.reviewed import Tally
from stepmine.findings.shares import Share, exact_share, trials_to_show

USUAL_CLAIM = 0.1
_CLAIM_PER_CASE = 0.01


def confirmed_share(tally: Tally) -> Share:
    """Of the alarms that people watched and settled."""
    return exact_share(tally.alarms_confirmed, tally.alarms_reviewed)


def escaped_share(tally: Tally) -> Share:
    """Of all faults. The spot checks show how many faults the cases without an alarm hold.

    An alarm that nobody watched may be right or wrong, and each bound takes it the way that widens it.

    >>> month = Tally(alarms=900, alarms_reviewed=900, alarms_confirmed=500, passed=100_000, spot_checks=3000)
    >>> [round(part, 2) for part in escaped_share(month)]
    [0.0, 0.0, 0.2]
    """
    rate = exact_share(tally.spot_misses, tally.spot_checks)
    least = exact_share(tally.spot_misses_confirmed, tally.spot_checks).low
    unwatched, dismissed = tally.alarms - tally.alarms_reviewed, tally.alarms_dismissed_unseen

    def share(rate: float, caught: float, let_go: float = 0) -> float | None:
        escaped = max(0, rate * tally.passed - tally.found) + let_go
        faults = escaped + tally.found + tally.alarms_confirmed + caught
        return escaped / faults if faults else None

    likely = (unwatched - dismissed) * (1 if tally.confirmed is None else tally.confirmed)
    high = share(rate.high, 0, dismissed)
    return Share(
        None if rate.value is None else share(rate.value, likely),
        share(least, unwatched) or 0.0,
        1.0 if high is None else high,
    )


def checks_needed(tally: Tally, claim: float = USUAL_CLAIM) -> int | None:
    """How many more spot checks must find nothing to show that less than `claim` of the faults escape.

    None if no number would do: no fault was confirmed yet, or too many alarms were dismissed unseen.

    >>> checks_needed(Tally(alarms=900, alarms_reviewed=900, alarms_confirmed=450, passed=5000), 0.1)
    299
    """
    allowed = claim / (1 - claim) * (tally.alarms_confirmed + tally.found) - tally.alarms_dismissed_unseen
    if allowed <= 0:
        return None
    return checks_for_rate(tally, (allowed + tally.found) / tally.passed) if tally.passed else 0


def checks_for_rate(tally: Tally, rate: float) -> int | None:
    """The same, to show that less than `rate` of the cases without an alarm have a fault."""
    needed = trials_to_show(rate, tally.spot_misses)
    return None if needed is None else max(0, needed - tally.spot_checks)


def escape_table(tallies: Sequence[Tally], claim: float) -> pd.DataFrame:
    """A row for each tally: its counts, both shares with their bounds, and the checks that claims need."""
    shares = [f"{name}_{part}" for name in ("confirmed", "escaped") for part in ("share", "low", "high")]
    needs = ["more_checks", "more_checks_per_case"]
    rows = [
        [
            *(count for _, count in tally),
            *confirmed_share(tally),
            *escaped_share(tally),
            checks_needed(tally, claim),
            checks_for_rate(tally, _CLAIM_PER_CASE),
        ]
        for tally in tallies
    ]
    table = pd.DataFrame(rows, columns=[*Tally.model_fields, *shares, *needs])
    return table.astype(dict.fromkeys(shares, "float64") | dict.fromkeys(needs, "Int64")).round(4)
