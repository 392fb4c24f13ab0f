"""Brings the stages' files of earlier releases up to the next format."""

import json
from typing import Any

from stepmine.recordings.manifest import Manifest
from stepmine.reviews.corrections import Decision
from stepmine.reviews.of_case import CaseReview
from stepmine.reviews.sameness import same_as
from stepmine.verdicts.findings import Finding, in_order
from stepmine_conformance.results import Deviation


def from_format_1(content: dict[str, Any], source: str) -> dict[str, Any]:
    """In format 1, an unchecked case has its sentence and no `problems`, and no case has a `review`."""
    for case in content.get("cases", ()):
        if case["corrected"]:
            name, by = case["case_id"], "a corrections file"
            entries = [Decision.model_validate(d).as_entry(name, name, by) for d in case["decisions"]]
            case["review"] = {"entries": entries, "replaced_by": by}
        else:
            case["machine_verdict"] = case["verdict"]
        if case["verdict"] == "unchecked" and case["reason"]:
            case["problems"] = [
                {"kind": "unlike" if case["unlike"] else "unreadable", "detail": case["reason"]}
            ]
    if manifest := content.get("manifest"):
        content["manifest"] = Manifest.parse(json.dumps(manifest).encode(), source)
    return content


def from_format_2(content: dict[str, Any]) -> dict[str, Any]:
    """Format 2 lists a case's deviations without what was decided about them, and no dismissed ones."""
    for case in content.get("cases", ()):
        case["findings"] = _findings(case)
    return content


def _findings(case: dict[str, Any]) -> tuple[Finding, ...]:
    deviations = [Deviation(**stored) for stored in case["deviations"]]
    entries = CaseReview.model_validate(case.get("review") or {}).in_force
    certain = [deviation for deviation in deviations if deviation.confidence == 1]
    confirmed = {
        deviation: (entry.id,)
        for entry in entries
        if entry.kind == "confirm" and entry.finding
        for deviation in same_as(entry.finding, certain, ())
    }
    return in_order(
        Finding(d, "confirmed" if d in confirmed else "open", confirmed.get(d, ())) for d in deviations
    )
