"""The cases as the page's scripts read them: compact, with each step name given once."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from stepmine.findings.cases import CaseResult, Findings
from stepmine.queue.planning import Queue
from stepmine.recordings.recording import Recording
from stepmine.report.cases.reviewing import review_data
from stepmine.report.clips.cutting import Clip
from stepmine.report.clips.selection import Clips, Moment, parts_between
from stepmine.report.wording import KINDS, VERDICTS, WHOLE_CASE
from stepmine.verdicts.findings import Finding

MAX_CASES = 20_000
MAX_STEPS = 300_000
"""Past either, the page lists only the most pressing cases. Its figures still count them all."""


def case_data(
    findings: Findings, typical: dict[str, CaseResult], clips: Clips, queue: Queue
) -> dict[str, Any]:
    """All that the case list, the timelines and the review need."""
    names = sorted(
        {
            *findings.comparison.reference.nodes,
            *(findings.manifest.model.steps if findings.manifest else ()),
            *findings.log.events["activity"].unique(),
        }
    )
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    listed, basis = _most_pressing(findings), findings.standing.basis
    models = {case.case_id: case for case in typical.values()}
    model_numbers = {name: number for number, name in enumerate(models)}
    steps = _steps(findings, [*(case.case_id for case in listed), *models], numbers)
    reviewing, reviews = review_data(findings, listed, steps, queue)
    recordings = {r.name: r for r in findings.manifest.recordings} if findings.manifest else {}

    def describe(case: CaseResult) -> dict[str, Any]:
        own, recording = steps[case.case_id], recordings.get(_recording(case))
        model = typical.get(case.case_id, case).case_id
        facts = {
            "id": case.case_id,
            "verdict": case.verdict,
            "reason": case.reason,
            "p_deviates": case.p_deviates and round(case.p_deviates, 3),
            "fitness": case.fitness and round(case.fitness, 3),
            "variant": case.alignment,
            "recording": _recording(case),
            "video": case.video,
            "files": _files(case, recording),
            "station": case.station,
            "revision": case.revision,
            "unit": {name: text for name, text in case.unit.items() if text} or None,
            "started": case.started_at and f"{case.started_at:%Y-%m-%d %H:%M %Z}".strip(),
            "corrected": case.corrected or None,
            "not_covered": case.not_covered or None,
            "steps": own,
            "typical": None if model == case.case_id else model_numbers[model],
            "deviations": [
                _finding(finding) | _evidence(clips, case.case_id, number)
                for number, finding in enumerate(f for f in case.findings if f.state != "dismissed")
            ],
            "dismissed": [_finding(f) for f in case.findings if f.state == "dismissed"] or None,
            **reviews[case.case_id],
        }
        return {key: value for key, value in facts.items() if value is not None}

    return {
        "cases": [describe(case) for case in listed],
        "variants": {
            number: [
                [numbers.get(seen), numbers.get(expected)] for seen, expected in findings.alignments[number]
            ]
            for number in sorted({case.alignment for case in listed if case.alignment is not None})
        },
        "typical": [
            {"id": name, "steps": steps[name], "files": _files(case, recordings.get(_recording(case)))}
            for name, case in models.items()
        ],
        "unmatched": [[*unit.values()] for unit in (findings.unmatched_units or [])[:MAX_CASES]],
        "catch_rates": list(findings.catch_rates.items()),
        "backed": {"order": basis.of_order.is_backed, "timing": basis.of_timing.is_backed},
        "names": names,
        "filmed": findings.manifest is not None,
        "verdicts": VERDICTS,
        "kinds": KINDS,
        "whole_case": WHOLE_CASE,
        **reviewing,
    }


def _recording(case: CaseResult) -> str:
    return case.recording or case.case_id


def _files(case: CaseResult, recording: Recording | None) -> list[tuple[str, float]] | None:
    """Of a recording in several files, those that hold the case, each with its offset."""
    if recording is None or len(recording.parts) == 1:
        return None
    parts = parts_between(recording, case.start_s or 0, case.end_s or np.inf)
    return [(part.video.file_name, part.offset_s) for part in parts]


def _most_pressing(findings: Findings) -> list[CaseResult]:
    """The cases that fit on the page."""
    lengths = Counter(findings.log.events["case_id"].tolist())
    listed = findings.cases[:MAX_CASES]
    fitting = int(np.searchsorted(np.cumsum([lengths[case.case_id] for case in listed]), MAX_STEPS, "right"))
    return listed[: max(1, fitting)]


def _steps(findings: Findings, cases: list[str], numbers: dict[str | None, int]) -> dict[str, list[Any]]:
    """Some cases' steps, as name, start, end and confidence."""
    events = findings.log.events
    steps: dict[str, list[Any]] = {name: [] for name in cases}
    events = events[events["case_id"].isin(steps)]
    figures = events.reindex(columns=["start_s", "end_s", "confidence"]).astype(float)
    figures = figures.round({"start_s": 3, "end_s": 3, "confidence": 2})
    rows = figures.astype(object).where(figures.notna(), None).to_numpy().tolist()
    for case_id, name, row in zip(events["case_id"].tolist(), events["activity"].tolist(), rows, strict=True):
        steps[case_id].append([numbers[name], *row])
    return steps


def _finding(finding: Finding) -> dict[str, Any]:
    decided = {"decided_by": finding.decided_by} if finding.decided_by else {}
    return {"id": finding.id, "state": finding.state, **vars(finding.deviation), **decided}


def _evidence(clips: Clips, case_id: str, number: int) -> dict[str, Any]:
    own, typical = (clips.get(Moment(case_id, number, typical)) for typical in (False, True))
    if not isinstance(own, Clip):
        return {"no_clip": own} if own else {}
    return {"clip": _clip(own)} | ({"typical_clip": _clip(typical)} if isinstance(typical, Clip) else {})


def _clip(clip: Clip) -> dict[str, Any]:
    return {"address": clip.address, "still": clip.still, **asdict(clip.stretch)}
