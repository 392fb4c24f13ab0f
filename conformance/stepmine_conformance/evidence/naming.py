"""Turns evidence into deviations that a person can look at: what, where, and which recognised step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stepmine_conformance.deviations import Fault
from stepmine_conformance.evidence.cells import SIGNS
from stepmine_conformance.evidence.frames import Frames, Step
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import Lattice
from stepmine_conformance.evidence.paths import likeliest_faulty_reading
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.unknown import unknown_stretches
from stepmine_conformance.results import Deviation, Move

_SHOWN_TOGETHER = 2
"""A step out of order is shown with those that it changed places with, up to so many."""


@dataclass(frozen=True)
class FrameFinding:
    """A deviation in frames, before it has a time."""

    fault: Fault | None
    """None for unknown work."""
    first: int
    stop: int
    margin: float
    cell: int
    """Where the evidence has that margin."""
    step: Step | None = None

    def is_part_of(self, unknown: "FrameFinding") -> bool:
        """Whether this is only what the recogniser made of that unknown work."""
        return unknown.first < (self.first + self.stop) / 2 < unknown.stop and self.margin <= unknown.margin

    def deviation(
        self, recognised: Sequence[Step], names: Sequence[str], fps: float, start_s: float
    ) -> Deviation:
        at_s, until_s = (round(start_s + frame / fps, 3) for frame in (self.first, self.stop))
        if self.fault is None:
            before = [names[step - 1] for start, end, step in recognised if (start + end) / 2 < self.first]
            detail = f'after "{before[-1]}"' if before else "at the start"
            return Deviation("unknown", "", at_s, until_s, detail=detail)
        fault, (first, stop, step) = self.fault, self.step or (0, 0, 0)
        shared = [(min(stop, end) - max(first, start)) * (step == other) for start, end, other in recognised]
        number = int(np.argmax(shared)) if max(shared, default=0) > 0 else None
        return Deviation(fault.kind, fault.activity, at_s, until_s, step=number, detail=fault.detail)


def unknown_findings(
    frames: Frames, profile: Profile, margins: np.ndarray, is_reached: np.ndarray
) -> Iterator[FrameFinding]:
    """The stretches of unknown work whose evidence reaches its price. Both arrays are frames x cells."""
    cells = range(margins.shape[1])[-len(SIGNS) :]
    found = sorted(
        (first, stop, float(margins[stop - 1, cells[sign]]), cells[sign])
        for _, sign, first, stop in unknown_stretches(frames, profile)
        if is_reached[stop - 1, cells[sign]]
    )
    while found:
        first, stop, margin, cell = found.pop(0)
        while found and found[0][0] <= stop:
            _, end, other, its_cell = found.pop(0)
            stop, (margin, cell) = max(stop, end), max((margin, cell), (other, its_cell))
        yield FrameFinding(None, first, stop, margin, cell)


def named_reading(lattice: Lattice, grammar: Grammar, nats: np.ndarray, prices: np.ndarray) -> list[Step]:
    """The faulty reading in which each fault pays the price of its cell.

    Cells whose `nats` reach their price compete on equal terms, or a swap would be named as a skip only
    because that skip needs less evidence.
    """
    prices = prices[: grammar.cells].copy()
    reached = nats.max(axis=0)[: grammar.cells] >= prices
    prices[reached] = prices[reached].min(initial=np.inf)
    return likeliest_faulty_reading(lattice, grammar, np.exp(-prices.clip(-10, 30)))


def reading_findings(
    faults: Sequence[Fault], moves: Sequence[Move], reading: Sequence[Step], margins: np.ndarray
) -> list[FrameFinding]:
    """The faults of a reading, each with the greatest of the `margins`, as frames x cells, near it."""
    frames, steps_before = len(margins), np.cumsum([0, *(move.seen is not None for move in moves)])
    # A fault shows where its own step ends, or the one after it.
    middles = [0, *((start + end) // 2 for start, end, _ in reading), frames, frames, frames]
    findings = []
    for fault in faults:
        places = [int(steps_before[move]) for move in fault.moves]
        near = np.vstack([margins[min(middles[at], frames - 1) : middles[at + 3] + 1] for at in places]).max(
            0
        )
        step = None if fault.kind == "missing" else reading[fault.step]
        if step is not None:
            low, high = min(places), max(steps_before[move + 1] for move in fault.moves) - 1
            if fault.kind == "out_of_order" and high - low > _SHOWN_TOGETHER:
                low = high = fault.step
            first, stop = reading[low][0], reading[high][1]
        elif fault.step < len(reading):
            first = stop = reading[fault.step][0]
        else:  # it may yet have been done, unseen, at any time up to the end
            first, stop = reading[-1][1] if reading else 0, frames
        findings.append(FrameFinding(fault, first, stop, float(near.max()), int(near.argmax()), step))
    return findings
