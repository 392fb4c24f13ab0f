"""A check's cases as the queue sees them, and the file in which a report hands them to its plant."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal

from stepmine.findings.cases import CaseResult, Findings
from stepmine.findings.stretches import Stretches
from stepmine.queue.planning import Queue, QueueCase, plan_queue
from stepmine.settings import Settings
from stepmine.verdicts.decision import decide
from stepmine_eventlog.files.records import Record

QUEUE_CASES = "queue-cases.json"
SPOT_CHECK_SPEED = 2
"""A spot check plays so many times as fast as the work was done."""


class QueueCases(Record):
    """What one station offers to the queue."""

    remedy = "Run its check again."

    format: Literal[1] = 1
    minutes: float
    cases: list[QueueCase]
    is_shared: bool = False
    """Whether the station is one of a plant's, whose page has the queue."""

    @cached_property
    def queue(self) -> Queue:
        """For a plant's station, all that the plant's queue might take of its flagged cases."""
        if self.is_shared:
            return plan_queue([replace(c, whole_s=None) for c in self.cases if c.findings], self.minutes)
        return plan_queue(self.cases, self.minutes)

    @property
    def settled_before(self) -> set[str]:
        return {case.case_id for case in self.cases if case.was_settled}


def queue_cases(
    findings: Findings,
    settings: Settings,
    settled_before: Collection[str] | None = None,
    is_shared: bool = False,
) -> QueueCases:
    """Every checked case of a run, or the flagged ones of a plain log.

    A new check leaves out of its queue what people have settled by now. A report that follows its reviews
    names the cases that were `settled_before` it, so that its queue comes to an end.
    """
    stretches = Stretches(findings, settings.report.clip_seconds)

    def described(case: CaseResult) -> QueueCase:
        machine = decide(case.assessment) if case.corrected and case.assessment else case
        found, critical, state = machine.deviations, findings.critical_steps(case), _state(case)
        recording, whole_s = stretches.recording(case), (case.end_s or 0) - (case.start_s or 0)
        name = f"{recording and recording.video.sha256} {case.station} {case.case_id}"
        return QueueCase(
            station=case.station or "",
            case_id=case.case_id,
            verdict=machine.verdict,
            p_deviates=machine.p_deviates or 0.0,
            findings=tuple(sorted({(one.kind, one.activity) for one in found})),
            p_critical=max((one.confidence for one in found if one.activity in critical), default=None),
            clips_s=round(stretches.plays_s(case, found), 1),
            whole_s=round(whole_s / SPOT_CHECK_SPEED, 1) if recording and whole_s > 0 else None,
            lot=int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:6]) / 2**48,
            was_settled=state != "open" if settled_before is None else case.case_id in settled_before,
            state=state,
        )

    checked = (case for case in findings.cases if (case.machine_verdict or case.verdict) != "unchecked")
    offered = [described(case) for case in checked if findings.manifest or case.findings or case.corrected]
    return QueueCases(minutes=settings.check.review_minutes, cases=offered, is_shared=is_shared)


def plant_queue(stations: Mapping[str, QueueCases]) -> Queue:
    """The one queue of these stations, whose cases go by these names."""
    cases = [replace(case, station=name) for name, own in stations.items() for case in own.cases]
    return plan_queue(cases, max((own.minutes for own in stations.values()), default=0))


def _state(case: CaseResult) -> Literal["open", "watched", "unseen"]:
    if case.review is None:
        return "open"
    if case.review_outcome in ("confirmed_unseen", "dismissed_unseen"):
        return "unseen"
    is_settled = case.review_outcome in ("confirmed", "dismissed") or case.reviewed or case.spot_check
    return "watched" if is_settled else "open"
