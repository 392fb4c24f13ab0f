"""What the page shows of each case's reviews. The page applies no rule of its own to them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from stepmine.findings.cases import CaseResult, Findings
from stepmine.findings.reviewed import review_version
from stepmine.queue.planning import Queue
from stepmine.recordings.recording import Recording
from stepmine.reviews.conflicts import overrules, repeats
from stepmine.reviews.of_case import CaseReview

_DECIDED = {"confirm": "confirmed", "dismiss": "dismissed"}
_SHOWN = {"id", "at", "by", "kind", "video", "sha256", "start_s", "end_s", "finding", "steps"}
_FLAGS = ("spot_check", "unseen")


def review_data(
    findings: Findings, listed: list[CaseResult], steps: Mapping[str, Sequence[Any]], queue: Queue
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Further fields of the page's data, and of each listed case's by its name. `steps` are the page's."""
    recordings = {r.name: r for r in findings.manifest.recordings} if findings.manifest else {}
    events = findings.log.events
    untimed = set(events.loc[~(events["start_s"] < events["end_s"]), "case_id"])
    ranks = {item.case.case_id: rank for rank, item in enumerate(queue.items, 1)}
    drawn = {item.case.case_id for item in queue.items if item.is_spot_check}

    def describe(case: CaseResult) -> dict[str, Any]:
        parts = _parts(case, recordings.get(case.recording or case.case_id))
        has_window = case.end_s is not None and case.end_s > (case.start_s or 0)
        is_timed = has_window if findings.manifest else case.case_id not in untimed
        return {
            "parts": parts,
            "window": [case.start_s, case.end_s] if has_window else None,
            "editable": bool(parts) and is_timed,
            "rank": ranks.get(case.case_id),
            "spot_check": case.case_id in drawn or None,
            "reviewed": case.reviewed or None,
            "machine_verdict": case.machine_verdict if case.corrected else None,
        } | (_reviews(case, case.review, steps[case.case_id]) if case.review else {})

    about = {"split": findings.provenance.settings["split"], "review_version": review_version(findings.cases)}
    return about, {case.case_id: describe(case) for case in listed}


def _reviews(case: CaseResult, review: CaseReview, steps: Sequence[Any]) -> dict[str, Any]:
    holding = review.in_force
    retractions = {entry.retracts: entry for entry in review.entries}
    entries = []
    for entry in (entry for entry in review.entries if entry.kind != "retract"):
        shown = entry.model_dump(mode="json", include=_SHOWN, exclude_none=True)
        shown |= {flag: True for flag in _FLAGS if getattr(entry, flag)}
        if retraction := retractions.get(entry.id):
            entries.append(shown | {"state": "taken_back", "taken_back_by": retraction.by})
            continue
        later = holding[holding.index(entry) + 1 :]
        is_overruled = any(overrules(other, entry) for other in later) or any(
            entry.id in finding.decided_by and finding.state != _DECIDED[entry.kind]
            for finding in case.findings
        )
        repeated_by = [other.id for other in later if repeats(other, entry)]
        entries.append(
            shown | {"state": "overruled" if is_overruled else "holds", "repeated_by": repeated_by}
        )
    given = [step for entry in holding for step in entry.steps]
    vouched = [
        position
        for position, (_, start_s, end_s, _) in enumerate(steps if given or review.replaced_by else ())
        if review.replaced_by
        or any(2 * (min(end_s, step.end_s) - max(start_s, step.start_s)) > end_s - start_s for step in given)
    ]
    ids = [entry.id for entry in review.entries]
    return {"entries": entries, "entry_ids": ids, "vouched": vouched, "replaced_by": review.replaced_by}


def _parts(case: CaseResult, recording: Recording | None) -> list[dict[str, Any]]:
    """The videos that entries about the case name. One that was never read cannot be named."""
    if recording is None:
        return [{"video": case.recording, "sha256": case.known_by, "offset_s": 0}] if case.known_by else []
    return [
        {"video": part.video.address, "sha256": part.video.sha256, "offset_s": part.offset_s}
        for part, until_s in recording.shown
        if part.video.sha256 and part.duration_s
        if until_s > (case.start_s or 0) and part.offset_s < (case.end_s or math.inf)
    ]
