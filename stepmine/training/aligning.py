"""Labels unlabelled videos by aligning them with the reference, or with the order of the labels."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from stepmine.recordings.seen import frames_of
from stepmine.reviews.entries import Entry
from stepmine.training.decisions import Decisions
from stepmine.training.habits import habits
from stepmine.training.unlabelled import spread
from stepmine_conformance.alignment.on_automaton import AutomatonSearch
from stepmine_conformance.automaton import Automaton, automaton_if_small
from stepmine_conformance.evidence.coverage import blind_to
from stepmine_conformance.evidence.forced_alignment import AlignedCase, ForcedAligner
from stepmine_conformance.evidence.frames import Frames, Step
from stepmine_conformance.evidence.label_order import order_allowing, successions
from stepmine_conformance.net import Net
from stepmine_conformance.split import MARGIN_S
from stepmine_eventlog.names import step_key
from stepmine_ml.card import Habit
from stepmine_ml.engines.interface import Recogniser, Recognition
from stepmine_ml.engines.segments import IDLE, IGNORED
from stepmine_ml.model import Model
from stepmine_ml.training.train import Cycle, SelfLabelled
from stepmine_ml.training.unlabelled import UnlabelledRecording

log = logging.getLogger(__name__)

MOST_CYCLES, MOST_FRAMES = 200, 60_000
DEPARTURE_NATS = 24.0
"""The evidence that it takes to believe that a cycle left the reference's order, as nearly all follow it."""
_SEEN_NATS = 4.0
"""A step counts as seen if an alignment keeps it even where leaving it out costs no more than this."""
_MAY_BE_A_PAUSE = ("maybe_frozen", "frozen_ending")
_MOST_STATES, _MOST_SEARCHED = 128, 1_000_000


def order_for(reference: Net | None, steps: Sequence[str], labels: Sequence[np.ndarray]) -> Automaton:
    """The orders in which the model's `steps` may come: by the reference, or else as in the `labels`."""
    if reference is not None:
        own = {step_key(step): step for step in steps}
        unseen = [step for step in reference.steps if step_key(step) not in own]
        whole = automaton_if_small(blind_to(reference, [*unseen, *reference.not_filmed]))
        if len(unseen) == len(reference.steps):
            log.warning(
                "None of the reference's steps is in the labels, so the labels' order is used instead."
            )
        elif whole is None or len(whole.moves) > _MOST_STATES:
            log.warning("The reference allows too many orders to align with, so the labels' order is used.")
        else:
            moves = [{own.get(step_key(s), s): to for s, to in row.items()} for row in whole.moves]
            return Automaton(moves, whole.accepting)
    return order_allowing({one for rows in labels for one in successions(rows)}, steps)


@dataclass(frozen=True)
class _Decision:
    """A confirmation or a dismissal, and the frames of the recording that it is about."""

    first: int
    stop: int
    entry: Entry

    @property
    def is_confirmed(self) -> bool:
        return self.entry.kind == "confirm"


@dataclass(frozen=True)
class _Found:
    """A cycle, and what decides whether it is learnt from."""

    cycle: Cycle
    lacking: set[str]
    """The steps that were seen in at most half of the places where they were due."""
    is_reviewed: bool


