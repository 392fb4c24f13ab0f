"""Alignment by r4pm, for nets with too many states to list. It picks any one of the optimal alignments."""

import math
from collections import Counter
from typing import Any
from uuid import UUID

from stepmine_conformance.net import Net, Trace, Transition
from stepmine_conformance.results import Move

UNIT_COSTS: Any = {"log_move_cost": 1, "model_move_cost": 1, "silent_move_cost": 0, "sync_move_cost": 0}
MAX_CELLS = 100_000_000
"""States times places, which is what the search's memory grows with."""


class NetSearch:
    """Aligns traces with one net."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.r4pm_net, self.labels = _for_r4pm(net)

    def fewest_steps(self) -> int:
        """The shortest conforming case by the marking equation, which is exact for nets made of blocks."""
        return least_cost(self.net, ())

    def align(self, trace: Trace, max_states: int) -> list[Move] | None:
        """An optimal alignment, or None if finding one takes more than `max_states`."""
        from r4pm.bindings import align_trace

        limit = min(max_states, MAX_CELLS // (len(self.r4pm_net["places"]) + len(trace)))
        try:
            found = align_trace(self.r4pm_net, list(trace), {"cost_fn": UNIT_COSTS, "max_states": limit})
        except TypeError as error:
            if "SearchError" not in str(error):
                raise
            return None
        moves = []
        for (sides,) in map(dict.values, found["moves"]):
            seen = trace[sides["trace_event_index"]] if "trace_event_index" in sides else None
            moves.append(Move(seen, self.labels.get(sides.get("transition"))))
        return [move for move in moves if move != (None, None)]


def least_cost(net: Net, trace: Trace) -> int:
    """What these steps cost in any order, at the least: by the marking equation, which only counts steps."""
    from scipy.optimize import LinearConstraint, milp
    from scipy.sparse import dok_array

    names = [name for name in dict.fromkeys((*net.steps, *trace)) if name not in net.allow_anywhere]
    places = {place: row for row, place in enumerate(net.places)}
    steps = {name: row for row, name in enumerate(names, len(places))}
    # The unknowns: how often each transition fires, and how often each step is missing, and extra.
    costs = [0] * len(net.transitions) + [1] * 2 * len(steps)
    effects = dok_array((len(places) + len(steps), len(costs)))
    for column, transition in enumerate(net.transitions):
        change = Counter(transition.outputs)
        change.subtract(transition.inputs)
        for place, tokens in change.items():
            effects[places[place], column] = tokens
        if transition.label in steps:
            effects[steps[transition.label], column] = 1
    for column, row in enumerate(steps.values(), len(net.transitions)):
        effects[row, column], effects[row, column + len(steps)] = -1, 1
    final, initial, done = Counter(net.final), Counter(net.initial), Counter(trace)
    wanted = [*(final[place] - initial[place] for place in places), *(done[name] for name in steps)]
    return math.ceil((milp(costs, constraints=LinearConstraint(effects, wanted, wanted)).fun or 0) - 1e-6)


def _for_r4pm(net: Net) -> tuple[Any, dict[str, str | None]]:
    """The net in r4pm's form, and each transition's label. Harmless steps loop on a place of their own."""
    anywhere = "\0anywhere"
    loops = [Transition(step, step, (anywhere,), (anywhere,)) for step in net.allow_anywhere]
    places = {place: str(UUID(int=number)) for number, place in enumerate((*net.places, anywhere), 1)}

    def tokens(names: tuple[str, ...]) -> Counter[str]:
        return Counter(places[name] for name in names)

    def arc(kind: str, source: str, target: str, weight: int) -> dict[str, object]:
        return {"from_to": {"type": kind, "nodes": [source, target]}, "weight": weight}

    labels, arcs = {}, []
    for number, transition in enumerate((*net.transitions, *loops), len(places) + 1):
        id_ = str(UUID(int=number))
        labels[id_] = transition.label
        arcs += [arc("PlaceTransition", place, id_, n) for place, n in tokens(transition.inputs).items()]
        arcs += [arc("TransitionPlace", id_, place, n) for place, n in tokens(transition.outputs).items()]
    return {
        "places": {id_: {"id": id_} for id_ in places.values()},
        "transitions": {id_: {"id": id_, "label": label} for id_, label in labels.items()},
        "arcs": arcs,
        "initial_marking": tokens((*net.initial, anywhere)),
        "final_markings": [tokens((*net.final, anywhere))],
    }, labels
