"""Weighs a case's frames against the order of steps that the reference allows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stepmine_conformance.alignment import Aligner, Alignment
from stepmine_conformance.automaton import Automaton, automaton_if_small
from stepmine_conformance.deviations import Namer
from stepmine_conformance.evidence.calibration import FEWEST_CASES, Calibration
from stepmine_conformance.evidence.cells import cell_names
from stepmine_conformance.evidence.coverage import WEAK_MARGIN, blind_to, clear_below
from stepmine_conformance.evidence.detours import with_detours
from stepmine_conformance.evidence.frames import Frames, Labelled, Step
from stepmine_conformance.evidence.grammar import Grammar
from stepmine_conformance.evidence.lattice import Lattice, lattice_of
from stepmine_conformance.evidence.naming import (
    FrameFinding,
    named_reading,
    reading_findings,
    unknown_findings,
)
from stepmine_conformance.evidence.nearby import part_near
from stepmine_conformance.evidence.null_scores import null_scores
from stepmine_conformance.evidence.profile import Profile
from stepmine_conformance.evidence.tuning import TUNING, Tuning
from stepmine_conformance.evidence.weights import LEAST_NATS, weights_of
from stepmine_conformance.net import Net
from stepmine_conformance.results import Doubt, DoubtCause, OrderEvidence
from stepmine_eventlog.errors import LimitError
from stepmine_eventlog.names import listed

MAX_WHOLE_STATES = 300
"""Of a larger reference, only the part near each case is weighed."""
HARDLY_SEEN = 0.3
"""A step is hardly seen if the recogniser gives it less than this, on average, while it is being done."""
_NEVER_CLEAR_NATS = 1.0
"""A fault that is the likelier reading needs a look, even if the recogniser often makes such up."""


@dataclass(frozen=True)
class WeighedCase:
    """A case's evidence, which depends on no threshold."""

    frames: Frames
    recognised: Sequence[Step]
    lattice: Lattice
    grammar: Grammar
    nats: np.ndarray
    """Frames x cells."""


