"""Weighs a case's frames against the order of steps that the reference allows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from stepmine_conformance.alignment import Aligner, Alignment
from stepmine_conformance.automaton import Automaton, automaton_if_small
from stepmine_conformance.deviations import Namer
from stepmine_conformance.evidence.calibration import FEWEST_VIDEOS, Calibration
from stepmine_conformance.evidence.coverage import blind_to, conforming_up_to
from stepmine_conformance.evidence.detours import with_detours
from stepmine_conformance.evidence.frames import Frames, Labelled, Step
from stepmine_conformance.evidence.grammar import KINDS, Grammar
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
from stepmine_conformance.evidence.weights import weights_of
from stepmine_conformance.net import Net
from stepmine_conformance.results import Doubt, DoubtCause, OrderEvidence
from stepmine_eventlog.errors import LimitError
from stepmine_eventlog.names import listed

MAX_WHOLE_STATES = 300
"""Of a larger reference, only the part near each case is weighed."""
HARDLY_SEEN = 0.3
"""A step is hardly seen if the recogniser gives it less than this, on average, while it is being done."""


class CaseScorer:
    """Scores the cases of one model against one reference."""

    def __init__(
        self,
        net: Net,
        steps: Sequence[str],
        fps: float,
        labelled: Sequence[Labelled],
        budget: float,
        faintest_skips: Mapping[str, float] | None = None,
        tuning: Tuning = TUNING,
    ) -> None:
        """`steps` are the model's classes from 1, spelled as in the reference. So are `faintest_skips`."""
        self._steps, self._fps, self._reference = list(steps), fps, net
        self._unlearnt = [step for step in net.steps if step not in (*steps, *net.not_filmed)]
        # A step that cannot be seen leaves no evidence, whether it is done or not.
        self._net = blind_to(net, [*self._unlearnt, *net.not_filmed])
        self._aligner, self._namer = Aligner(self._net), Namer(self._net)
        whole = automaton_if_small(self._net)
        self._whole = whole if whole and len(whole.moves) <= MAX_WHOLE_STATES else None
        self._profile = Profile(labelled, len(steps) + 1, tuning)
        self._conforming_up_to = conforming_up_to(self._net, faintest_skips or {})
        self.calibration = Calibration(
            null_scores(labelled, steps, self._profile, self._order_of), budget, tuning
        )

    def score(self, frames: Frames, recognised: Sequence[Step], start_s: float = 0) -> OrderEvidence:
        """Weigh a case whose first frame is at `start_s`. Past a limit, this raises `LimitError`."""
        calibration, count = self.calibration, len(recognised)
        lattice, grammar = lattice_of(frames, self._profile), self._grammar(recognised)
        nats = weights_of(frames, lattice, grammar, self._profile)
        strengths = calibration.strengths(nats)
        strength, alarm = float(strengths.max()), calibration.alarm_from(count)

        def probability(strength: float) -> float:
            return round(calibration.probability(strength, count), 6)

        is_weak = nats.max() < self._profile.tuning.never_clear_nats
        is_clear = is_weak and strength < calibration.clear_below(count)
        unlearnt, p_deviates = self._unlearnt_needed(recognised), probability(strength)
        is_blurred = self._profile.has_low_confidence(frames)
        if is_clear and not is_blurred and p_deviates <= self._conforming_up_to:
            return OrderEvidence(p_deviates, unlearnt=unlearnt, slipped=self._align(recognised).cost > 0)

        cause: DoubtCause = "weak_evidence" if calibration.is_backed else "few_videos"
        if strength >= alarm:
            cause = "beside_alarm"
        elif is_clear:
            cause = "low_confidence" if is_blurred else "faint_skips"
        least = alarm if strength >= alarm else calibration.clear_below(count)
        alarms, doubts = [], []
        for found in self._findings(frames, lattice, grammar, strengths, least):
            deviation = found.deviation(
                recognised, self._steps, self._fps, start_s, probability(found.strength)
            )
            if found.strength >= alarm:
                alarms.append(deviation)
            else:
                doubts.append(Doubt(deviation, cause))
        return OrderEvidence(p_deviates, tuple(alarms), tuple(doubts), unlearnt)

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

    def _findings(
        self, frames: Frames, lattice: Lattice, grammar: Grammar, strengths: np.ndarray, least: float
    ) -> list[FrameFinding]:
        """What reaches the `least` strength, in the order of time. One has the case's own strength."""
        of_order, of_signs = np.split(strengths, [len(KINDS)], axis=1)
        found = list(unknown_findings(frames, self._profile, of_signs, least))
        if of_order.max() >= least or not found:
            reading = named_reading(lattice, grammar, self.calibration, of_order, least)
            moves = self._align(reading).moves
            faults = reading_findings(self._namer.faults(moves), moves, reading, of_order.max(axis=1))
            found += [fault for fault in faults if not any(fault.is_part_of(other) for other in found)]
        if not found:
            raise LimitError("No reading of the video could be weighed against the reference.")
        strongest = max(found, key=lambda finding: finding.strength)
        found[found.index(strongest)] = replace(strongest, strength=float(strengths.max()))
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
            effect = "No case is called" if calibration.videos < FEWEST_VIDEOS else "Fewer cases are called"
            notes.append(
                f"Only {calibration.videos} labelled videos calibrate the verdicts, too few to measure a "
                f"false-alarm rate of {calibration.budget * 100:g}%. {effect} `deviates`, and more `unsure`. "
                f"Label {math.ceil(1 / calibration.budget) - 1} or more whole cases."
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
