"""Tells whether two deviations are the same one, though an edit or another model has moved it."""

import math
from collections.abc import Iterable, Sequence

from stepmine.reviews.entries import FindingKey
from stepmine.reviews.overlay import Span
from stepmine_conformance.results import Deviation
from stepmine_eventlog.names import step_key

NEAR_S = 5.0
"""How far a deviation may move and still be the same one."""


def gap_s(a: tuple[float, float], b: tuple[float, float]) -> float:
    """The time between two stretches; below 0 where they overlap.

    >>> gap_s((0, 2), (5, 6)), gap_s((0, 2), (1, 6))
    (3, -1)
    """
    return max(a[0], b[0]) - min(a[1], b[1])


def steps_named(activity: str, steps: Iterable[Span]) -> list[Span]:
    return [step for step in steps if step_key(step.activity) == step_key(activity)]


def surroundings(fault: Deviation, steps: Sequence[Span]) -> tuple[float, float]:
    """The time that a fault takes up. A missing step's is all of the gap in which it should have been."""
    if fault.at_s is None:
        return -math.inf, math.inf
    from_s = fault.at_s
    if fault.kind == "missing":
        from_s = max((step.end_s for step in steps if step.end_s <= fault.at_s), default=from_s)
    return from_s, max(fault.at_s, fault.until_s or 0)


def same_as(
    wanted: Deviation | FindingKey, among: Iterable[Deviation], steps: Sequence[Span]
) -> list[Deviation]:
    """The nearest deviation of that kind and step, with any that cannot be told from it."""
    moment = (-math.inf, math.inf) if wanted.at_s is None else (wanted.at_s, wanted.at_s)
    near = [d for d in _alike(wanted, among) if gap_s(surroundings(d, steps), moment) <= NEAR_S]
    least_s = min((_distance_s(wanted, other) for other in near), default=0)
    return [other for other in near if _distance_s(wanted, other) == least_s]


def pair_off(
    before: Iterable[Deviation], after: Iterable[Deviation]
) -> tuple[list[Deviation], list[Deviation]]:
    """The deviations that only the first have, and those that only the second have.

    A missing step has no time of its own, so it stays the same one wherever an edit moves its place.
    """
    gone, new = list(before), list(after)
    pairs = sorted(((a, b) for a in gone for b in _alike(a, new)), key=lambda pair: _distance_s(*pair))
    for a, b in pairs:
        if a in gone and b in new and (a.kind == "missing" or _distance_s(a, b) <= NEAR_S):
            gone.remove(a)
            new.remove(b)
    return gone, new


def _alike(wanted: Deviation | FindingKey, among: Iterable[Deviation]) -> list[Deviation]:
    return [d for d in among if d.kind == wanted.kind and step_key(d.activity) == step_key(wanted.activity)]


def _distance_s(a: Deviation | FindingKey, b: Deviation) -> float:
    return 0 if a.at_s is None or b.at_s is None else abs(a.at_s - b.at_s)
