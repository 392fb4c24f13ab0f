"""Turns labels and their videos into what an engine learns from."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from stepmine.findings.problem_words import warn_of_problems
from stepmine.recordings.matching import Matcher
from stepmine.recordings.recording import Recording, recordings_of
from stepmine.recordings.videos import Video, is_video, name_videos
from stepmine.recordings.workers import for_each
from stepmine.reviews.labels import watched_labels
from stepmine.settings import Settings
from stepmine.storage.places import Location, locate
from stepmine.training.labelling import clip_labels, load_labels, with_cases, without_idle_clips
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.labels import fit_to_videos
from stepmine_eventlog.names import step_key
from stepmine_eventlog.table import IGNORE, EventLog
from stepmine_eventlog.tables.assemble import refuse_row
from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import Preparation
from stepmine_ml.engines.segments import IGNORED
from stepmine_ml.preprocessing.prepared import Prepared
from stepmine_ml.training.train import LabelledVideo

log = logging.getLogger(__name__)
MAX_STEPS = 500


@contextmanager
def labelled_videos(
    labels: pd.DataFrame,
    preparation: Preparation,
    settings: Settings,
    work: Location,
    steps: list[str] | None = None,
) -> Iterator[tuple[list[LabelledVideo], list[str]]]:
    """The sound videos that the labels are about, and the steps: those given, or else those labelled."""
    recordings = recordings_of(name_videos(labels["address"].unique()), settings.camera)
    labels = with_cases(labels, recordings, settings.check.renames)
    recordings = [recording for recording in recordings if recording.name in set(labels["case_id"])]
    labels = without_idle_clips(labels)
    if not 1 <= (count := len(_steps_of(labels))) <= MAX_STEPS:
        raise InputError(f"The labels name {count} steps. A model takes 1 to {MAX_STEPS}.")
    with prepared_videos(recordings, preparation, settings, work) as sound:
        if not sound:
            raise InputError("None of the labelled videos can be read. See the reasons above.")
        prepared = {recording.name: file for recording, file in sound}
        labels = _fitted(labels[labels["case_id"].isin(list(prepared))], prepared)
        steps = steps or _steps_of(labels)
        yield (
            [
                _labelled_video(r, file, labels[labels["case_id"] == r.name], steps, preparation.fps)
                for r, file in sound
            ],
            steps,
        )


@contextmanager
def prepared_videos(
    recordings: Sequence[Recording], preparation: Preparation, settings: Settings, work: Location
) -> Iterator[list[tuple[Recording, Prepared]]]:
    """The recordings that are sound, each with its frames. The others are warned of."""
    preparation = preparation.for_training or preparation
    attempts = for_each(
        recordings, preparation, settings.camera, lambda one: one.prepare(work / "prepared"), "Preprocessing"
    )
    warn_of_problems(attempt.recording for attempt in attempts)
    with ExitStack() as stack:
        for attempt in attempts:
            if attempt.result and attempt.recording.video.sha256 in settings.forgotten.videos:
                stack.callback(attempt.result.delete)
        files = [
            (a.recording, Prepared(stack.enter_context(a.result.reading()))) for a in attempts if a.result
        ]
        yield [(recording, file) for recording, file in files if _is_sound(recording, file)]


def _steps_of(labels: pd.DataFrame) -> list[str]:
    return sorted(set(labels["activity"]) - {IGNORE})


def given_labels(
    videos: Sequence[Video], paths: Sequence[Path], settings: Settings, others_allowed: bool = False
) -> pd.DataFrame:
    """The labels about these videos. Without files, each is a clip of the step that its folder names."""
    given = [video.address for video in videos]
    if not paths:
        labels = clip_labels(given)
        if labels["activity"].nunique() < 2:
            raise InputError(
                "No labels are given. Name them with --labels, or give one folder of clips a step."
            )
        return labels.assign(address=labels["video"])
    # Naming some of a folder's videos is a way to leave the others out, and no mistake in the labels.
    folders = {Path(address).resolve().parent for address in given if Path(address).is_absolute()}
    taken = {Path(address).resolve() for address in given}
    beside = [
        str(file)
        for folder in sorted(folders)
        for file in folder.iterdir()
        if is_video(file.name) and file.resolve() not in taken
    ]
    labels = load_labels(paths, Matcher(name_videos([*given, *beside])), settings.read)
    refuse_row(
        labels,
        labels["address"].isna() & (not others_allowed),
        'the video "{video}" is not among the videos given. Add it, or correct the name.',
    )
    labels = labels[labels["address"].isin(given)]
    if labels.empty:
        raise InputError(f"{paths[0]}: no label is about any of the videos given. Check the videos' names.")
    return labels


def with_reviewed(
    labels: pd.DataFrame, places: Sequence[Path | Location], settings: Settings
) -> pd.DataFrame:
    """Add the steps that reviewers have watched. Earlier labels stay where nobody has."""
    for place in places:
        if isinstance(place, Path) and not place.exists():
            raise InputError(f"{place}: there is no such file or folder. Check the path.")
    for (video, station), rows in watched_labels(places, settings.read).groupby(["video", "station"]):
        if not _is_unchanged(locate(str(video)), rows["sha256"].iloc[0]):
            log.warning(
                "%s: the video %s is gone or has changed, so its review is left out.",
                rows["source"].iloc[0],
                video,
            )
            continue
        address = str(locate(str(video)))
        own = (labels["address"] == address) & (labels["station"] == station)
        if own.any():
            rows = _over(rows, labels[own])
        labels = pd.concat(
            [labels[~own], rows.drop(columns="whole").assign(address=address)], ignore_index=True
        )
    return labels


def _over(reviewed: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """The reviewed rows, with the earlier ones that lie in time which no reviewer watched."""
    unwatched = (reviewed["activity"] == IGNORE) & ~reviewed["whole"]
    parts = [reviewed[~unwatched]]
    for start_s, end_s in reviewed.loc[unwatched, ["start_s", "end_s"]].to_numpy():
        cut = earlier.assign(
            start_s=earlier["start_s"].clip(lower=start_s), end_s=earlier["end_s"].clip(upper=end_s)
        )
        # What is left of a label that reaches into watched time is only part of a step.
        whole = (cut["start_s"] == earlier["start_s"]) & (cut["end_s"] == earlier["end_s"])
        parts.append(cut.assign(activity=cut["activity"].where(whole, IGNORE)).query("end_s > start_s"))
    return pd.concat(parts)


def _is_unchanged(video: Location, sha256: str) -> bool:
    return video.exists() and sha256 in ("", video.sha256())


def _is_sound(recording: Recording, file: Prepared) -> bool:
    """Labels made on the whole video no longer fit one that has lost frames."""
    if file.facts.lost:
        log.warning(
            "%s: The video is damaged or cut short, and is left out. Copy it again.", recording.video.address
        )
    return not file.facts.lost


def _fitted(labels: pd.DataFrame, prepared: dict[str, Prepared]) -> pd.DataFrame:
    duration_s = labels["case_id"].map({case: file.facts.duration_s for case, file in prepared.items()})
    labels = labels.assign(
        video=labels["address"], end_s=labels["end_s"].mask(np.isinf(labels["end_s"]), duration_s)
    )
    return fit_to_videos(EventLog(labels, ()), dict(zip(labels["video"], duration_s, strict=True))).events


def _labelled_video(
    recording: Recording, file: Prepared, labels: pd.DataFrame, steps: list[str], fps: float
) -> LabelledVideo:
    labels = labels.sort_values("start_s", kind="stable")
    numbers = {step_key(step): k for k, step in enumerate(steps, 1)}
    classes = labels["activity"].map(lambda step: numbers.get(step_key(step), IGNORED))
    # A frame belongs to the label that covers the middle of its time. Even the briefest label keeps a frame.
    edges = np.floor(labels[["start_s", "end_s"]].to_numpy(float) * fps + 0.5)
    first = np.minimum(edges[:, 0], len(file) - 1)
    segments = np.column_stack(
        [first, np.clip(edges[:, 1], first + 1, len(file)), classes.to_numpy(int)]
    ).astype(int)
    unseen = [
        (int(gap.start_s * fps), min(len(file), math.ceil(gap.end_s * fps)), IGNORED)
        for gap in file.facts.unseen
        if gap.kind in ("missing", "frozen")
    ]
    segments = np.array(sorted([*segments.tolist(), *map(list, unseen)]), int).reshape(-1, 3)
    video = TrainingVideo(
        name=recording.name, sha256=recording.video.sha256 or "", person=max(labels["person"], default="")
    )
    return LabelledVideo(video, file, segments, (recording.video.file_name, recording.station))