class CaseScorer:
    """Scores the cases of one model against one reference."""

    def __init__(
        self,
        net: Net,
        steps: Sequence[str],
        fps: float,
        labelled: Sequence[Labelled],
        budget: float | None = None,
        planted: Mapping[str, Sequence[float]] | None = None,
        recent: Sequence[Mapping[str, float]] = (),
        tuning: Tuning = TUNING,
    ) -> None:
        """`steps` are the model's classes from 1, spelled as in the reference.

        `planted` has the margins of the faults that training planted at each of them.
        """
        self._steps, self._fps, self._reference = list(steps), fps, net
        self._unlearnt = [step for step in net.steps if step not in (*steps, *net.not_filmed)]
        # A step that cannot be seen leaves no evidence, whether it is done or not.
        self._net = blind_to(net, [*self._unlearnt, *net.not_filmed])
        self._aligner, self._namer = Aligner(self._net), Namer(self._net)
        whole = automaton_if_small(self._net)
        self._whole = whole if whole and len(whole.moves) <= MAX_WHOLE_STATES else None
        self._profile = Profile(labelled, len(steps) + 1, tuning)
        self._clear_below, self._cells = clear_below(self._net, planted or {}), cell_names(steps)
        self._budget, self._training = budget, null_scores(labelled, steps, self._profile, self._order_of)
        self.calibration = self.calibrated(recent)

    def calibrated(self, recent: Sequence[Mapping[str, float]]) -> Calibration:
        """The thresholds that follow from the `scores` of recent good cases."""
        scores = [[case.get(cell, LEAST_NATS) for cell in self._cells] for case in recent]
        return Calibration(self._training, np.reshape(scores, (-1, len(self._cells))), self._budget)

    def score(self, frames: Frames, recognised: Sequence[Step], start_s: float = 0) -> OrderEvidence:
        """Judge a case whose first frame is at `start_s`. Past a limit, this raises `LimitError`."""
        return self.judge(self.weigh(frames, recognised), start_s)

    def weigh(self, frames: Frames, recognised: Sequence[Step]) -> WeighedCase:
        lattice, grammar = lattice_of(frames, self._profile), self._grammar(recognised)
        nats = weights_of(frames, lattice, grammar, self._profile, len(recognised))
        return WeighedCase(frames, recognised, lattice, grammar, nats)

    def judge(self, case: WeighedCase, start_s: float = 0) -> OrderEvidence:
        """Judge by the present `calibration`."""
        calibration, peaks = self.calibration, case.nats.max(axis=0)
        margin, alarm = float(calibration.margins(peaks).max()), calibration.alarm_from
        strength = calibration.strength(margin)
        evidence = OrderEvidence(
            unlearnt=self._unlearnt_needed(case.recognised),
            strength=round(strength, 3),
            scores={
                c: round(n, 2) for c, n in zip(self._cells, peaks.tolist(), strict=True) if n > LEAST_NATS
            },
        )
        is_weak = peaks.max() < _NEVER_CLEAR_NATS and margin < alarm
        is_blurred = self._profile.has_low_confidence(case.frames)
        if is_weak and margin < self._clear_below and not is_blurred:
            return replace(evidence, slipped=self._align(case.recognised).cost > 0)

        cause: DoubtCause = "weak_evidence" if calibration.is_backed else "few_videos"
        if margin >= alarm:
            cause = "beside_alarm"
        elif is_weak and margin < WEAK_MARGIN:
            cause = "low_confidence" if is_blurred else "faint_skips"
        # A doubt is about the likeliest fault, however often good cases seem to have it.
        prices = calibration.allowances + alarm if margin >= alarm else np.full(len(peaks), WEAK_MARGIN)
        alarms, doubts = [], []
        for found in self._findings(case, prices):
            own = calibration.strength(found.margin)
            deviation = replace(
                found.deviation(case.recognised, self._steps, self._fps, start_s),
                strength=round(own, 3),
                cell=self._cells[found.cell],
            )
            if found.margin >= alarm:
                alarms.append(deviation)
            else:
                doubts.append(Doubt(deviation, cause))
        return replace(evidence, alarms=tuple(alarms), doubts=tuple(doubts))

    def _unlearnt_needed(self, recognised: Sequence[Step]) -> str:
        """The steps that the case needs, and that the model cannot have seen."""
        if not self._unlearnt:
            return ""
        way = tuple(move.expected for move in self._align(recognised).moves if move.expected)
        sighted = self._sighted.align(way)
        if sighted and not sighted.cost:
            return ""
        needed = [step for step in self._unlearnt if sighted and (None, step) in sighted.moves]
        return listed(needed or self._unlearnt)

    def _findings(self, case: WeighedCase, prices: np.ndarray) -> list[FrameFinding]:
        """What reaches the `prices` of its cell, in the order of time. One has the case's own margin."""
        margins = self.calibration.margins(case.nats)
        of_order = margins[:, : case.grammar.cells]
        found = list(unknown_findings(case.frames, self._profile, margins, case.nats >= prices))
        if (case.nats >= prices)[:, : case.grammar.cells].any() or not found:
            reading = named_reading(case.lattice, case.grammar, case.nats, prices)
            moves = self._align(reading).moves
            faults = reading_findings(self._namer.faults(moves), moves, reading, of_order)
            found += [fault for fault in faults if not any(fault.is_part_of(other) for other in found)]
        if not found:
            raise LimitError("No reading of the video could be weighed against the reference.")
        strongest = max(found, key=lambda finding: finding.margin)
        found[found.index(strongest)] = replace(strongest, margin=float(margins.max()))
        return sorted(found, key=lambda finding: finding.first)

    @property
    def notes(self) -> list[str]:
        """What the verdicts cannot be trusted for, as sentences."""
        notes, calibration = [], self.calibration
        if self._unlearnt:
            notes.append(
                f"The model never learnt {listed(self._unlearnt)}, so no case that needs these steps can "
                "conform. Label them and train again, correct the names in the reference, or list them "
                "under not_filmed."
            )
        clarity = dict(zip(self._steps, self._profile.clarity[1:], strict=True))
        if faint := [step for step in self._net.steps if clarity.get(step, 1) < HARDLY_SEEN]:
            notes.append(
                f"The recogniser hardly sees {listed(faint)}, so a deviation there may go unnoticed. "
                "Label more examples."
            )
        if not calibration.is_backed:
            effect = "No case is called" if calibration.cases < FEWEST_CASES else "Fewer cases are called"
            notes.append(
                f"Only {calibration.cases} cases calibrate the verdicts, too few to measure a "
                f"false-alarm rate of {calibration.budget * 100:g}%. {effect} `deviates`, and more `unsure`. "
                f"Train on {math.ceil(1 / calibration.budget) - 1} or more whole cases, labelled or not."
            )
        return notes

    @cached_property
    def _sighted(self) -> Aligner:
        return Aligner(blind_to(self._reference, self._reference.not_filmed))

    @cached_property
    def _whole_grammar(self) -> Grammar | None:
        return Grammar(self._whole, self._steps, self._profile) if self._whole else None

    def _grammar(self, steps: Sequence[Step]) -> Grammar:
        return self._whole_grammar or Grammar(self._automaton(steps), self._steps, self._profile)

    def _automaton(self, steps: Sequence[Step]) -> Automaton:
        worths = [(end - start) / self._profile.typical_frames for start, end, _ in steps]
        return self._whole or part_near(self._net, self._align(steps).moves, worths)

    def _order_of(self, video: Labelled) -> tuple[Automaton, int]:
        alignment = self._align(video.steps)
        return with_detours(self._automaton(video.steps), alignment.moves), alignment.cost

    def _align(self, steps: Sequence[Step]) -> Alignment:
        alignment = self._aligner.align(tuple(self._steps[step - 1] for _, _, step in steps))
        if alignment is None:
            raise LimitError("The reference allows too many orders of steps.")
        return alignment
