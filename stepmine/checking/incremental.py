"""Follows a finished check's reviews, without validating, mining or weighing evidence again."""

from collections.abc import Hashable

from stepmine.checking.gather import with_cases
from stepmine.checking.job import Job
from stepmine.checking.judge import by_urgency, judge
from stepmine.checking.results import Columns, Gathered, Judged
from stepmine.checking.source import Source
from stepmine.findings.cases import Case, CaseResult
from stepmine.recordings.manifest import Manifest
from stepmine.reviews.apply import spans_of
from stepmine_conformance.results import Move
from stepmine_eventlog.errors import InputError


class Rejudge:
    """Gives the results that `validate` and `judge` would give now. Only cases that changed are judged."""

    def __init__(self, job: Job, gathered: Gathered, judged: Judged | None) -> None:
        self._job, self._validated = job, gathered
        self._source = source = Source.open(job)
        if job.references.sha256 != gathered.provenance.reference_sha256:
            raise InputError(f"{job.shown(job.reference)} has changed since this report was made.")
        if _recognition(source.run.manifest if source.run else None) != _recognition(gathered.manifest):
            raise InputError(f"{job.shown(job.source)} has changed since this report was made.")
        self._notes = [note for note in judged.notes if note not in gathered.notes] if judged else []
        self._machine = {_window(case): case.machine for case in (judged.cases if judged else ())}
        self._known: dict[str, tuple[object, CaseResult, list[Move] | None]] = {}
        """By a case's name: what it was judged from, the result, and its alignment."""

    def results(self) -> tuple[Gathered, Judged]:
        gathered = with_cases(self._validated, self._job, self._source)
        events = gathered.log().events
        spans, rows = spans_of(events.fillna({"start_s": -1, "end_s": -1})), events.groupby("case_id").indices
        inputs = {c.case_id: (c, [spans[row] for row in rows.get(c.case_id, ())]) for c in gathered.cases}
        self._known = {name: known for name, known in self._known.items() if known[0] == inputs.get(name)}
        changed = [self._weighed(case) for case in gathered.cases if case.case_id not in self._known]
        if changed:
            own = events[~events["case_id"].isin(self._known)]
            some = gathered.model_copy(update={"cases": changed, "events": Columns.of(own), "notes": []})
            judged = judge(self._job, some, self._source).with_words(self._job.notes, self._job.remarks)
            self._notes = list(dict.fromkeys([*self._notes, *judged.notes]))
            for case in judged.cases:
                moves = None if case.alignment is None else judged.alignments[case.alignment]
                self._known[case.case_id] = inputs[case.case_id], case, moves
                self._machine[_window(case)] = case.machine
        numbers: dict[tuple[Move, ...], int] = {}
        cases = []
        for _, case, moves in (self._known[case.case_id] for case in gathered.cases):
            number = None if moves is None else numbers.setdefault(tuple(moves), len(numbers))
            cases.append(case if number == case.alignment else case.model_copy(update={"alignment": number}))
        cases.sort(key=by_urgency)
        notes = [*gathered.notes, *self._notes]
        return gathered, Judged(cases=cases, alignments=list(map(list, numbers)), notes=notes)

    def _weighed(self, case: Case) -> Case:
        """With the machine's judgement, if its evidence has been weighed."""
        known = self._machine.get(_window(case))
        return case.model_copy(update={"machine": known}) if known and known.verdict != "unchecked" else case


def _window(case: Case) -> Hashable:
    return case.recording, case.start_s, case.end_s, case.variant


def _recognition(manifest: Manifest | None) -> object:
    """What tells one run from another."""
    if manifest is None:
        return None
    videos = {(part.video.sha256, r.station) for r in manifest.recordings for part in r.parts}
    return manifest.model.id, manifest.camera, videos
