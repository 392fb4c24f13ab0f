"""The stage that turns labelled videos into a model."""

import hashlib
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from stepmine.recordings.recording import recordings_of
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.storage.retention import remove_old_frames
from stepmine.training.catching import count_caught
from stepmine.training.examples import given_labels, labelled_videos, prepared_videos, with_reviewed
from stepmine_eventlog.names import listed
from stepmine_ml.card import TrainingVideo
from stepmine_ml.engines.interface import preparation_of
from stepmine_ml.model import Model
from stepmine_ml.settings import Device
from stepmine_ml.training.train import Count, train_model

log = logging.getLogger(__name__)
MOST_UNLABELLED = 40
UNLABELLED_VARIABLE = "STEPMINE_UNLABELLED"
"""Names a JSON list of further unlabelled videos, for a `train` that is run by a project's own command."""


def train(
    videos: Sequence[Video],
    label_paths: Sequence[Path],
    out: Path,
    settings: Settings,
    work: Location,
    corrections: Sequence[Path | Location] = (),
    device: Device = "auto",
    unlabelled: Sequence[Video] = (),
    plant_faults: bool = True,
) -> Model:
    """Train on the labelled videos, on what reviewers watched, and then on the unlabelled videos.

    Without label files, each video is a clip of the step that its folder is named after.
    """
    labels = with_reviewed(given_labels(videos, label_paths, settings), corrections, settings)
    addresses = set(labels["address"])
    used = addresses | {video.address for video in unlabelled}
    if left_out := [video.name for video in videos if video.address not in used]:
        log.warning("These videos have no labels, and are left out: %s.", listed(left_out))
    unlabelled = _some_of([video for video in unlabelled if video.address not in addresses], settings)

    preparation = preparation_of(settings.train)
    remove_old_frames(work, settings.report.keep_days)
    with (
        labelled_videos(labels, preparation, settings, work) as (labelled, steps),
        prepared_videos(recordings_of(unlabelled, settings.camera), preparation, settings, work) as further,
    ):
        known = {one.video.sha256 for one in labelled}
        extra = [
            (TrainingVideo(name=recording.name, sha256=recording.video.sha256 or "", person=""), file)
            for recording, file in further
            if recording.video.sha256 not in known
            and all(one.kind == "maybe_frozen" for one in file.facts.unseen)
        ]
        data = [(one.video.sha256, one.video.person, one.segments.tolist()) for one in labelled]
        data += [(video.sha256, "", []) for video, _ in extra]
        digest = hashlib.sha256(repr((data, steps, settings.camera)).encode()).hexdigest()
        count = partial(count_caught, steps, settings.check.false_alarm_budget)
        counting: Count = count if plant_faults else lambda *_: []
        return train_model(labelled, steps, settings.train, digest, out, device, counting, extra)


def _some_of(unlabelled: list[Video], settings: Settings) -> list[Video]:
    if unlabelled and settings.train.engine != "fast":
        log.warning("Only the default engine learns from unlabelled videos, so they are left out.")
        return []
    if len(unlabelled) <= MOST_UNLABELLED:
        return unlabelled
    log.info("Learning from %d of the %d unlabelled videos.", MOST_UNLABELLED, len(unlabelled))
    return [unlabelled[i] for i in np.linspace(0, len(unlabelled) - 1, MOST_UNLABELLED).astype(int)]
