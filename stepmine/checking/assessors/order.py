"""Assesses the order of a filmed case's steps, by the run's frame probabilities."""

from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
import pandas as pd

from stepmine.checking.results import Gathered
from stepmine.checking.steps import AlignedSteps
from stepmine.findings.cases import Case
from stepmine.findings.norms import Norm
from stepmine.history.lessons import Lessons
from stepmine.recordings.problems import Problem
from stepmine.recordings.run import Run
from stepmine.recordings.seen import frames_of, labelled_of
from stepmine.verdicts.assessment import Assessment
from stepmine_conformance.evidence.calibration import Calibration
from stepmine_conformance.evidence.coverage import not_covered
from stepmine_conformance.evidence.frames import Frames, Labelled
from stepmine_conformance.evidence.scoring import CaseScorer, WeighedCase
from stepmine_conformance.evidence.timing_errors import timing_errors
from stepmine_conformance.net import Net
from stepmine_conformance.settings import CheckSettings
from stepmine_eventlog.errors import InputError, LimitError
from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import EventLog

T = TypeVar("T")


class OrderAssessor:
    """Weighs the cases of one run against one reference."""

    def __init__(
        self, run: Run, gathered: Gathered, net: Net, settings: CheckSettings, lessons: Lessons
    ) -> None:
        self._run, self._net, self._lessons = run, net, lessons
        self._settings, model = settings, self._run.manifest.model
        if model.id != gathered.provenance.model:
            raise InputError(f"{run.folder}: another run was validated. Run `stepmine stage validate` again.")
        known = {step_key(step): step for step in (*net.steps, *net.allow_anywhere)}
        self._steps, self._fps = [known.get(step_key(step), step) for step in model.steps], model.fps
        self._classes = {step: number for number, step in enumerate(self._steps, 1)}
        self._frames = lru_cache(1)(self._read_frames)
        self._calibrations: dict[str | None, Calibration] = {}
        self.norms: dict[str | None, Norm] = {}
        """By station, those that cases were judged against so far."""

    @property
    def notes(self) -> list[str]:
        """The limits of the verdicts given so far."""
        return self.scorer.notes if self.norms else []

    @cached_property
    def catch_rates(self) -> dict[str, float]:
        """For each step, the share of the skips that were planted in training and caught."""
        return self._respelled(self._run.model.card.catch_rates)

    def _respelled(self, by_step: dict[str, T]) -> dict[str, T]:
        spelling = dict(zip(self._run.model.card.steps, self._steps, strict=True))
        return {spelling[step]: value for step, value in by_step.items()}

    @cached_property
    def not_covered(self) -> tuple[str, ...]:
        """The reference's steps that a verdict of `conforms` does not vouch for."""
        return not_covered(self._net, self._steps, self.catch_rates)

    @cached_property
    def timing_errors(self) -> dict[str, tuple[float, float]]:
        """For each of the model's steps, the seconds by which its start and its end may be off.

        They are infinite for a model that held no video out.
        """
        videos = [(v.segments, v.found.steps) for v in self._run.model.held_out() if v.is_labelled]
        errors_s = (timing_errors(videos, len(self._steps) + 1) / self._fps).tolist()
        return {step: (errors_s[k][0], errors_s[k][1]) for step, k in self._classes.items()}

    @cached_property
    def scorer(self) -> CaseScorer:
        labelled = [labelled_of(video) for video in self._run.model.held_out()]
        labelled = self._case_by_case(labelled) if self._settings.split else labelled
        planted, budget = (
            self._respelled(self._run.model.card.planted_margins),
            self._settings.false_alarm_budget,
        )
        return CaseScorer(self._net, self._steps, self._fps, labelled, budget, planted)

    def assess(self, case: Case, steps: AlignedSteps) -> Assessment:
        """Weigh the case, and judge it against its station's norm."""
        try:
            if (weighed := self.weigh(case, steps)) is None:
                return Assessment(blind_spots=(Problem(kind="no_probabilities"),))
            self.scorer.calibration = self._calibration(case)
            return Assessment.of_order(self.scorer.judge(weighed, self._first_frame(case) / self._fps))
        except LimitError as error:
            return Assessment(blind_spots=(Problem(kind="past_limit", detail=str(error)),))

    def weigh(self, case: Case, steps: AlignedSteps) -> WeighedCase | None:
        """The evidence in the case's window of its recording; None if that has no frames."""
        whole, first = self._frames(case.recording or case.case_id), self._first_frame(case)
        stop = round(case.end_s * self._fps) if self._settings.split and case.end_s else None
        if whole is None or not len(window := whole[first:stop]):
            return None
        starts, ends = (np.rint(steps.times(case) * self._fps).astype(int) - first).tolist()
        classes = map(self._classes.__getitem__, steps.trace(case))
        return self.scorer.weigh(window, list(zip(starts, ends, classes, strict=True)))

    def _first_frame(self, case: Case) -> int:
        return round((case.start_s or 0) * self._fps)

    def _calibration(self, case: Case) -> Calibration:
        if case.station not in self._calibrations:
            norm = self._lessons.norm(case.station, case.reference_name, self._net)
            self._calibrations[case.station] = found = self.scorer.calibrated(self._lessons.scores(norm))
            self.norms[case.station] = norm.model_copy(update={"false_alarm_budget": round(found.budget, 5)})
        return self._calibrations[case.station]

    def _read_frames(self, recording: str) -> Frames | None:
        found = self._run.recognition(recording)
        return frames_of(found) if found else None

    def _case_by_case(self, videos: list[Labelled]) -> list[Labelled]:
        """Labelled videos may be whole shifts too: cut them as the run's recordings are cut."""
        from stepmine_conformance.split import split_log

        rows = [
            (str(number), self._steps[step - 1], start / self._fps, end / self._fps)
            for number, video in enumerate(videos)
            for start, end, step in video.segments.tolist()
            if step > 0
        ]
        durations_s = {str(n): len(video.frames) / self._fps for n, video in enumerate(videos)}
        log = EventLog(
            pd.DataFrame(rows, columns=["case_id", "activity", "start_s", "end_s"]), tuple(durations_s)
        )
        cases = []
        for piece in split_log(log, self._net, durations_s, self._settings.split_idle_s)[1]:
            video = videos[int(piece.recording)]
            first, stop = round(piece.start_s * self._fps), round(piece.end_s * self._fps)
            labels = video.segments.copy()
            labels[:, :2] = labels[:, :2].clip(first, stop) - first
            labels = labels[labels[:, 1] > labels[:, 0]]
            cases.append(Labelled(video.person, video.frames[first:stop], labels))
        return cases
