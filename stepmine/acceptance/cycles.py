"""Finds the case of each cycle that a trial's truth lists."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stepmine.acceptance.truth import TruthRow
from stepmine.findings.cases import CaseResult
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.matching import Matcher
from stepmine.recordings.videos import Video
from stepmine.report.clips.selection import parts_between
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import caseless_key, listed, near_name


@dataclass(frozen=True)
class StagedCase:
    """A case, with what the truth says of it."""

    case: CaseResult
    videos: list[Video]
    rows: list[TruthRow]


def staged_cases(
    truth: Sequence[TruthRow], cases: Sequence[CaseResult], manifest: Manifest | None
) -> list[StagedCase]:
    """In the truth's order. A row names a case, or a video that holds exactly one."""
    recordings = {recording.name: recording for recording in manifest.recordings} if manifest else {}
    by_name, by_video = dict[str, StagedCase](), defaultdict[Video, list[StagedCase]](list)
    for case in cases:
        recording = recordings.get(case.recording or case.case_id)
        parts = parts_between(recording, case.start_s or 0, case.end_s or math.inf) if recording else ()
        by_name[case.case_id] = staged = StagedCase(case, [part.video for part in parts], [])
        for video in staged.videos:
            by_video[video].append(staged)
    matcher, found = Matcher(by_video), dict[str, StagedCase]()
    for row in truth:
        named = [by_name[row.video]] if row.video in by_name else []
        meant = named or [one for video in matcher.fitting(row.video) for one in by_video[video]]
        staged = _only([one for one in meant if _is_at(one.case, row.station)], row, list(by_name))
        if staged.rows and (first := staged.rows[0]).verdict != row.verdict:
            raise InputError(
                f"{row.place}: {listed([row.video])} {row.verdict} here, but an earlier row says that it "
                f"{first.verdict}. Keep one of the two."
            )
        found.setdefault(staged.case.case_id, staged).rows.append(row)
    return list(found.values())


def _is_at(case: CaseResult, station: str) -> bool:
    return not (station and case.station) or caseless_key(case.station or "") == caseless_key(station)


def _only(meant: list[StagedCase], row: TruthRow, names: list[str]) -> StagedCase:
    if not meant:
        near, where = near_name(row.video, names), f" at {listed([row.station])}" if row.station else ""
        remedy = f'Did you mean "{near}"?' if near else "Correct the name, or recognise that video too."
        raise InputError(f"{row.place}: the run has no video or case {listed([row.video])}{where}. {remedy}")
    if meant[1:]:
        raise InputError(
            f"{row.place}: {listed([row.video])} fits {len(meant)} cases: "
            f"{listed(sorted(one.case.case_id for one in meant))}. Give each a row under its own name or, "
            "if a video that was cut up is one cycle, add --no-split."
        )
    return meant[0]
