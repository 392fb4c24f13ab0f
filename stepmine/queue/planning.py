"""Fills the time for review with the flagged cases that matter most, and with spot checks."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from stepmine_conformance.results import Verdict

CRITICAL_WEIGHT = 10
"""A deviation on a critical step ranks as if it were so many times as likely."""
LOOKS_TO_SETTLE = 3
"""After so many looks that agree, one decision may settle the rest of a recurring alarm."""
_SPOT_SHARE = 0.2
"""Of the time."""
_RECURRING_SHARE = 0.2
"""Of the time. Past it, the cases of one recurring alarm wait until all other flagged cases are in."""
_MOST_DRAWN = 0.1
_ALWAYS_DRAWN = 3
"""Of a small night, no more than that share is drawn, or so many cases if that is more."""


@dataclass(frozen=True)
class QueueCase:
    """A checked case as the queue sees it. All but `state` is from before any review."""

    station: str
    case_id: str
    verdict: Verdict
    p_deviates: float
    findings: tuple[tuple[str, str], ...] = ()
    """The kind and the step of each of its findings, sorted and each once."""
    p_critical: float | None = None
    """The likelihood of its likeliest finding on a critical step."""
    clips_s: float = 0.0
    """How long its findings' clips play."""
    whole_s: float | None = None
    """How long it plays as a spot check; None if it has no video."""
    lot: float = 0.0
    """A random number that is always the same for this case. The lowest are drawn for spot checks."""
    was_settled: bool = False
    """Whether people had settled it before this check, so that it needs no more of their time."""
    state: Literal["open", "watched", "unseen"] = "open"
    """`unseen` if it was settled with the rest of a recurring alarm."""

    @property
    def priority(self) -> float:
        return max(self.p_deviates, CRITICAL_WEIGHT * (self.p_critical or 0))

    @property
    def alarm(self) -> tuple[object, ...]:
        """What the cases of a recurring alarm have in common."""
        return self.station, self.verdict, self.findings


@dataclass(frozen=True)
class QueueItem:
    """A case in the queue."""

    case: QueueCase
    is_spot_check: bool = False
    recurring: int | None = None
    """Its recurring alarm, as an index into `Queue.recurring`."""

    @property
    def seconds(self) -> float:
        return self.case.clips_s + ((self.case.whole_s or 0) if self.is_spot_check else 0)


@dataclass(frozen=True)
class Queue:
    """What to watch, in order."""

    items: list[QueueItem]
    """The flagged cases by rank, and then the spot checks in the order in which they were drawn."""
    recurring: list[list[QueueCase]]
    """The cases of each recurring alarm, the likeliest first, with those that the queue has no time for."""
    cases: Sequence[QueueCase]
    """All that it was chosen from."""

    @property
    def seconds(self) -> float:
        return sum(item.seconds for item in self.items)

    def left_out(self) -> list[QueueCase]:
        """The cases that nobody will have watched or settled when the queue is done."""
        queued = {(item.case.station, item.case.case_id) for item in self.items}
        return [c for c in self.cases if c.state == "open" and (c.station, c.case_id) not in queued]

    def faults_left(self) -> float:
        """The expected number of faults among those."""
        return sum(case.p_deviates for case in self.left_out())


def plan_queue(cases: Sequence[QueueCase], minutes: float) -> Queue:
    """The queue for the checked cases of all stations. It never plays longer than `minutes`.

    >>> doubts = [QueueCase("press", name, "unsure", p, (("missing", name),), clips_s=25)
    ...           for name, p in (("a", 0.2), ("b", 0.9), ("c", 0.5))]
    >>> queue = plan_queue(doubts, minutes=1)
    >>> [item.case.case_id for item in queue.items], queue.faults_left()
    (['b', 'c'], 0.2)
    """
    spot_checks = _drawn(cases, 60 * minutes)
    drawn = {(item.case.station, item.case.case_id) for item in spot_checks}
    flagged = [case for case in ranked(cases, minutes) if (case.station, case.case_id) not in drawn]
    chosen, left_s = [], 60 * minutes - sum(item.seconds for item in spot_checks)
    for case in flagged:
        if case.clips_s <= left_s:
            chosen.append(case)
            left_s -= case.clips_s
    alike: dict[object, list[QueueCase]] = {case.alarm: [] for case in chosen}
    for case in flagged:
        alike.get(case.alarm, []).append(case)
    recurring = [group for group in alike.values() if len(group) > LOOKS_TO_SETTLE]
    numbers = {group[0].alarm: number for number, group in enumerate(recurring)}
    items = [QueueItem(case, recurring=numbers.get(case.alarm)) for case in chosen]
    return Queue([*items, *spot_checks], recurring, cases)


def ranked(cases: Iterable[QueueCase], minutes: float) -> list[QueueCase]:
    """The flagged cases in the order in which the queue takes them."""
    flagged = (case for case in cases if case.findings and not case.was_settled)
    looks: Counter[object] = Counter()
    spent_s: dict[object, float] = {}
    first: list[QueueCase] = []
    later: list[QueueCase] = []
    for case in sorted(flagged, key=lambda c: (-c.priority, c.verdict != "deviates", c.lot)):
        looks[case.alarm] += 1
        spent_s[case.alarm] = spent_s.get(case.alarm, 0) + case.clips_s
        crowds = looks[case.alarm] > LOOKS_TO_SETTLE and spent_s[case.alarm] > _RECURRING_SHARE * 60 * minutes
        (later if crowds else first).append(case)
    return first + later


def _drawn(cases: Iterable[QueueCase], budget_s: float) -> list[QueueItem]:
    """Each filmed case without an alarm has the same chance, whatever its station, score or length.

    That is what lets the checks of all stations and nights be pooled. So their number goes by the mean
    length of all these cases, and not by the lengths of those that are drawn.
    """
    passed = [QueueItem(case, True) for case in cases if case.verdict != "deviates" and case.whole_s]
    if not passed:
        return []
    fitting = max(1, int(_SPOT_SHARE * budget_s / fmean(item.seconds for item in passed)))
    count = min(fitting, max(_ALWAYS_DRAWN, int(_MOST_DRAWN * len(passed))))
    drawn = heapq.nsmallest(count, passed, key=lambda item: item.case.lot)
    while sum(item.seconds for item in drawn) > budget_s / 2:  # the flagged cases keep half of the time
        drawn.pop()
    return drawn
