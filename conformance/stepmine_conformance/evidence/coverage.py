"""Which steps of a reference a model cannot vouch for."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from statistics import median_high

from stepmine_conformance.automaton import automaton_if_small
from stepmine_conformance.net import Net

MOSTLY = 0.5


def blind_to(net: Net, steps: Collection[str]) -> Net:
    """The reference in which these steps may go unseen."""
    unseen = (
        replace(t, id=f"{t.id} unseen", label=None, takes=None) for t in net.transitions if t.label in steps
    )
    return replace(net, transitions=(*net.transitions, *unseen))


def not_covered(net: Net, learnt: Collection[str], catch_rates: Mapping[str, float]) -> tuple[str, ...]:
    """The steps that are not filmed, were never learnt, or could mostly be left out without an alarm."""
    return tuple(
        step
        for step in net.steps
        if step in net.not_filmed
        or step not in learnt
        or (catch_rates.get(step, 1) < MOSTLY and _is_ever_required(net, step))
    )


def conforming_up_to(net: Net, faintest_skips: Mapping[str, float]) -> float:
    """The `p_deviates` that nearly all planted skips reached, for at least half of the required steps.

    Where a recogniser can hardly tell good work from bad, a case must be unusually clean to conform.
    """
    steps = [step for step in net.steps if step in faintest_skips and _is_ever_required(net, step)]
    return median_high([faintest_skips[step] for step in steps] or [1.0])


def _is_ever_required(net: Net, step: str) -> bool:
    """Whether it opens a way that was closed before it. Of a very large reference, that is assumed."""
    if (automaton := automaton_if_small(net)) is None:
        return True
    moves, accepting = automaton.moves, automaton.accepting
    return any(
        moves[row[step]].items() - row.items() or (row[step] in accepting and state not in accepting)
        for state, row in enumerate(moves)
        if step in row
    )