class CycleLabeller:
    """Finds the cycles in unlabelled videos, and labels those that are fit to learn from."""

    def __init__(
        self,
        reference: Net | None,
        steps: Sequence[str],
        labels: Sequence[np.ndarray],
        frames: int,
        fps: float,
        decisions: Decisions,
    ) -> None:
        """The `labels`, of videos of so many `frames`, give each step's usual length."""
        self._steps, self._fps, self._decisions = steps, fps, decisions
        order = order_for(reference, steps, labels)
        self._aligner = ForcedAligner(order, steps, labels, frames)
        self._search = AutomatonSearch(order)

    @classmethod
    def of_model(cls, model: Model, reference: Net | None, decisions: Decisions) -> "CycleLabeller | None":
        """For videos that a finished model has recognised. None if it kept no labels to go by."""
        if not (videos := [video for video in model.held_out() if (video.segments[:, 2] > IDLE).any()]):
            return None
        labels, frames = [v.segments for v in videos], sum(len(v.found.probabilities) for v in videos)
        return cls(reference, model.card.steps, labels, frames, model.card.fps, decisions)

    def steps(self, found: Recognition) -> list[Step]:
        """All steps of a recording, in the reference's order unless the video plainly shows another."""
        frames = frames_of(found)
        cases = self._aligner.align(frames, np.full(len(frames), DEPARTURE_NATS))
        return [step for case in cases for step in case.steps]

    def __call__(self, teacher: Recogniser, recordings: Sequence[UnlabelledRecording]) -> SelfLabelled:
        """The `teacher` has learnt from the labelled examples. The `recordings` are in time order."""
        found = [one for r in tqdm(recordings, "Aligning", unit="video") for one in self._cycles(teacher, r)]
        by_habit = habits([one.lacking for one in found])
        left_out = {number for numbers in by_habit.values() for number in numbers}
        usable = [one for number, one in enumerate(found) if number not in left_out]
        ranked = sorted(spread(usable), key=lambda one: not one.is_reviewed)[:MOST_CYCLES]
        frames = np.cumsum([one.cycle.stop - one.cycle.first for one in ranked])
        return SelfLabelled(
            [one.cycle for one in ranked[: max(1, int((frames <= MOST_FRAMES).sum()))]],
            [
                Habit(step=step, of_cycles=len(found), videos=[found[n].cycle.video.name for n in numbers])
                for step, numbers in by_habit.items()
            ],
        )

    def _cycles(self, teacher: Recogniser, recording: UnlabelledRecording) -> Iterator[_Found]:
        frames = frames_of(teacher.recognise(recording.chunks()))
        said = [
            _Decision(*self._frames_of(*entry.stretch, part.first), entry)
            for part in recording.parts
            for entry in self._decisions.get((part.video.sha256, recording.station), [])
        ]
        costs = np.full(len(frames), DEPARTURE_NATS)
        # A dismissal says that the work there followed the reference, and a confirmation that it did not.
        for one in sorted(said, key=lambda one: one.is_confirmed):
            costs[one.first : one.stop] = 1.0 if one.is_confirmed else np.inf
        cases = self._aligner.align(frames, costs)
        gaps = [
            self._frames_of(gap.start_s, gap.end_s, part.first)
            for part in recording.parts
            for gap in part.file.facts.unseen
            if gap.kind not in _MAY_BE_A_PAUSE
        ]
        for case, (first, stop) in zip(cases, _windows(cases, len(frames), self._fps), strict=True):
            if any(start < stop and first < end for start, end in gaps):
                continue
            own = [one for one in said if first <= (one.first + one.stop) / 2 < stop]
            segments = self._labels(case, own) - [first, first, 0]
            if 2 * (segments[:, 2] == IGNORED).sum() > len(segments):
                continue
            lacking = self._lacking(frames[first:stop]) if case.is_whole else set()
            done = {step_key(d.entry.finding.activity) for d in own if d.entry.finding and not d.is_confirmed}
            cycle = Cycle(recording, first, stop, segments, case.is_whole)
            yield _Found(cycle, {step for step in lacking if step_key(step) not in done}, bool(own))

    def _labels(self, case: AlignedCase, said: Sequence[_Decision]) -> np.ndarray:
        """The case's steps. Those beside a departure, a confirmed finding or a cut-off end are left out."""
        rows = np.array(case.steps)
        for first, stop in ((one.first, one.stop) for one in said if one.is_confirmed):
            rows[(rows[:, 0] < stop) & (rows[:, 1] > first), 2] = IGNORED
        for after in np.searchsorted(rows[:, 0], case.departures):
            rows[max(0, after - 1) : after + 1, 2] = IGNORED
        if not case.is_whole:
            rows[[0, -1], 2] = IGNORED
        return rows

    def _lacking(self, frames: Frames) -> set[str]:
        cases = self._aligner.align(frames, np.full(len(frames), _SEEN_NATS))
        trace = tuple(self._steps[step - 1] for case in cases for _, _, step in case.steps)
        seen = Counter(trace)
        missing = Counter(
            m.expected for m in self._search.align(trace, _MOST_SEARCHED) or () if m.seen is None
        )
        return {step for step, count in missing.items() if step and count >= seen[step]}

    def _frames_of(self, start_s: float, end_s: float, first: int) -> tuple[int, int]:
        """Of a stretch in a video that starts at the frame `first` of its recording."""
        return max(0, first + int(start_s * self._fps)), first + math.ceil(end_s * self._fps) + 1


def _windows(cases: Sequence[AlignedCase], frames: int, fps: float) -> Iterator[tuple[int, int]]:
    """Each case's frames, with as much of the idle time around it as `--split` gives a case."""
    margin = int(MARGIN_S * fps)
    for number, case in enumerate(cases):
        start, end = case.steps[0][0], case.steps[-1][1]
        earliest = (cases[number - 1].steps[-1][1] + start) // 2 if number else 0
        latest = (end + cases[number + 1].steps[0][0]) // 2 if number + 1 < len(cases) else frames
        yield max(earliest, start - margin), min(latest, end + margin)
