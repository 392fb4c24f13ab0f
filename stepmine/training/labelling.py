"""Reads labels, and finds the video that each one is about."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from stepmine.recordings.matching import Matcher, at_station
from stepmine.recordings.recording import Recording
from stepmine.recordings.videos import find_videos, holds_video
from stepmine.storage.places import locate
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.labels import label_files, read_labels
from stepmine_eventlog.names import Renames, one_spelling, step_key, tidy
from stepmine_eventlog.read import announce
from stepmine_eventlog.settings import ReadSettings
from stepmine_eventlog.table import IGNORE
from stepmine_eventlog.tables.row_locations import refuse_row
from stepmine_ml.video.container import VideoError
from stepmine_ml.video.reader import frame_times

_COLUMNS = [
    "video",
    "activity",
    "start_s",
    "end_s",
    "person",
    "station",
    "sha256",
    "reviewed",
    "source",
    "row",
]
IDLE_CLIPS = "idle"
"""The folder of clips in which nothing happens."""


def _holds_clips(path: Path) -> bool:
    if not path.is_dir() or not holds_video(locate(path)):
        return False
    try:
        return not label_files(path)
    except InputError:
        return True


def clip_labels(addresses: Iterable[str]) -> pd.DataFrame:
    """Labels for clips that lie in one folder a step. Each runs to its clip's end, not yet known."""
    rows = [
        {"video": address, "activity": tidy(PurePosixPath(address).parent.name), "source": address, "row": 1}
        for address in addresses
    ]
    return _complete(pd.DataFrame(rows).assign(start_s=0.0, end_s=np.inf))


def _complete(labels: pd.DataFrame) -> pd.DataFrame:
    return (
        labels.reindex(columns=_COLUMNS)
        .astype(dict.fromkeys(_COLUMNS[4:8], object))
        .fillna(dict.fromkeys(_COLUMNS[4:8], ""))
    )


def load_labels(
    paths: Sequence[Path], matcher: Matcher, settings: ReadSettings, quiet: bool = False
) -> pd.DataFrame:
    """The rows of label files and of folders of clips. Their `address` is their video's, or missing."""

    def times(typed: str) -> np.ndarray:
        if (video := matcher.find(typed)) is None:
            return np.zeros(0)
        try:
            with video.location.reading() as path:
                return frame_times(path)
        except VideoError as error:
            raise InputError(f"{video.address}: {error}") from error

    clips = [path for path in paths if _holds_clips(path)]
    parts = [clip_labels(video.address for video in find_videos(clips))] if clips else []
    if files := [path for path in paths if path not in clips]:
        read = read_labels(files, settings, times)
        announce(() if quiet else read.readings)
        parts.append(_complete(read.events))
    labels = pd.concat(parts, ignore_index=True)
    videos = matcher.find_each(labels["video"].unique())
    return labels.assign(address=labels["video"].map({n: v and v.address for n, v in videos.items()}))


def with_cases(labels: pd.DataFrame, recordings: Sequence[Recording], renames: Renames) -> pd.DataFrame:
    """The labels that are about these recordings, each with its recording's name as `case_id`."""
    of_video = defaultdict(list)
    for recording in recordings:
        of_video[recording.video.address].append(recording)
    labels = labels[labels["address"].isin(list(of_video))]
    places = list(zip(labels["address"], labels["station"], strict=True))
    found = {(address, station): at_station(of_video[address], station) for address, station in set(places)}
    refuse_row(
        labels,
        np.array([len(found[place]) != 1 for place in places], bool),
        'the station "{station}" is not in camera.stations. Name one of those in a `station` column.',
    )
    labels = labels.assign(activity=labels["activity"].map(renames))
    spelling = one_spelling(labels["activity"]) | {IGNORE: IGNORE}
    cases = [found[place][0].name for place in places]
    return labels.assign(case_id=cases, activity=labels["activity"].map(spelling))


def without_idle_clips(labels: pd.DataFrame) -> pd.DataFrame:
    """Drop the labels that only say that a clip is idle, as all unlabelled time is."""
    return labels[~(np.isinf(labels["end_s"]) & (labels["activity"].map(step_key) == IDLE_CLIPS))]
