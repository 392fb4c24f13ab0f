"""Chooses the report's clips within the settings' limits, and has them cut."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from stepmine.findings.cases import CaseResult, Findings
from stepmine.recordings.recording import Part, Recording
from stepmine.report.clips.cutting import Clip, Stretch, cut_clips
from stepmine.report.clips.stretches import deviation_stretch, step_stretch
from stepmine.settings import Settings
from stepmine.storage.retention import CLIPS, is_clip
from stepmine_eventlog.errors import StepmineError
from stepmine_ml.runtime.cores import usable_cores

logger = logging.getLogger(__name__)

_MOST_WORKERS = 8


class Moment(NamedTuple):
    """One of a case's deviations or, with `typical`, the same step in the typical case."""

    case_id: str
    number: int
    typical: bool = False


Clips = dict[Moment, Clip | str]
"""Each moment's clip, or a sentence that says why it has none."""


def plan_clips(findings: Findings, typical: dict[str, CaseResult], settings: Settings) -> Clips:
    """The clips that the report should have."""
    manifest, most = findings.manifest, settings.report.max_clips
    if manifest is None or not settings.report.clips:
        return {}
    blank = tuple(dict.fromkeys(chain(manifest.camera.blank.values(), settings.camera.blank.values())))
    wanted = _wanted(findings, typical, settings.report.clip_seconds)
    planned: Clips = {}
    clips: set[Clip] = set()
    for _, moment, recording, stretch in sorted(wanted, key=lambda entry: entry[0]):
        clip = Clip(
            parts_between(recording, stretch.start_s, stretch.end_s), stretch, recording.region, blank
        )
        if recording.is_unlike and blank:
            planned[moment] = "No clip: the camera may have moved, so private regions may be uncovered."
        elif len(clips) >= most and clip not in clips:
            planned[moment] = f"No clip: this report has reached its limit of {most:,} (report.max_clips)."
        else:
            planned[moment] = clip
            clips.add(clip)
    return planned


def write_clips(planned: Clips, out: Path) -> Clips:
    """Cut those that `out` lacks."""
    (out / CLIPS).mkdir(parents=True, exist_ok=True)
    by_videos = defaultdict(list)
    for clip in dict.fromkeys(planned.values()):
        if isinstance(clip, Clip) and not all((out / name).exists() for name in (clip.address, clip.still)):
            by_videos[clip.parts].append(clip)
    failed: dict[Clip | str, str] = {}
    with ThreadPoolExecutor(min(usable_cores(), _MOST_WORKERS)) as pool:
        work = pool.map(lambda clips: _cut(clips, out), by_videos.values())
        for failures in tqdm(work, "Clips", len(by_videos), unit="video", disable=None, leave=False):
            failed.update(failures.items())
    return {moment: failed.get(clip, clip) for moment, clip in planned.items()}


def only_kept(planned: Clips, kept: Collection[str]) -> Clips:
    """The plan without the clips that are no longer there, given the addresses of those that are."""
    return {moment: c for moment, c in planned.items() if isinstance(c, str) or c.address in kept}


def remove_other_clips(out: Path, clips: Clips) -> None:
    """Remove an earlier report's clips from `out`. They may show what is now to be blanked."""
    current = {out / name for c in clips.values() if isinstance(c, Clip) for name in (c.address, c.still)}
    for path in (out / CLIPS).iterdir():
        if is_clip(path.name) and path not in current:
            path.unlink(missing_ok=True)


def _wanted(
    findings: Findings, typical: dict[str, CaseResult], clip_s: float
) -> Iterator[tuple[float, Moment, Recording, Stretch]]:
    """Each moment with its turn: every case's surest deviation first, and the typical steps last."""
    recordings = {r.name: r for r in findings.manifest.recordings} if findings.manifest else {}
    events = findings.log.events
    rows = events.groupby("case_id", sort=False).indices
    for case in findings.cases:
        recording = recordings.get(case.recording or case.case_id)
        if not (case.deviations and recording and (duration_s := recording.duration_s)):
            continue
        steps, model = events.iloc[rows.get(case.case_id, [])], typical.get(case.case_id)
        surest_first = sorted(enumerate(case.deviations), key=lambda pair: -pair[1].confidence)
        for turn, (number, deviation) in enumerate(surest_first):
            if deviation.at_s is None:
                continue
            stretch = deviation_stretch(deviation, steps, case.end_s or duration_s, duration_s, clip_s)
            yield turn, Moment(case.case_id, number), recording, stretch
            if model and (other := recordings.get(model.recording or model.case_id)) and other.duration_s:
                theirs = events.iloc[rows.get(model.case_id, [])]
                if len(same := theirs[theirs["activity"] == deviation.activity]):
                    step = same.iloc[len(same) // 2]
                    stretch = step_stretch(float(step.start_s), float(step.end_s), other.duration_s, clip_s)
                    yield math.inf, Moment(case.case_id, number, typical=True), other, stretch


def parts_between(recording: Recording, from_s: float, until_s: float) -> tuple[Part, ...]:
    """The videos that hold a stretch of a recording."""
    ends_s = [*(part.offset_s for part in recording.parts[1:]), math.inf]
    return tuple(
        part
        for part, end_s in zip(recording.parts, ends_s, strict=True)
        if part.offset_s < until_s and end_s > from_s
    )


def _cut(clips: list[Clip], out: Path) -> dict[Clip, str]:
    """Gives the reason for each clip that could not be cut."""
    try:
        cut_clips(clips, out)
    except StepmineError as error:
        videos = " and ".join(part.video.address for part in clips[0].parts)
        logger.warning(f"{videos}: the report lacks clips of it. {error}")
    reason = "No clip: the video was gone, changed or unreadable when this report was made."
    return {clip: reason for clip in clips if not (out / clip.address).exists()}
