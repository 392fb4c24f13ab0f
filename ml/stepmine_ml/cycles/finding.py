"""Finds the periods at which footage repeats, and cuts it into cycles."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from stepmine_ml.cycles.features import Working, embedded, spread_over
from stepmine_ml.cycles.ring import NODES, STATES, fit_ring

SHORTEST_S, LONGEST_S = 4.0, 1200.0
_ROWS_A_CYCLE, _FEWEST_CYCLES = 80, 3
_NEXT_PERIOD = 1.5
_LEAST_GAIN, _LEAST_ORDER = 0.6, 0.85
"""What a ring must gain in nats a row, and as a share of what it gains when its order is loosened.

Aimless motion was seen to reach a share of 0.8, and repeated work 0.93 and more.
"""
_PLAIN_ORDER = 0.95
"""Of the periods that reach it, the shortest comes first, since its multiples fit too."""
_STRETCHES, _CYCLES_A_STRETCH, _JUMPS_A_CYCLE = 3, 16, 8
_NEAR, _WHOLE = 0.15, 0.8
"""As shares of a turn: how far a cut moves to lie in a pause, and the least that is a cycle."""


class Period(NamedTuple):
    seconds: float
    order: float
    """How strictly the footage keeps one order within it."""


class FoundCycle(NamedTuple):
    recording: int
    start_s: float
    end_s: float
    oddness: float
    """How unlike the usual cycle it looks. Only the order of these means anything."""


@dataclass(frozen=True)
class FoundCycles:
    periods: list[Period]
    """All that fit, with the one that was cut by first."""
    cycles: list[FoundCycle]
    working_s: float


# The matrices are small, and on a busy machine BLAS threads mostly wait for each other.
@threadpool_limits.wrap(1, "blas")
def find_cycles(recordings: Sequence[np.ndarray], fps: float, about_s: float | None = None) -> FoundCycles:
    """The recordings are of one station, as `pooled` gives them."""
    work = Working.of(recordings, fps)
    working_s = len(work.frame) / fps
    if about_s:
        periods = [_tried(work, fps, about_s)] if working_s >= 0.7 * _FEWEST_CYCLES * about_s else []
    else:
        whole_s = np.bincount(work.recording, minlength=1).max() / fps
        longest_s = min(LONGEST_S, working_s / _FEWEST_CYCLES, whole_s / _WHOLE)
        steps = np.arange(np.log(SHORTEST_S), np.log(longest_s + 1e-9), np.log(_NEXT_PERIOD))
        periods = [_tried(work, fps, seconds) for seconds in np.exp(steps).tolist()]
    orders, fitting = [0.0, *(period.order for period in periods), 0.0], list[Period]()
    peaks = (period for at, period in enumerate(periods) if period.order >= max(orders[at], orders[at + 2]))
    for period in sorted(peaks, key=lambda period: -min(period.order, _PLAIN_ORDER)):
        if period.order >= _LEAST_ORDER and all(
            abs(np.log(period.seconds / one.seconds)) > 0.3 for one in fitting
        ):
            fitting.append(period)
    cycles = list(_cut(work, fps, about_s or fitting[0].seconds)) if fitting else []
    return FoundCycles(fitting, cycles, working_s) if len(cycles) > 1 else FoundCycles([], [], working_s)


class _Scaled:
    """The work at the resolution that suits one period."""

    def __init__(self, work: Working, period: float) -> None:
        self.frames_a_row, self.period = period / _ROWS_A_CYCLE, _ROWS_A_CYCLE
        # The ring needs more rows than a brief cycle has frames, so those are shown several times.
        repeats = int(np.ceil(1 / self.frames_a_row))
        rows = embedded(work.features, period, max(1, self.frames_a_row))
        if repeats > 1:
            self.frames_a_row = 1 / (repeats := int(np.ceil(0.6 / self.frames_a_row)))
            rows, self.period = rows.repeat(repeats, axis=0), round(period * repeats)
        self.rows = rows
        self.is_first = np.zeros(len(rows), bool)
        self.is_first[self.row_of(np.flatnonzero(np.isinf(work.paused())))] = True

    def row_of(self, frames: np.ndarray) -> np.ndarray:
        return (frames / self.frames_a_row).astype(int).clip(max=len(self.rows) - 1)

    def sample(self, cycles: int) -> tuple[np.ndarray, np.ndarray]:
        parts = spread_over(len(self.rows), cycles * self.period)
        chosen = np.concatenate([np.arange(*part) for part in parts])
        return self.rows[chosen], self.is_first[chosen] | (np.diff(chosen, prepend=0) != 1)


def _tried(work: Working, fps: float, seconds: float) -> Period:
    """Any smooth footage lets a ring gain something. Only a cycle lets it gain as much as one that may jump.

    Each stretch has a ring of its own, as it may show another worker.
    """
    scaled = _Scaled(work, seconds * fps)
    count, found = len(scaled.rows), []
    every = np.array_split(np.arange(count), max(1, count // (_CYCLES_A_STRETCH * scaled.period)))
    for number in np.unique(np.linspace(0, len(every) - 1, _STRETCHES).round().astype(int)):
        rows, is_first = scaled.rows[every[number]], scaled.is_first[every[number]]
        ring = fit_ring(rows, is_first, scaled.period, starts=6, rounds=8)
        if ring.gain < _LEAST_GAIN:
            found.append(Period(seconds, 0.0))
            continue
        jumps = is_first | (np.arange(len(rows)) % (scaled.period // _JUMPS_A_CYCLE) == 0)
        loose = fit_ring(rows, jumps, scaled.period, starts=6, rounds=8).gain
        turns = np.count_nonzero(np.diff(ring.nodes(rows, is_first))) / NODES
        turn_s = len(rows) * scaled.frames_a_row / fps / max(turns, 1)
        found.append(Period(turn_s, ring.gain / max(loose, _LEAST_GAIN)))
    return sorted(found, key=lambda period: period.order)[len(found) // 2]


def _cut(work: Working, fps: float, seconds: float) -> Iterator[FoundCycle]:
    scaled = _Scaled(work, seconds * fps)
    ring = fit_ring(*scaled.sample(40), scaled.period, starts=8, rounds=15)
    rows = scaled.row_of(np.arange(len(work.frame)))
    way, paused = ring.nodes(scaled.rows, scaled.is_first), work.paused()
    fits, nodes = ring.fits(scaled.rows)[np.arange(len(way)), way * STATES // NODES][rows], way[rows]
    origin = _origin(nodes, paused, fps)
    for first, stop in pairwise([*np.flatnonzero(np.isinf(paused)), len(rows)]):
        moves = (np.diff(nodes[first:stop], prepend=nodes[first]) + 1) % NODES - 1
        # A row may hold the last frames of the recording before, and so jump.
        moves[: int(scaled.frames_a_row) + 2] = 0
        start = nodes[min(first + int(scaled.frames_a_row) + 1, stop - 1)]
        turns = ((start - origin) % NODES + np.cumsum(moves.clip(0))) / NODES
        for a, b in pairwise(_cuts(turns, paused[first:stop])):
            if turns[b - 1] - turns[a] >= _WHOLE - 1 / NODES:
                start_s, end_s = work.frame[first + a] / fps, (work.frame[first + b - 1] + 1) / fps
                oddness = -fits[first + a : first + b].mean()
                yield FoundCycle(int(work.recording[first]), float(start_s), float(end_s), float(oddness))


def _origin(nodes: np.ndarray, paused: np.ndarray, fps: float) -> int:
    """The node at which a cycle starts: where recordings start, and where work resumes after a pause."""
    resumes = np.flatnonzero(paused)
    votes = np.bincount(nodes[resumes], np.log1p(paused[resumes].clip(max=60 * fps) / fps), NODES)
    return int((2 * votes + np.roll(votes, 1) + np.roll(votes, -1)).argmax())


def _cuts(turns: np.ndarray, paused: np.ndarray) -> list[int]:
    """Where each turn begins, moved into the longest pause nearby. A recording's two ends are cuts."""
    lengths, cuts = np.append(paused, np.inf), {0, len(turns)}
    for turn in range(1, int(turns[-1]) + 1):
        low, at, high = np.searchsorted(turns, [turn - _NEAR, turn, turn + _NEAR]).tolist()
        cuts.add(low + int(lengths[low : high + 1].argmax()) if lengths[low : high + 1].any() else at)
    return sorted(cuts)
