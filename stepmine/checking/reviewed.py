"""Gives each case its reviews, and finds the steps that the recogniser saw before them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from stepmine.checking.source import Source
from stepmine.checking.steps import in_spelling_of
from stepmine.findings.cases import Case
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.recording import Recording
from stepmine.reviews.apply import spans_of
from stepmine.reviews.entries import Entry, merged
from stepmine.reviews.of_case import CaseReview, bearing_on, is_watched
from stepmine.reviews.overlay import Span
from stepmine.reviews.read import Reviews
from stepmine.reviews.sameness import gap_s
from stepmine_conformance.net import Net
from stepmine_eventlog.labels import SLACK_S
from stepmine_eventlog.names import Renames
from stepmine_eventlog.table import EventLog


class Files:
    """Leads from a case to the recordings of one video each that its timeline is made of."""

    def __init__(self, files: Sequence[Recording], timelines: Sequence[Recording]) -> None:
        self._files = {(file.video, file.station): file for file in files}
        self._timelines = {timeline.name: timeline for timeline in timelines}

    def of(self, case: Case) -> Iterator[tuple[Recording, float, float]]:
        """Each one that the case touches, with its offset and the time at which the next takes over."""
        timeline = self._timelines[case.recording or case.case_id]
        for part, until_s in timeline.shown:
            stretch = part.offset_s, min(until_s, part.offset_s + (part.duration_s or math.inf))
            if len(timeline.parts) == 1 or gap_s(stretch, _window(case)) < 0:
                yield self._files[part.video, timeline.station], part.offset_s, until_s


def _window(case: Case) -> tuple[float, float]:
    return -math.inf if case.start_s is None else case.start_s, case.end_s or math.inf


def with_reviews(cases: Sequence[Case], log: EventLog, files: Files, reviews: Reviews) -> list[Case]:
    """The cases with what people said about each. `files` has the recordings with all their problems."""
    if not (reviews.entries or reviews.corrections):
        return list(cases)
    positions = log.events.groupby("case_id", sort=False).indices
    spans = spans_of(log.events)

    @cache
    def entries_of(name: str, at_s: float) -> list[Entry]:
        return [entry.shifted(at_s) if at_s else entry for entry in reviews.entries.get(name, ())]

    def reviewed(case: Case) -> Case:
        own, window = [(file, at_s) for file, at_s, _ in files.of(case)], _window(case)
        said = [entry for file, at_s in own for entry in entries_of(file.name, at_s)]
        entries = merged(bearing_on(said, *window))
        corrections = [found for file, _ in own if (found := reviews.corrections.get(file.name))]
        if not (entries or corrections):
            return case
        problems = [p.stretch and (p.stretch[0] + s, p.stretch[1] + s) for f, s in own for p in f.problems]
        review = CaseReview(
            entries=tuple(entries),
            replaced_by=corrections[-1].source.name if corrections else None,
            was_hindered=any(stretch is None or gap_s(stretch, window) < 0 for stretch in problems),
        )
        steps = [spans[row] for row in positions.get(case.case_id, ())]
        whole = sum(found.is_watched for found in corrections) == len(own) or is_watched(said, *window, steps)
        corrected = bool(whole or corrections or review.in_force)
        return case.model_copy(update={"review": review, "corrected": corrected, "reviewed": whole})

    return [reviewed(case) for case in cases]


class RecognisedSteps:
    """The steps of a source as they were before people changed any."""

    def __init__(self, source: Source, manifest: Manifest | None, net: Net, renames: Renames) -> None:
        log = in_spelling_of(net, source.log, renames)
        self._spans, self._rows = spans_of(log.events), log.events.groupby("case_id", sort=False).indices
        self._files = Files(source.recordings, manifest.recordings if manifest else source.recordings)

    def of(self, case: Case) -> list[Span]:
        start_s, end_s = _window(case)
        found: list[Span] = []
        for file, at_s, until_s in self._files.of(case):
            for number, span in enumerate(self._spans[row] for row in self._rows.get(file.name, ())):
                span = Span(span.activity, span.start_s + at_s, min(span.end_s + at_s, until_s))
                if span.start_s >= until_s:
                    break
                last = found[-1] if found and not number else None
                if last and last.activity == span.activity and span.start_s - last.end_s <= SLACK_S:
                    span = replace(span, start_s=found.pop().start_s)  # a step that goes on in the next file
                found.append(span)
        return [s for s in found if not ((middle := (s.start_s + s.end_s) / 2) < start_s or middle > end_s)]
