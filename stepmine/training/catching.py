"""Counts the planted faults that a model's verdicts catch."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from stepmine.recordings.seen import frames_of, labelled_of
from stepmine_conformance.evidence.catching import Catcher, CatchResult
from stepmine_conformance.results import Kind
from stepmine_ml.card import Catch
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import HeldOut
from stepmine_ml.training.planting import Planted

_NAMED: dict[str, Kind] = {"skip": "missing", "swap": "out_of_order"}
"""These count only if they are caught as what they are."""


def caught_faults(
    catcher: Catcher, seen: Iterable[tuple[Planted, Recognition]], alarm_from: float | None = None
) -> Iterator[tuple[Planted, CatchResult]]:
    """What became of each edit that is a fault."""
    for fault, found in seen:
        frames, kind = frames_of(found), _NAMED.get(fault.edit)
        if outcome := catcher.catches(frames, fault.labels, fault.segments, fault.stretch, kind, alarm_from):
            yield fault, outcome


def count_caught(
    steps: Sequence[str],
    budget: float | None,
    held_out: Sequence[HeldOut],
    seen: Iterable[tuple[Planted, Recognition]],
) -> list[Catch]:
    """For each kind of edit and each step."""
    catcher = Catcher(steps, [labelled_of(video) for video in held_out], budget)
    outcomes: dict[tuple, list[CatchResult]] = defaultdict(list)
    for fault, outcome in caught_faults(catcher, seen):
        outcomes[fault.edit, steps[fault.step - 1]].append(outcome)
    return [
        Catch(
            edit=edit,
            step=step,
            planted=len(own),
            caught=sum(outcome.caught for outcome in own),
            margins=sorted(round(outcome.margin, 1) for outcome in own),
        )
        for (edit, step), own in outcomes.items()
    ]
