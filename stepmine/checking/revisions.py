"""Gives each case the revision of its reference that was in force when its work began."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from stepmine.checking.job import Job
from stepmine.findings.cases import Case
from stepmine.recordings.problems import Problem
from stepmine_conformance.net import Net
from stepmine_eventlog.table import EventLog


class WithRevisions(NamedTuple):
    cases: list[Case]
    notes: list[str]


def with_revisions(cases: Sequence[Case], log: EventLog, job: Job) -> WithRevisions:
    """A case without a clock time gets the revision of the time of the check."""
    references, zone = job.references, ZoneInfo(job.settings.read.time_zone)
    if not any(net.revision for net in references.nets):
        return WithRevisions(list(cases), [])
    timed = log.events.reindex(columns=["case_id", "start_time"]).dropna()
    starts, now = timed.groupby("case_id")["start_time"].min().to_dict(), job.due_at or datetime.now(UTC)
    dated, untimed = [], 0
    for case in cases:
        if revisions := references.revisions(case.variant):
            start = starts.get(case.case_id, case.started_at)
            untimed += start is None and len(revisions) > 1
            if net := _in_force(revisions, start or now, zone):
                case = case.model_copy(update={"revision": net.revision})
            else:
                problem = Problem(kind="no_revision", detail=f"{revisions[-1].valid_from:%Y-%m-%d %H:%M}")
                case = case.model_copy(update={"problems": (*case.problems, problem)})
        dated.append(case)
    note = f"{untimed:,} of the cases have no clock time, so they are judged by the revision that holds now."
    return WithRevisions(dated, [note] if untimed else [])


def _in_force(latest_first: Sequence[Net], at: datetime, zone: ZoneInfo) -> Net | None:
    for net in latest_first:
        since = net.valid_from
        if since is None or since.replace(tzinfo=since.tzinfo or zone).timestamp() <= at.timestamp():
            return net
    return None
