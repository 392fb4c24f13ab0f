"""Turns evidence into deviations that a person can look at: what, where, and which recognised step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stepmine_conformance.deviations import Fault
from stepmine_conformance.evidence.calibration import Calibration
from stepmine_conformance.evidence.frames import Frames, Step
from stepmine_conformance.evidence.grammar import KINDS, Grammar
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
    strength: float
    step: Step | None = None

    def is_part_of(self, unknown: "FrameFinding") -> bool:
        """Whether this is only what the recogniser made of that unknown work."""
        return (
            unknown.first < (self.first + self.stop) / 2 < unknown.stop and self.strength <= unknown.strength
        )

    def deviation(
        self, recognised: Sequence[Step], names: Sequence[str], fps: float, start_s: float, confidence: float
    ) -> Deviation:
        at_s, until_s = (round(start_s + frame / fps, 3) for frame in (self.first, self.stop))
        if self.fault is None:
            before = [names[step - 1] for start, end, step in recognised if (start + end) / 2 < self.first]
            detail = f'after "{before[-1]}"' if before else "at the start"
            return Deviation("unknown", "", at_s, until_s, confidence, None, detail)
        fault, (first, stop, step) = self.fault, self.step or (0, 0, 0)
        shared = [(min(stop, end) - max(first, start)) * (step == other) for start, end, other in recognised]
        number = int(np.argmax(shared)) if max(shared, default=0) > 0 else None
        return Deviation(fault.kind, fault.activity, at_s, until_s, confidence, number, fault.detail)


def unknown_findings(
    frames: Frames, profile: Profile, strengths: np.ndarray, least: float
) -> Iterator[FrameFinding]:
    """The stretches of unknown work of at least this strength. `strengths` is frames x signs."""
    found = [
        (first, stop, float(strengths[stop - 1, sign]))
        for _, sign, first, stop in unknown_stretches(frames, profile)
        if strengths[stop - 1, sign] >= least
    ]
    found.sort()
    while found:
        first, stop, strength = found.pop(0)
        while found and found[0][0] <= stop:
            _, end, other = found.pop(0)
            stop, strength = max(stop, end), max(strength, other)
        yield FrameFinding(None, first, stop, strength)


def named_reading(
    lattice: Lattice, grammar: Grammar, calibration: Calibration, strengths: np.ndarray, least: float
) -> list[Step]:
    """The faulty reading in which each fault pays for itself with the `least` strength.

    Kinds whose `strengths` reach that compete on equal terms, or a swap would be named as a skip only
    because skips need less evidence.
    """
    prices, reached = calibration.nats_at(least)[: len(KINDS)], strengths.max(axis=0)[: len(KINDS)] >= least
    prices[reached] = prices[reached].min(initial=np.inf)
    return likeliest_faulty_reading(lattice, grammar, np.exp(-prices.clip(-10, 30)))


def reading_findings(
    faults: Sequence[Fault], moves: Sequence[Move], reading: Sequence[Step], strengths: np.ndarray
) -> list[FrameFinding]:
    """The faults of a reading, each with the greatest of the frames' `strengths` near it."""
    frames, steps_before = len(strengths), np.cumsum([0, *(move.seen is not None for move in moves)])
    # A fault shows where its own step ends, or the one after it.
    middles = [0, *((start + end) // 2 for start, end, _ in reading), frames, frames, frames]
    findings = []
    for fault in faults:
        places = [int(steps_before[move]) for move in fault.moves]
        strength = max(strengths[min(middles[at], frames - 1) : middles[at + 3] + 1].max() for at in places)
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
        findings.append(FrameFinding(fault, first, stop, float(strength), step))
    return findings
