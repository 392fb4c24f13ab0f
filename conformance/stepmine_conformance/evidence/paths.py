"""Sums over all readings of a video: the passes of a semi-Markov model on the reference's states."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from stepmine_conformance.evidence.frames import IDLE, Step
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import MAX_CELLS, TOO_LONG, Lattice
from stepmine_eventlog.errors import LimitError

MOST_NATS = 100.0
_RESCALE_EVERY = 8


def fault_odds(lattice: Lattice, grammar: Grammar) -> tuple[np.ndarray, float]:
    """Slices x cells: the odds of a fault that shows in a step which ends there, against no fault at all.

    The same pass gives the `fitting_nats`.
    """
    slices = len(lattice.weights)
    onward, onward_scales = _backward(lattice, grammar)
    shares, scales = np.zeros((slices, grammar.cells)), np.zeros(slices)

    def move(last: int, arriving: np.ndarray, scale: float) -> np.ndarray:
        shares[last], scales[last] = grammar.through_faults(arriving, onward[last]), scale
        return grammar.fitting @ arriving

    mass, mass_scales = _forward(lattice, grammar, 1, move)
    shares[-1] += grammar.early_ends @ mass[-1]
    nats = _ending_nats(grammar, mass, mass_scales)
    if (fitting := grammar.ends @ mass[-1]) <= 0:  # the video is too short to hold the steps
        shares[:] = 0
        shares[-1, (grammar.early_ends @ mass[-1]).argmax()] = np.exp(MOST_NATS)
        return shares, nats
    scales += onward_scales - np.log(fitting) - mass_scales[-1]
    return np.exp((np.log(shares + 1e-300) + scales[:, None]).clip(max=MOST_NATS)), nats


def fitting_nats(lattice: Lattice, grammar: Grammar) -> float:
    """The weight of all readings without a fault."""
    mass, scales = _forward(lattice, grammar, 1, lambda last, arriving, scale: grammar.fitting @ arriving)
    return _ending_nats(grammar, mass, scales)


def _ending_nats(grammar: Grammar, mass: np.ndarray, scales: np.ndarray) -> float:
    return float(np.log(grammar.ends @ mass[-1] + 1e-300) + scales[-1])


def likeliest_faulty_reading(lattice: Lattice, grammar: Grammar, factors: np.ndarray) -> list[Step]:
    """The steps, where the faults of each cell have their odds multiplied by a factor."""
    faults, cuts, states = grammar.any_fault(factors), lattice.cuts, grammar.states

    def move(last: int, arriving: np.ndarray, scale: float) -> np.ndarray:
        moved = grammar.fitting @ arriving.reshape(-1, 2)
        moved[:, 1] += faults @ arriving.reshape(-1, 2).sum(axis=1)
        return moved.ravel()

    mass, scales = _forward(lattice, grammar, 2, move)
    faulty, every, reach = mass[:, 1::2], mass[:, 0::2] + mass[:, 1::2], lattice.weights.shape[2]
    ends = np.array([grammar.ends * faulty[-1], factors @ grammar.early_ends * every[-1]])
    found_fault, state = np.unravel_index(ends.argmax(), ends.shape)
    steps, done = [], len(lattice.weights)
    while done > 0:
        rows = slice(done - 1, done - 1 + reach)
        pieces = lattice.weights[done - 1] * np.exp(scales[rows] - scales[rows].max())
        before = np.array([(every if found_fault else faulty)[rows], every[rows]])
        into = np.array([_row(moves, int(state)) for moves in (grammar.fitting, faults)])
        options = into.reshape(2, -1, states) * (pieces @ before)
        is_fault, step, state = np.unravel_index(options.argmax(), options.shape)
        first = max(0, done - reach + int((pieces[step] * before[is_fault, :, state]).argmax()))
        if step != IDLE:
            steps.append((int(cuts[first]), int(cuts[done]), int(step)))
        found_fault, done = found_fault | is_fault, first
    return steps[::-1]


def _row(moves: sparse.csr_array | np.ndarray, state: int) -> np.ndarray:
    return moves[state] if isinstance(moves, np.ndarray) else moves[[state]].toarray()[0]


def _forward(
    lattice: Lattice, grammar: Grammar, copies: int, move: Callable[[int, np.ndarray, float], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Row `reach - 1 + n` has the weight of each state's copies after n slices, divided by exp(its scale).

    `move` takes what arrives with a slice, by class and state left, to the states reached.
    """
    slices, _, reach = lattice.weights.shape
    mass = _rows(reach + slices, grammar.states * copies)
    scales = np.zeros(len(mass))
    mass[reach - 1, 0] = 1
    for last, weights in enumerate(lattice.weights):
        before = mass[last : last + reach]
        if last % _RESCALE_EVERY == 0 and (largest := before.max()) > 0:
            before /= largest
            scales[last:] += np.log(largest)
        mass[last + reach] = move(last, (weights @ before).ravel(), scales[last])
    return mass, scales


def _backward(lattice: Lattice, grammar: Grammar) -> tuple[np.ndarray, np.ndarray]:
    """After each slice and from each state, the weight of going on to the end with no fault; and scales."""
    slices, classes, reach = lattice.weights.shape
    mass = _rows(reach + slices, grammar.states)
    scales = np.zeros(len(mass))
    mass[-1], leaving = grammar.ends, grammar.fitting.T
    for last in reversed(range(slices)):
        known = mass[last : last + reach + 1]
        if last % _RESCALE_EVERY == 1 and (largest := known.max()) > 0 and last < slices - 1:
            known /= largest
            scales[: last + reach + 1] += np.log(largest)
        known[:-1] += lattice.weights[last].T @ (leaving @ known[-1]).reshape(classes, -1)
    return mass[reach:], scales[reach:]


def _rows(count: int, width: int) -> np.ndarray:
    if count * width > MAX_CELLS:
        raise LimitError(TOO_LONG)
    return np.zeros((count, width))
