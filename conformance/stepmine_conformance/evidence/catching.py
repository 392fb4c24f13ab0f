"""Judges planted faults where no reference is at hand: against the order that the labels mostly follow."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.calibration import Calibration
from stepmine_conformance.evidence.frames import IDLE, Frames, Labelled
from stepmine_conformance.evidence.grammar import KINDS, Grammar
from stepmine_conformance.evidence.lattice import lattice_of
from stepmine_conformance.evidence.naming import named_reading
from stepmine_conformance.evidence.null_scores import null_scores
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.tuning import TUNING, Tuning
from stepmine_conformance.evidence.weights import weights_of
from stepmine_conformance.results import Kind
from stepmine_eventlog.errors import LimitError

_USUAL_SHARE = 0.1
"""A step usually follows another if it does so twice or more, and at least this often."""

_Place = tuple[int, int]
"""A class, and how many times it has come in a row."""
_Edge = tuple[_Place, _Place]
_OUTSIDE_THE_CASE = (IDLE, 0)


class CatchResult(NamedTuple):
    """What became of a planted fault."""

    caught: bool
    p_deviates: float
    """Of the whole case."""


class Catcher:
    """Says whether the verdicts would catch a fault."""

    def __init__(
        self, steps: Sequence[str], labelled: Sequence[Labelled], budget: float, tuning: Tuning = TUNING
    ) -> None:
        self._steps = steps
        self._usual = _usual_edges([video.segments for video in labelled])
        self._profile = Profile(labelled, len(steps) + 1, tuning)

        def order_of(video: Labelled) -> tuple[Automaton, int]:
            own = set(_edges(video.segments))
            return self._order(own), len(own - self._usual)

        self._calibration = Calibration(null_scores(labelled, steps, self._profile, order_of), budget, tuning)

    def catches(
        self,
        frames: Frames,
        before: np.ndarray,
        after: np.ndarray,
        stretch: tuple[int, int],
        kind: Kind | None,
    ) -> CatchResult | None:
        """Whether an edit raises an alarm at its `stretch` of frames, of this `kind` if one is given.

        `before` and `after` are the labels. A step that was cut out must be the one that is found missing.
        None where the edit makes nothing that the video did not have.
        """
        own = set(_edges(before))
        if not (new := set(_edges(after)) - own):
            return None
        try:
            grammar = Grammar(self._order(own, new), self._steps, self._profile)
            lattice = lattice_of(frames, self._profile)
            strengths = self._calibration.strengths(weights_of(frames, lattice, grammar, self._profile))
            alarm = self._calibration.alarm_from(len(after))
            caught = self._strength_near(strengths, after, stretch, kind) >= alarm
            if caught and (lost := _counts(before) - _counts(after)):
                reading = named_reading(lattice, grammar, self._calibration, strengths, alarm)
                caught = lost <= _counts(before) - _counts(np.array(reading, int).reshape(-1, 3))
        except LimitError:
            return None
        return CatchResult(caught, self._calibration.probability(strengths.max(), len(after)))

    def _strength_near(
        self, strengths: np.ndarray, after: np.ndarray, stretch: tuple[int, int], kind: Kind | None
    ) -> float:
        # A fault may show only when the step after it has ended.
        stop = [*after[after[:, 0] >= stretch[1], 1], len(strengths), len(strengths)][1]
        near = strengths[max(0, stretch[0] - int(self._profile.typical_frames)) : stop]
        return float(near[:, KINDS.index(kind)].max() if kind else near.max())

    def _order(self, own: set[_Edge], barred: set[_Edge] | None = None) -> Automaton:
        """One video's own order, with the usual ways into and out of its steps."""
        places = {place for edge in own for place in edge}
        edges = sorted(
            (own | {edge for edge in self._usual if not places.isdisjoint(edge)}) - (barred or set())
        )
        states = {
            place: n for n, place in enumerate(sorted({_OUTSIDE_THE_CASE, *(p for e in edges for p in e)}))
        }
        moves: list[dict[str, int]] = [{} for _ in states]
        for source, target in edges:
            if target != _OUTSIDE_THE_CASE:
                moves[states[source]][self._steps[target[0] - 1]] = states[target]
        return Automaton(moves, frozenset(states[source] for source, to in edges if to == _OUTSIDE_THE_CASE))


def _usual_edges(labels: Sequence[np.ndarray]) -> set[_Edge]:
    """Which step usually follows which. Any way round a step that cases often do without is usual too."""
    counts = Counter(edge for rows in labels for edge in _edges(rows))
    leaving = Counter(source for source, _ in counts.elements())
    usual = {edge for edge, n in counts.items() if n >= max(2, _USUAL_SHARE * leaving[edge[0]])}
    cases = Counter(place for rows in labels for place in {source for source, _ in _edges(rows)})
    for place, count in sorted(cases.items()):
        if len(labels) - count >= max(2, _USUAL_SHARE / 2 * len(labels)):
            usual |= set(product([a for a, b in usual if b == place], [b for a, b in usual if a == place]))
    return {(a, b) for a, b in usual if b in (_after(a, b[0]), _OUTSIDE_THE_CASE) and a != b}


def _counts(labels: np.ndarray) -> Counter[int]:
    return Counter(labels[labels[:, 2] > IDLE, 2].tolist())


def _after(place: _Place, step: int) -> _Place:
    return step, place[1] + 1 if step == place[0] else 1


def _edges(labels: np.ndarray) -> list[_Edge]:
    places = [_OUTSIDE_THE_CASE]
    for step in labels[labels[:, 2] > IDLE, 2].tolist():
        places.append(_after(places[-1], step))
    return list(pairwise([*places, _OUTSIDE_THE_CASE]))
