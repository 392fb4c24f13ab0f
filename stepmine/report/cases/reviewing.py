"""What the page needs for reviewing: its scripts, and their data."""

import hashlib
import heapq
from typing import Any

from stepmine.findings.cases import CaseResult, Findings
from stepmine.findings.reviewed import review_version
from stepmine.recordings.recording import Recording

SCRIPTS = tuple(
    f"review/{name}"
    for name in (
        "entries",
        "pending",
        "steps",
        "editor",
        "decision",
        "log",
        "panel",
        "queue",
        "server",
        "start",
    )
)
SPOT_CHECKS = 3


def review_data(
    findings: Findings, listed: list[CaseResult]
) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Further fields of the page's data, and of each listed case's by its name."""
    recordings = {r.name: r for r in findings.manifest.recordings} if findings.manifest else {}
    events = findings.log.events
    untimed = set(events.loc[~(events["start_s"] < events["end_s"]), "case_id"])
    drawn = _drawn(listed) if findings.manifest else set()

    def describe(case: CaseResult) -> dict[str, Any]:
        parts = _parts(case, recordings.get(case.recording or case.case_id))
        has_window = case.end_s is not None and case.end_s > (case.start_s or 0)
        is_timed = has_window if findings.manifest else case.case_id not in untimed
        review = case.review
        return {
            "parts": parts,
            "window": [case.start_s, case.end_s] if has_window else None,
            "correctable": bool(parts),
            "editable": bool(parts) and is_timed,
            "spot_check": case.case_id in drawn or None,
            "reviewed": case.reviewed or None,
            "machine_verdict": case.machine_verdict if case.corrected else None,
            "replaced_by": review and review.replaced_by,
            "entries": review
            and [entry.model_dump(mode="json", exclude_none=True) for entry in review.entries],
        }

    about = {"split": findings.provenance.settings["split"], "review_version": review_version(findings.cases)}
    return about, {case.case_id: describe(case) for case in listed}


def _parts(case: CaseResult, recording: Recording | None) -> list[dict[str, Any]]:
    """The videos that entries about the case name. One that was never read cannot be named."""
    if recording is None:
        return [{"video": case.recording, "sha256": case.known_by, "offset_s": 0}] if case.known_by else []
    return [
        {"video": part.video.address, "sha256": part.video.sha256, "offset_s": part.offset_s}
        for part in recording.parts
        if part.video.sha256 and part.duration_s
    ]


def _drawn(cases: list[CaseResult]) -> set[str]:
    """Conforming cases for a spot check. A hash draws them, so that they stay the same as reviews come in."""

    def lot(case: CaseResult) -> bytes:
        return hashlib.sha256(
            f"{case.video} {case.case_id} {case.started_at}".encode(errors="replace")
        ).digest()

    cleared = (case for case in cases if case.machine_verdict == "conforms")
    return {case.case_id for case in heapq.nsmallest(SPOT_CHECKS, cleared, key=lot)}
