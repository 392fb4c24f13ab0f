"""Makes cases of recordings: each whole or, with `split`, as they are cut."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from zoneinfo import ZoneInfo

from stepmine.checking.cutting import Cut, Stretches, cut_into_cases, resumed_in
from stepmine.checking.job import Job
from stepmine.findings.cases import Case
from stepmine.recordings.problems import Problem
from stepmine.recordings.recording import Recording
from stepmine.recordings.repeats import comparer
from stepmine.recordings.run import Run
from stepmine.recordings.timeline_notes import clock_notes, seam_notes
from stepmine.recordings.timelines import Placement, Timeline, place
from stepmine_eventlog.clock import with_clock_time
from stepmine_eventlog.table import EventLog


def cases_of(
    log: EventLog, recordings: Sequence[Recording], job: Job, one_case: Stretches, run: Run | None
) -> Cut:
    """The log by case, with clock times and stations, and where each case was filmed.

    No cut falls in a stretch of `one_case`.
    """
    read, split, zone = job.settings.read, job.settings.check.split, ZoneInfo(job.settings.read.time_zone)
    if run:
        placement = place(recordings, read, comparer(run) if split else None, resumed_in(recordings, job))
    else:
        placement = Placement([Timeline((recording,)) for recording in recordings])
    if split:
        cut = cut_into_cases(log, recordings, placement, job, one_case)
    else:
        cut = Cut(
            log, [_whole(recording, bool(run)) for recording in recordings], list(recordings), placement
        )
    if not run:
        return cut

    starts = {case.case_id: placement.start_of(case.recording or "") for case in cut.cases}
    log = with_clock_time(cut.log, starts, read)
    if stations := {case.case_id: case.station for case in cut.cases if case.station}:
        log = replace(log, events=log.events.assign(resource=log.events["case_id"].map(stations)))
    seen = set(log.events["case_id"].unique())
    videos = {recording.name: recording.video.address for recording in recordings}

    def placed(case: Case) -> Case:
        start = starts[case.case_id]
        is_empty = not case.problems and case.case_id not in seen
        where = {
            "video": videos[case.recording or ""],
            "started_at": start and (start + timedelta(seconds=case.start_s or 0)).astimezone(zone),
            "problems": (Problem(kind="nothing_seen"),) if is_empty else case.problems,
        }
        return case.model_copy(update=where)

    notes = [*(seam_notes(placement, zone) if split else ()), *clock_notes(placement, zone)]
    return replace(cut, log=log, cases=[placed(case) for case in cut.cases], notes=notes)


def _whole(recording: Recording, filmed: bool) -> Case:
    return Case(
        case_id=recording.name,
        recording=recording.name,
        station=recording.station,
        start_s=0.0 if filmed else None,
        end_s=recording.duration_s,
        problems=recording.problems,
    )
