"""Judges planted faults where no reference is at hand: against the order that the labels mostly follow."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from stepmine_conformance.automaton import Automaton
from stepmine_conformance.evidence.calibration import FEWEST_CASES, Calibration
from stepmine_conformance.evidence.cells import cell_of
from stepmine_conformance.evidence.frames import IDLE, Frames, Labelled
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.label_order import (
    OUTSIDE_THE_CASE,
    Succession,
    order_allowing,
    place_after,
    successions,
)
from stepmine_conformance.evidence.lattice import Lattice, lattice_of
from stepmine_conformance.evidence.naming import named_reading
from stepmine_conformance.evidence.null_scores import null_scores
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.tuning import TUNING, Tuning
from stepmine_conformance.evidence.weights import weights_of
from stepmine_conformance.results import Kind
from stepmine_eventlog.errors import LimitError

_USUAL_SHARE = 0.1
"""A step usually follows another if it does so twice or more, and at least this often."""


class CatchResult(NamedTuple):
    """What became of a planted fault."""

    caught: bool
    margin: float
    """Of the evidence near it. That of the whole case would hold the slips of a worker who is new."""


class Catcher:
    """Says whether the verdicts would catch a fault."""

    def __init__(
        self,
        steps: Sequence[str],
        labelled: Sequence[Labelled],
        budget: float | None = None,
        tuning: Tuning = TUNING,
    ) -> None:
        self._steps = steps
        self._usual = _usual_edges([video.segments for video in labelled])
        self._profile = Profile(labelled, len(steps) + 1, tuning)

        def order_of(video: Labelled) -> tuple[Automaton, int]:
            own = set(successions(video.segments))
            return self._order(own), len(own - self._usual)

        scores = null_scores(labelled, steps, self._profile, order_of)
        self._calibration = Calibration(scores, scores[:0], budget)
        self.can_alarm = self._calibration.cases >= FEWEST_CASES

    def margin(self, frames: Frames, labels: np.ndarray) -> float:
        """That of a case with no edit. It is infinite for one that cannot be weighed."""
        try:
            return float(self._weigh(frames, labels, set(successions(labels)))[2].max())
        except LimitError:
            return np.inf

    def catches(
        self,
        frames: Frames,
        before: np.ndarray,
        after: np.ndarray,
        stretch: tuple[int, int],
        kind: Kind | None,
        alarm_from: float | None = None,
    ) -> CatchResult | None:
        """Whether an edit raises an alarm at its `stretch` of frames, of this `kind` if one is given.

        `before` and `after` are the labels. A step that was cut out must be the one that is found missing.
        None where the edit makes nothing that the video did not have.
        """
        own = set(successions(before))
        if not (new := set(successions(after)) - own):
            return None
        alarm = self._calibration.alarm_from if alarm_from is None else alarm_from
        try:
            lattice, grammar, margins = self._weigh(frames, after, own, new)
            caught = self._margin_near(margins, after, stretch, kind) >= alarm
            if caught and (lost := _counts(before) - _counts(after)):
                allowances = self._calibration.allowances
                reading = named_reading(lattice, grammar, margins + allowances, allowances + alarm)
                caught = lost <= _counts(before) - _counts(np.array(reading, int).reshape(-1, 3))
        except LimitError:
            return None
        return CatchResult(caught, self._margin_near(margins, after, stretch, None))

    def _weigh(
        self, frames: Frames, labels: np.ndarray, own: set[Succession], barred: set[Succession] | None = None
    ) -> tuple[Lattice, Grammar, np.ndarray]:
        lattice = lattice_of(frames, self._profile)
        grammar = Grammar(self._order(own, barred), self._steps, self._profile)
        nats = weights_of(frames, lattice, grammar, self._profile, len(labels))
        return lattice, grammar, self._calibration.margins(nats)

    def _margin_near(
        self, margins: np.ndarray, after: np.ndarray, stretch: tuple[int, int], kind: Kind | None
    ) -> float:
        # A fault may show only when the step after it has ended.
        stop = [*after[after[:, 0] >= stretch[1], 1], len(margins), len(margins)][1]
        near, count = margins[max(0, stretch[0] - int(self._profile.typical_frames)) : stop], len(self._steps)
        return float(near[:, cell_of(kind, np.arange(1, count + 1), count)].max() if kind else near.max())

    def _order(self, own: set[Succession], barred: set[Succession] | None = None) -> Automaton:
        """One video's own order, with the usual ways into and out of its steps."""
        places = {place for edge in own for place in edge}
        usual = {edge for edge in self._usual if not places.isdisjoint(edge)}
        return order_allowing((own | usual) - (barred or set()), self._steps)


def _usual_edges(labels: Sequence[np.ndarray]) -> set[Succession]:
    """Which step usually follows which. Any way round a step that cases often do without is usual too."""
    counts = Counter(edge for rows in labels for edge in successions(rows))
    leaving = Counter(source for source, _ in counts.elements())
    usual = {edge for edge, n in counts.items() if n >= max(2, _USUAL_SHARE * leaving[edge[0]])}
    cases = Counter(place for rows in labels for place in {source for source, _ in successions(rows)})
    for place, count in sorted(cases.items()):
        if len(labels) - count >= max(2, _USUAL_SHARE / 2 * len(labels)):
            usual |= set(product([a for a, b in usual if b == place], [b for a, b in usual if a == place]))
    return {(a, b) for a, b in usual if b in (place_after(a, b[0]), OUTSIDE_THE_CASE) and a != b}


def _counts(labels: np.ndarray) -> Counter[int]:
    return Counter(labels[labels[:, 2] > IDLE, 2].tolist())
