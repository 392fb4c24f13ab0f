"""Optimal alignments: the fewest steps to add to a case and take from it, for it to fit the reference."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from stepmine_conformance.alignment.on_automaton import AutomatonSearch
from stepmine_conformance.alignment.on_net import NetSearch, least_cost
from stepmine_conformance.alignment.ties import TieSearch, Window
from stepmine_conformance.automaton import automaton_if_small
from stepmine_conformance.net import Net, Trace
from stepmine_conformance.results import Move

QUICK_STATES = 30_000
MAX_STATES = 1_000_000
MAX_FAILURES = 2


@dataclass(frozen=True)
class Alignment:
    """A case's steps against the nearest way through the reference."""

    moves: tuple[Move, ...]
    cost: int
    """The count of moves on one side only."""
    fitness: float
    """1 less the cost's share of the worst cost: all steps extra, and the shortest way all missing."""


class Aligner:
    """Aligns traces with one reference.

    After two long searches have failed, further traces get a quick one only, so that a hopeless net costs
    seconds and not hours.
    """

    def __init__(self, net: Net) -> None:
        automaton = automaton_if_small(net)
        self._search = AutomatonSearch(automaton) if automaton else NetSearch(net)
        self._shortest = self._search.fewest_steps()
        self._known: dict[Trace, Alignment | None] = {}
        self._failures = 0
        self._net, self._automaton, self._ties = net, automaton, TieSearch(net)

    @property
    def _limit(self) -> int:
        return MAX_STATES if self._failures < MAX_FAILURES else QUICK_STATES

    def align(self, trace: Trace) -> Alignment | None:
        """None where the search is past its limit."""
        if trace not in self._known:
            moves = self._search.align(trace, self._limit)
            self._failures += moves is None
            cost = _cost(moves or ())
            fitness = 1 - cost / max(1, len(trace) + self._shortest)
            self._known[trace] = None if moves is None else Alignment(tuple(moves), cost, fitness)
        return self._known[trace]

    def best_order(self, trace: Trace, windows: Sequence[Window]) -> Sequence[int] | None:
        """Of the orders that the windows allow, one that aligns at the least cost, as the steps' indices.

        The given order must be among them, and stays unless another is better. None past the search's limit.
        """
        given = range(len(trace))
        if self._automaton and self._automaton.accepts(trace):
            return given
        order = self._ties.best_order(trace, windows, QUICK_STATES)
        if order is None:
            if (own := self.align(trace)) and own.cost <= least_cost(self._net, trace):
                return given
            order = self._ties.best_order(trace, windows, self._limit)
            self._failures += order is None
        best = order and self.align(tuple(trace[step] for step in order))
        if best and best.cost and (moves := self._search.align(trace, QUICK_STATES)):
            return given if _cost(moves) == best.cost else order
        return order


def _cost(moves: Iterable[Move]) -> int:
    return sum(move.seen != move.expected for move in moves)


def align(net: Net, traces: Iterable[Trace]) -> dict[Trace, Alignment | None]:
    """Align each distinct trace, the short ones first."""
    aligner = Aligner(net)
    return {trace: aligner.align(trace) for trace in sorted(dict.fromkeys(traces), key=len)}
