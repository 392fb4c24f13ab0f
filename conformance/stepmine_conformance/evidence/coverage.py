"""What a model can vouch for: which steps of a reference, and how clean a case must be to conform."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from stepmine_conformance.automaton import automaton_if_small
from stepmine_conformance.net import Net

MOSTLY = 0.5
_PASSED_SHARE = 1 / 8
WEAK_MARGIN = -1.0
"""However well faults show, a case with more evidence than this needs a look."""
_UNTRIED_MARGIN = -2.5
"""The limit for a model whose training planted no faults."""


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


def clear_below(net: Net, planted: Mapping[str, Sequence[float]]) -> float:
    """The margin that nearly all faults exceeded which training `planted`, by step.

    Where a recogniser can hardly tell good work from bad, a case must be unusually clean to conform.
    """
    margins = [one for step in net.steps if _is_ever_required(net, step) for one in planted.get(step, ())]
    return min(float(np.quantile(margins, _PASSED_SHARE)), WEAK_MARGIN) if margins else _UNTRIED_MARGIN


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
