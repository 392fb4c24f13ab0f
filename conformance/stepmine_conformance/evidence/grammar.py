"""The reference as weights on the moves between its states: those that fit, and faulty ones of each kind.

A faulty move takes a step that the state does not allow, so every path with one breaks the
reference, and no other path does. After it the case goes on from a state close by.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.cells import KINDS, cell_of
from stepmine_conformance.evidence.frames import IDLE
from stepmine_conformance.evidence.nearby import OUTSIDE
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.results import Kind

PRIORS: dict[Kind, float] = {
    "missing": 0.01,
    "out_of_order": 0.005,
    "repeated": 0.002,
    "extra": 0.0005,
}
"""The odds of each kind of fault at a step, before any evidence. Calibration corrects them for alarms."""
FURTHER = 0.2
"""The factor for each further step that is left out or gone back over."""
_DENSE_CELLS = 20_000


class Grammar:
    """The weights for one automaton, whose steps are among `steps`, the classes from 1.

    A state is one of the automaton's with the step that led there. Further ones lie in the middle of a swap:
    the later step is done, and the earlier one is owed.
    """

    def __init__(self, automaton: Automaton, steps: Sequence[str], profile: Profile) -> None:
        places, rows = _with_last_step(automaton, steps)
        swaps = [
            (state, later, (earlier, to))
            for state, row in enumerate(rows)
            for earlier, between in row.items()
            if between != OUTSIDE and places[between][0] != places[state][0]
            for later, to in rows[between].items()
            if later not in row and to != OUTSIDE
        ]
        owing = {debt: n for n, debt in enumerate(dict.fromkeys(debt for *_, debt in swaps), len(rows))}
        self.states = size = len(rows) + len(owing)
        self._shape = (size, profile.classes)

        edges = [(state, step, to) for state, row in enumerate(rows) for step, to in row.items()]
        source, step, target = np.array(edges, int).reshape(-1, 3).T
        inside = target != OUTSIDE
        barred = np.zeros(self._shape)
        barred[: len(rows), 1:] = 1
        barred[source, step] = 0
        own, last = np.array([*places, *[(OUTSIDE, IDLE)] * len(owing)]).T
        accepting = np.isin(own, list(automaton.accepting))

        # Among the moves that fit, those that followed the same steps in the labels are likelier.
        arrivals, liking = np.eye(profile.classes)[last], profile.follows[last] + 1
        total = (np.bincount(source, liking[source, step], size) + liking[:, IDLE] * accepting).clip(1)
        source, step, target = source[inside], step[inside], target[inside]
        weight = liking[source, step] / total[source]

        def ahead(chosen: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((weight[chosen], (source[chosen], target[chosen])), (size, size))

        forward = ahead(step > IDLE)
        back = sparse.csr_array((1 / np.bincount(target)[target], (target, source)), (size, size))
        same = sparse.diags_array((np.arange(size) < len(rows)).astype(float))
        further = same + FURTHER * forward @ (same + FURTHER * forward)
        onward = self._moves(source, step, target, weight)
        into = sparse.eye_array(profile.classes)

        def after(jumps: sparse.csr_array) -> sparse.csr_array:
            """A jump to another state, and from there a step that was barred before it."""
            return (onward @ sparse.kron(into, jumps.T)).multiply(barred.T.ravel())

        def staying(weights: np.ndarray) -> sparse.csr_array:
            states, steps = weights.nonzero()
            return self._moves(states, steps, states, weights[states, steps])

        faulty: dict[Kind, sparse.csr_array] = {
            "out_of_order": self._listed([(state, later, owing[debt]) for state, later, debt in swaps]),
            "repeated": staying(barred * arrivals),
            "extra": after(back @ back @ (same + FURTHER * back))
            + staying(barred * (1 - arrivals)) * 4 / len(steps),
        }
        # Without phases, only its length would tell a repeated step from a slow one.
        priors = PRIORS if profile.has_phases else PRIORS | {"repeated": PRIORS["repeated"] / 100}
        paid = self._listed([(state, earlier, to) for (earlier, to), state in owing.items()])
        waiting = staying(np.eye(1, profile.classes).repeat(size, axis=0))
        self.fitting = _dense_if_small(onward + paid + waiting)
        """Rows: the state reached. Columns: the class, and the state left."""
        self.ends = liking[:, IDLE] * accepting / total
        self.cells = len(KINDS) * len(steps)

        # A gap counts for the first step that it leaves out, and any other fault for the step that is taken.
        gaps = {int(k): ahead(step == k) @ further for k in np.unique(step)}
        parts: list[tuple[Kind, int | None, sparse.coo_array]] = [
            *(("missing", k, after(jumps).tocoo()) for k, jumps in gaps.items()),
            *((kind, None, moves.tocoo()) for kind, moves in faulty.items()),
        ]
        self._targets = np.concatenate([moves.row for *_, moves in parts])
        self._columns = np.concatenate([moves.col for *_, moves in parts])
        self._weights = np.concatenate([priors[kind] * moves.data for kind, _, moves in parts])
        self._cells = np.concatenate(
            [
                np.broadcast_to(cell_of(kind, k or moves.col // size, len(steps)), moves.nnz)
                for kind, k, moves in parts
            ]
        )
        self.early_ends = np.zeros((self.cells, size))
        """By cell and state, the weight of ending there with steps still to do."""
        for k, jumps in gaps.items():
            rest = jumps @ self.ends + FURTHER**3 * (jumps.sum(axis=1) > 0)
            self.early_ends[cell_of("missing", k, len(steps))] = (
                PRIORS["missing"] * (same @ ~accepting) * rest
            )

    def _moves(
        self, source: np.ndarray, step: np.ndarray, target: np.ndarray, weight: np.ndarray
    ) -> sparse.csr_array:
        size, classes = self._shape
        return sparse.csr_array((weight, (target, step * size + source)), (size, classes * size))

    def _listed(self, edges: Sequence[tuple[int, int, int]]) -> sparse.csr_array:
        source, step, target = np.array(edges, int).reshape(-1, 3).T
        return self._moves(source, step, target, np.ones(len(source)))

    def through_faults(self, arriving: np.ndarray, onward: np.ndarray) -> np.ndarray:
        """By cell, the weight of a faulty move between these weights of `fitting`'s columns and rows."""
        return np.bincount(
            self._cells, self._weights * arriving[self._columns] * onward[self._targets], self.cells
        )

    def any_fault(self, factors: np.ndarray) -> sparse.csr_array | np.ndarray:
        """All faulty moves in the form of `fitting`, each with the factor of its cell."""
        weights = self._weights * factors[self._cells]
        return _dense_if_small(
            sparse.csr_array((weights, (self._targets, self._columns)), self.fitting.shape)
        )


def _with_last_step(
    automaton: Automaton, steps: Sequence[str]
) -> tuple[list[tuple[int, int]], list[dict[int, int]]]:
    """Each state with a class that leads there, from the start; and the moves between these pairs."""
    classes = {step: number for number, step in enumerate(steps, 1)}
    moves = [{classes[s]: to for s, to in row.items() if s in classes} for row in automaton.moves]
    places = list(
        dict.fromkeys([(0, IDLE), *((to, k) for row in moves for k, to in row.items() if to != OUTSIDE)])
    )
    numbers = {place: number for number, place in enumerate(places)}
    return places, [
        {k: numbers.get((to, k), OUTSIDE) for k, to in moves[state].items()} for state, _ in places
    ]


def _dense_if_small(moves: sparse.csr_array) -> sparse.csr_array | np.ndarray:
    return moves.toarray() if np.prod(moves.shape) <= _DENSE_CELLS else moves.tocsr()
