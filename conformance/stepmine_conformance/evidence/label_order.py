"""The order of steps that labels show, for where no reference is at hand."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.frames import IDLE

Place = tuple[int, int]
"""A class, and how many times it has come in a row."""
Succession = tuple[Place, Place]
OUTSIDE_THE_CASE: Place = (IDLE, 0)


def place_after(place: Place, step: int) -> Place:
    return step, place[1] + 1 if step == place[0] else 1


def successions(labels: np.ndarray) -> list[Succession]:
    """Which step follows which in one video's labels, from its start to its end.

    >>> successions(np.array([[0, 5, 2], [5, 9, 2]]))
    [((0, 0), (2, 1)), ((2, 1), (2, 2)), ((2, 2), (0, 0))]
    """
    places = [OUTSIDE_THE_CASE]
    for step in labels[labels[:, 2] > IDLE, 2].tolist():
        places.append(place_after(places[-1], step))
    return list(pairwise([*places, OUTSIDE_THE_CASE]))


def order_allowing(allowed: Collection[Succession], steps: Sequence[str]) -> Automaton:
    """The automaton with just these successions. `steps` are the classes from 1."""
    places = sorted({OUTSIDE_THE_CASE, *(place for succession in allowed for place in succession)})
    states = {place: number for number, place in enumerate(places)}
    moves: list[dict[str, int]] = [{} for _ in states]
    for source, target in sorted(allowed):
        if target != OUTSIDE_THE_CASE:
            moves[states[source]][steps[target[0] - 1]] = states[target]
    return Automaton(moves, frozenset(states[source] for source, to in allowed if to == OUTSIDE_THE_CASE))
