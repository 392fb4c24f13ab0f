"""Which time rules an alignment meets, found by playing its way through the net."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from stepmine_conformance.net import Net, Transition
from stepmine_conformance.results import Move
from stepmine_conformance.spans import DurationRange

MAX_STATES_A_STEP = 2_000


class Check(NamedTuple):
    """A rule where it applies. Steps are known by the numbers of their moves."""

    span: DurationRange
    step: int
    after: tuple[int, ...] = ()
    """For a wait, the step before it, or several parallel ones. Empty for how long `step` lasts."""


class _Token(NamedTuple):
    place: str
    after: tuple[int, ...] = ()
    """The last step that led to it, or the last of each parallel branch."""
    waits: tuple[tuple[DurationRange, tuple[int, ...]], ...] = ()
    """The waits that it has passed since, each with the steps before it."""


_State = tuple[_Token, ...]
Layer = list[tuple[int, int, tuple[Check, ...]]]
"""The ways to play one step: from which state to which, and with which rules."""


class Replay:
    """Plays alignments on one net. Silent moves are made only when a step needs them."""

    def __init__(self, net: Net) -> None:
        self.net = net
        self.end = Transition("", None, net.final, ())
        self.labelled: dict[str, list[Transition]] = defaultdict(list)
        self.silent_into: dict[str, list[Transition]] = defaultdict(list)
        for transition in net.transitions:
            if transition.label is not None:
                self.labelled[transition.label].append(transition)
            for place in transition.outputs if transition.label is None else ():
                self.silent_into[place].append(transition)
        self.towards = cache(self._towards)

    def ways(self, moves: Sequence[Move]) -> list[Layer] | None:
        """Every way to play the expected steps, from state 0 to state 0; None if there are too many."""
        states: dict[_State, int] = {tuple(sorted(map(_Token, self.net.initial))): 0}
        layers = []
        steps = [(number, move.expected) for number, move in enumerate(moves) if move.expected is not None]
        for number, label in (*steps, (len(moves), None)):
            layer, reached = [], dict[_State, int]()
            for state, source in states.items():
                for after, checks in self._play(state, label, number):
                    layer.append((source, reached.setdefault(after, len(reached)), checks))
                    if len(layer) > MAX_STATES_A_STEP:
                        return None
            layers.append(layer)
            states = reached
        alive = {0}
        for layer in reversed(layers):
            layer[:] = [way for way in dict.fromkeys(layer) if way[1] in alive]
            alive = {source for source, _, _ in layer}
        return layers if alive else None

    def _play(
        self, state: _State, label: str | None, number: int
    ) -> Iterator[tuple[_State, tuple[Check, ...]]]:
        """Each way to do one step or, for None, to end."""
        if label in self.net.allow_anywhere:
            yield state, ()
        todo, seen = [state], {state}
        while todo and len(seen) <= MAX_STATES_A_STEP:
            state = todo.pop()
            for transition in self.towards(tuple(token.place for token in state), label):
                rest = list(state)
                taken = [rest.pop([token.place for token in rest].index(p)) for p in transition.inputs]
                waits = {wait for token in taken for wait in token.waits}
                if transition is self.end:
                    yield from [] if rest else [((), ())]
                elif transition.label is None:
                    last = tuple(sorted({step for token in taken for step in token.after}))
                    waits |= {(transition.takes, last)} if transition.takes and last else set()
                    made = (_Token(place, last, tuple(sorted(waits))) for place in transition.outputs)
                    if (after := tuple(sorted([*rest, *made]))) not in seen:
                        seen.add(after)
                        todo.append(after)
                else:
                    # A wait before parallel steps ends when the first of them starts.
                    rest = [t._replace(waits=tuple(w for w in t.waits if w not in waits)) for t in rest]
                    checks = [Check(span, number, before) for span, before in sorted(waits)]
                    checks += [Check(transition.takes, number)] if transition.takes else []
                    yield (
                        tuple(sorted([*rest, *(_Token(p, (number,)) for p in transition.outputs)])),
                        tuple(checks),
                    )

    def _towards(self, marking: tuple[str, ...], label: str | None) -> list[Transition]:
        """The enabled transitions that are the step, or are silent and bring it nearer."""
        todo = list(self.labelled.get(label, ())) if label else [self.end]
        enabled, needed = [], set()
        while todo:
            transition = todo.pop()
            lacking = next((place for place in transition.inputs if place not in marking), None)
            if lacking is None:
                enabled.append(transition)
            elif lacking not in needed:
                needed.add(lacking)
                todo += self.silent_into[lacking]
        return enabled
