"""What a finished check has worked out, so that a review costs only the cases that it changes."""

from collections.abc import Hashable, Sequence

import pandas as pd

from stepmine.checking.job import Job
from stepmine.checking.results import Gathered, Judged
from stepmine.checking.source import Source
from stepmine.findings.cases import Case, CaseResult
from stepmine.recordings.manifest import Manifest
from stepmine.verdicts.assessment import Assessment
from stepmine_conformance.results import Move
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.table import EventLog


class EarlierResults:
    """The results of the same check before its latest reviews. Without arguments, there are none."""

    def __init__(self, gathered: Gathered | None = None, judged: Judged | None = None) -> None:
        self._gathered = gathered
        self._judged = judged = judged or Judged(cases=[], alignments=[], notes=[])
        self.catch_rates = judged.catch_rates
        self.standing = judged.standing if gathered else None
        self.notes = [note for note in judged.notes if gathered and note not in gathered.notes]
        """The notes that judging added."""
        self._assessments = {
            _window(case): case.assessment
            for case in judged.cases
            if case.assessment and case.assessment.was_weighed
        }

    def has_said(self, note: str) -> bool:
        return note in self._judged.notes

    def assessment(self, case: Case) -> Assessment | None:
        """What the assessors saw in the same stretch of video, if its frames have been weighed."""
        return self._assessments.get(_window(case))

    def unchanged(
        self, cases: Sequence[Case], log: EventLog, numbers: dict[tuple[Move, ...], int]
    ) -> dict[str, CaseResult]:
        """The results of the cases that are as they were. Their alignments are added to `numbers`."""
        if self._gathered is None:
            return {}
        before, now = ({case.case_id: case for case in some} for some in (self._gathered.cases, cases))
        steps_before, steps_now = _step_hashes(self._gathered.log()), _step_hashes(log)
        results = {}
        for result in self._judged.cases:
            name = result.case_id
            is_same = now.get(name) == before.get(name) and steps_now.get(name) == steps_before.get(name)
            # A reviewed case lacks its assessment if an earlier release judged it.
            if is_same and (result.assessment or not result.corrected):
                if result.alignment is not None:
                    number = numbers.setdefault(
                        tuple(self._judged.alignments[result.alignment]), len(numbers)
                    )
                    if number != result.alignment:
                        result = result.model_copy(update={"alignment": number})
                results[name] = result
        return results


def refuse_changed_inputs(job: Job, source: Source, gathered: Gathered) -> None:
    """Earlier results hold only for the reference and the run that gave them."""
    if job.references.sha256 != gathered.provenance.reference_sha256:
        raise InputError(f"{job.shown(job.reference)} has changed since this report was made.")
    if _recognition(source.run.manifest if source.run else None) != _recognition(gathered.manifest):
        raise InputError(f"{job.shown(job.source)} has changed since this report was made.")


def _step_hashes(log: EventLog) -> dict[str, int]:
    """For each case, a number that changes with any of its steps."""
    cases = log.events["case_id"]
    steps = log.events[["activity", "start_s", "end_s"]].assign(place=cases.groupby(cases).cumcount())
    return pd.util.hash_pandas_object(steps, index=False).groupby(cases).sum().to_dict()


def _window(case: Case) -> Hashable:
    return case.recording, case.start_s, case.end_s, case.reference_name


def _recognition(manifest: Manifest | None) -> object:
    """What tells one run from another."""
    if manifest is None:
        return None
    videos = {(part.video.sha256, r.station) for r in manifest.recordings for part in r.parts}
    return manifest.model.id, manifest.camera, videos
