"""Notices a reference that seems to call the model's steps by other names."""

from collections.abc import Sequence

from stepmine.recordings.problems import Problem
from stepmine_conformance.net import Net
from stepmine_eventlog.names import listed, step_key


def unmatched_names(net: Net, every: Net, steps: Sequence[str]) -> tuple[list[str], list[str]]:
    """The filmed steps of `net` that a model with these `steps` lacks, and the model's that no reference has.

    `every` allows all variants and revisions.
    """
    learnt, named = (set(map(step_key, names)) for names in (steps, (*every.steps, *every.allow_anywhere)))
    unknown = [step for step in net.steps if step_key(step) not in learnt and step not in net.not_filmed]
    return unknown, [step for step in steps if step_key(step) not in named]


def question_of_names(net: Net, every: Net, steps: Sequence[str]) -> Problem | None:
    """With names left over on both sides, good work would look like a step missing and another extra."""
    unknown, spare = unmatched_names(net, every, steps)
    if not (unknown and spare):
        return None
    detail = f"has {listed(unknown)}, which the model does not know, and lacks the model's {listed(spare)}"
    return Problem(kind="names_unclear", detail=detail)
