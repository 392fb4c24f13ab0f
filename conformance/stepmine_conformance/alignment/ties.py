"""The order of a case's steps that fits the reference best, among those that their times allow.

The search walks through the reference with the set of steps that are not yet used. Two facts keep it small.
A step that is due and may come next is best taken at once, and of several with one name the one whose time
runs out first. And a step need only be given up when its time is the next to run out.
"""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, pairwise
from operator import or_
from typing import Any

import networkx as nx
import numpy as np

from stepmine_conformance.automaton import automaton_if_small
from stepmine_conformance.net import Net, Trace
from stepmine_conformance.states import TokenGame

MAX_STEPS = 20_000
"""The search keeps, for each step, the set of all that may come before it."""

Window = tuple[float, float]
"""The earliest and the latest time at which a step may have started."""
_Taken = tuple[Any, ...]
"""The steps that matched the reference: the last one and then, nested alike, those before it."""
_Node = tuple[int, Any, _Taken]
"""The steps that are left, the state of the reference, and the way there."""


class TieSearch:
    """Finds best orders under one reference: on its automaton or, if that is too large, on its markings."""

    def __init__(self, net: Net) -> None:
        self._net, self._automaton, self._game = net, automaton_if_small(net), TokenGame(net)

    def _moves(self, state: Any) -> Iterable[tuple[str | None, Hashable]]:
        if self._automaton:
            return self._automaton.moves[state].items()
        firings = [(transition.label, after) for transition, after in self._game.firings(state)]
        return [*firings, *((step, state) for step in self._net.allow_anywhere)]

    def _is_final(self, state: Any) -> bool:
        return state in self._automaton.accepting if self._automaton else state == self._game.final

    def best_order(self, trace: Trace, windows: Sequence[Window], max_work: int) -> list[int] | None:
        """The steps' indices in an order of least alignment cost. None if that takes more than `max_work`."""
        if len(trace) > MAX_STEPS:
            return None
        # A set of steps is a number with a bit for each. The lowest bit's time runs out first.
        steps = sorted(range(len(trace)), key=lambda step: windows[step][1])
        named: dict[str | None, int] = defaultdict(int)
        for bit, step in enumerate(steps):
            named[trace[step]] |= 1 << bit
        begun = _begun_by([windows[step] for step in steps])
        known = {*self._net.steps, *self._net.allow_anywhere}

        start: Any = 0 if self._automaton else self._game.initial
        todo: deque[_Node] = deque([((1 << len(trace)) - 1, start, ())])
        dearer: list[_Node] = []
        seen, work = set(), 0
        while todo or dearer:
            if not todo:
                todo, dearer = deque(dearer), []
            left, state, taken = todo.popleft()
            if (left, state) in seen:
                continue
            seen.add((left, state))
            if not left and self._is_final(state):
                return _completed(taken, windows)
            free: list[tuple[int, _Node]] = []
            first = _lowest(left)
            ready = left & begun[first] if left else 0
            for name, after in self._moves(state):
                work += 1 + len(trace) // 1000 + (0 if self._automaton else len(state) // 10)
                if matching := ready & named[name]:
                    bit = _lowest(matching)
                    free.append((steps[bit], (left ^ (1 << bit), after, (steps[bit], taken))))
                elif name is None:
                    free.append((len(trace), (left, after, taken)))
                else:
                    dearer.append((left, after, taken))
            if left:  # Every order pays for a step that the reference lacks.
                given_up = (left ^ (1 << first), state, taken)
                (dearer.append if trace[steps[first]] in known else todo.appendleft)(given_up)
            # Going deep first, with the file's next step, finds an order that fits without trying the others.
            todo.extendleft(node for _, node in sorted(free, key=lambda pair: -pair[0]))
            if work > max_work:
                break
        return None


def _lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def _begun_by(windows: Sequence[Window]) -> list[int]:
    """For each window, the set of those that open before it closes."""
    earliest, latest = np.array(windows).reshape(-1, 2).T
    by_start = np.argsort(earliest)
    sets = [0, *accumulate((1 << bit for bit in by_start.tolist()), or_)]
    counts: np.ndarray = np.searchsorted(earliest[by_start], list(latest), "right")
    return [sets[count] for count in counts.tolist()]


def _completed(taken: _Taken, windows: Sequence[Window]) -> list[int]:
    """All steps, with those that were taken in their order, and else as in the file where the times allow."""
    chain: list[int] = []
    while taken:
        step, taken = taken
        chain.append(step)
    if len(chain) == len(windows):
        return chain[::-1]
    # A line of moments, numbered below zero, stands between steps whose order the times show.
    moments = {time: -1 - n for n, time in enumerate(sorted({time for one in windows for time in one}))}
    graph = nx.DiGraph(list(pairwise(reversed(chain))))
    graph.add_edges_from(pairwise(moments.values()))
    for step, (earliest, latest) in enumerate(windows):
        graph.add_edges_from([(moments[earliest], step), (step, moments[latest] - 1)])
    return [node for node in nx.lexicographical_topological_sort(graph) if node >= 0]
