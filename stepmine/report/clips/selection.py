"""Chooses the report's clips within the settings' limits, and has them cut."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from stepmine.findings.cases import CaseResult, Findings
from stepmine.findings.stretches import Stretch, Stretches
from stepmine.pictures.gate import Gate
from stepmine.pictures.homes import of_model
from stepmine.pictures.stored import StoredClips
from stepmine.pictures.withheld import SENTENCES, Reason
from stepmine.recordings.manifest import Manifest
from stepmine.recordings.recording import Part, Recording
from stepmine.report.clips.cutting import Clip, cut_clips
from stepmine.settings import Settings
from stepmine.storage.places import locate
from stepmine.storage.retention import CLIPS, is_clip
from stepmine_eventlog.errors import StepmineError
from stepmine_ml.runtime.cores import usable_cores

logger = logging.getLogger(__name__)

K = TypeVar("K")
_MOST_WORKERS = 8
_GONE = "No clip: the video was gone, changed or unreadable when this report was made."


class Moment(NamedTuple):
    """One of a case's deviations or, with `typical`, the same step in the typical case."""

    case_id: str
    number: int
    typical: bool = False


Clips = dict[Moment, Clip | str]
"""Each moment's clip, or a sentence that says why it has none."""


def plan_clips(
    findings: Findings,
    typical: dict[str, CaseResult],
    settings: Settings,
    run: Path | None = None,
    queued: Sequence[str] = (),
) -> Clips:
    """The clips that the report should have, first those of the `queued` cases.

    `run` is the folder that the findings were made from.
    """
    most = settings.report.max_clips
    if findings.manifest is None or not settings.report.clips:
        return {}
    gate = gate_of(findings.manifest, settings, run)
    wanted = _wanted(findings, typical, settings.report.clip_seconds, queued)
    planned: Clips = {}
    clips: set[Clip] = set()
    for _, moment, recording, stretch in sorted(wanted, key=lambda entry: entry[0]):
        parts = parts_between(recording, stretch.start_s, stretch.end_s)
        clip = Clip(recording.model_copy(update={"parts": parts}), stretch, gate, gate.private)
        if any(part.video.sha256 in settings.forgotten.videos for part in parts):
            planned[moment] = SENTENCES["forgotten"]
        elif len(clips) >= most and clip not in clips:
            planned[moment] = f"No clip: this report has reached its limit of {most:,} (report.max_clips)."
        else:
            planned[moment] = clip
            clips.add(clip)
    return planned


def gate_of(manifest: Manifest, settings: Settings, run: Path | None) -> Gate:
    folders = [locate(folder) for folder in (run, manifest.written_in) if folder]
    return Gate(settings, (of_model(*folders),), tuple(manifest.camera.blank.values()))


def write_clips(planned: Mapping[K, Clip | str], out: Path) -> dict[K, Clip | str]:
    """Cut those that `out` lacks."""
    (out / CLIPS).mkdir(parents=True, exist_ok=True)
    by_videos = defaultdict(list)
    for clip in dict.fromkeys(planned.values()):
        if isinstance(clip, Clip) and not all((out / name).exists() for name in (clip.address, clip.still)):
            by_videos[clip.parts].append(clip)
    withheld: dict[Clip | str, Reason] = {}
    with ThreadPoolExecutor(min(usable_cores(), _MOST_WORKERS)) as pool:
        work = pool.map(lambda clips: _cut(clips, out), by_videos.values())
        for reasons in tqdm(work, "Clips", len(by_videos), unit="video", disable=None, leave=False):
            withheld.update(reasons.items())
    there = only_kept(planned, {f"{CLIPS}/{path.name}" for path in (out / CLIPS).iterdir()})
    return {
        moment: SENTENCES[withheld[clip]] if clip in withheld else there.get(moment, _GONE)
        for moment, clip in planned.items()
    }


def only_kept(planned: Mapping[K, Clip | str], kept: Collection[str]) -> dict[K, Clip | str]:
    """The plan without the clips that are no longer there, given the addresses of those that are.

    A clip that was cut before a private region was added still serves, as the gate masks stored clips too.
    """

    def as_stored(clip: Clip) -> Clip | None:
        earlier = (replace(clip, blank=clip.blank[:count]) for count in range(len(clip.blank), -1, -1))
        return next((one for one in earlier if one.address in kept), None)

    found = {moment: clip if isinstance(clip, str) else as_stored(clip) for moment, clip in planned.items()}
    return {moment: clip for moment, clip in found.items() if clip}


def mask_stored_clips(
    reports: Iterable[Path], findings: Findings, settings: Settings, run: Path | None
) -> None:
    """Bring the clips that these reports have on disk up to today's regions."""
    if findings.manifest:
        gate = replace(gate_of(findings.manifest, settings, run), earlier=())
        for report in reports:
            StoredClips(gate, locate(report), partial(locate, report)).mask_all()


def remove_other_clips(out: Path, clips: Mapping[K, Clip | str]) -> None:
    """Remove an earlier report's clips from `out`. They may show what is now to be blanked."""
    current = {out / name for c in clips.values() if isinstance(c, Clip) for name in (c.address, c.still)}
    for path in (out / CLIPS).iterdir():
        if is_clip(path.name) and path not in current:
            path.unlink(missing_ok=True)


def _wanted(
    findings: Findings, typical: dict[str, CaseResult], clip_s: float, queued: Sequence[str]
) -> Iterator[tuple[tuple[float, float], Moment, Recording, Stretch]]:
    """Each moment with its turn: the queue's by rank, every other case's surest, and typical steps last."""
    stretches, ranks = Stretches(findings, clip_s), {name: rank for rank, name in enumerate(queued)}
    for case in findings.cases:
        if not (case.deviations and (recording := stretches.recording(case))):
            continue
        model, rank = typical.get(case.case_id), ranks.get(case.case_id, math.inf)
        surest_first = sorted(enumerate(case.deviations), key=lambda pair: -pair[1].confidence)
        for turn, (number, deviation) in enumerate(surest_first):
            if not (stretch := stretches.of(case, deviation)):
                continue
            yield (rank, turn), Moment(case.case_id, number), recording, stretch
            other = model and stretches.recording(model)
            if model and other and (stretch := stretches.of_step(model, deviation.activity)):
                yield (math.inf, math.inf), Moment(case.case_id, number, typical=True), other, stretch


def parts_between(recording: Recording, from_s: float, until_s: float) -> tuple[Part, ...]:
    """The videos that hold a stretch of a recording."""
    return tuple(part for part, end_s in recording.shown if part.offset_s < until_s and end_s > from_s)


def _cut(clips: list[Clip], out: Path) -> dict[Clip, Reason]:
    try:
        return cut_clips(clips, out)
    except StepmineError as error:
        videos = " and ".join(part.video.address for part in clips[0].parts)
        logger.warning(f"{videos}: the report lacks clips of it. {error}")
        return {}
