"""The stage that turns labelled videos into a model."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from stepmine.recordings.videos import Video, name_videos
from stepmine.settings import Settings
from stepmine.storage.places import Location, locate
from stepmine.storage.retention import remove_old_frames
from stepmine.training.aligning import CycleLabeller
from stepmine.training.catching import count_caught
from stepmine.training.decisions import Decisions, read_decisions
from stepmine.training.examples import given_labels, labelled_videos, with_reviewed
from stepmine.training.unlabelled import Sample, sampled_recordings
from stepmine_conformance.net import Net
from stepmine_eventlog.names import listed
from stepmine_eventlog.table import IGNORE
from stepmine_ml.engines.interface import preparation_of
from stepmine_ml.model import Model
from stepmine_ml.settings import Device
from stepmine_ml.training.train import Count, train_model

log = logging.getLogger(__name__)
UNLABELLED_VARIABLE = "STEPMINE_UNLABELLED"
"""Names a JSON list of further unlabelled videos, for a `train` that is run by a project's own command."""
_CYCLES_READ = 240


def train(
    videos: Sequence[Video],
    label_paths: Sequence[Path],
    out: Path,
    settings: Settings,
    work: Location,
    corrections: Sequence[Path | Location] = (),
    device: Device = "auto",
    unlabelled: Sequence[Video] = (),
    reference: Net | None = None,
    plant_faults: bool = True,
    original: Settings | None = None,
) -> Model:
    """Train on the labelled videos, on what reviewers watched or decided, and on the unlabelled videos.

    Without label files, each video is a clip of the step that its folder is named after. With `original`,
    the labels were made at an identical station with those settings, and the unlabelled videos show the view.
    """
    labels = given_labels(videos, label_paths, original or settings)
    own = with_reviewed(labels[:0] if original else labels, corrections, settings)
    addresses = {*labels["address"], *own["address"]}
    used = addresses | {video.address for video in unlabelled}
    if left_out := [video.name for video in videos if video.address not in used]:
        log.warning("These videos have no labels, and are left out: %s.", listed(left_out))
    decisions = read_decisions(corrections, settings.check.renames) if settings.train.engine == "fast" else {}
    reviewed, others = _to_align(unlabelled, decisions, addresses)
    if others and settings.train.engine != "fast":
        log.warning("Only the default engine learns from unlabelled videos, so they are left out.")
        others = []

    preparation = preparation_of(settings.train)
    remove_old_frames(work, settings.report.keep_days)
    with ExitStack() as stack:
        first = labelled_videos(labels if original else own, preparation, original or settings, work)
        labelled, steps = stack.enter_context(first)
        if original and (own["activity"] != IGNORE).any():
            labelled += stack.enter_context(labelled_videos(own, preparation, settings, work, steps))[0]
        segments, frames = [one.segments for one in labelled], sum(len(one.file) for one in labelled)
        label = CycleLabeller(reference, steps, segments, frames, preparation.fps, decisions)
        cycle_s, known = frames / len(labelled) / preparation.fps, {one.video.sha256 for one in labelled}
        sample = Sample(others, cycle_s, _CYCLES_READ, reviewed, without=known)
        with sampled_recordings(sample, preparation, settings, work) as extra:
            data = [(one.video.sha256, one.video.person, one.segments.tolist()) for one in labelled]
            data += [(part.video.sha256, "", []) for one in extra for part in one.parts]
            digest = hashlib.sha256(repr((data, steps, settings.camera)).encode()).hexdigest()
            count = partial(count_caught, steps, settings.check.false_alarm_budget)
            counting: Count = count if plant_faults else lambda *_: []
            return train_model(
                labelled,
                steps,
                settings.train,
                digest,
                out,
                device,
                counting,
                extra,
                label,
                has_new_view=bool(original),
            )


def _to_align(
    unlabelled: Sequence[Video], decisions: Decisions, labelled: set[str]
) -> tuple[list[Video], list[Video]]:
    """The videos with decisions that are still there, the latest first, and the other unlabelled ones."""
    places = (locate(entries[0].video) for entries in decisions.values())
    reviewed = dict.fromkeys(str(place) for place in places if place.exists())
    addresses = [a for a in dict.fromkeys([*reviewed, *(v.address for v in unlabelled)]) if a not in labelled]
    videos = {video.address: video for video in name_videos(addresses)}
    return [videos[a] for a in reviewed if a in videos], [v for a, v in videos.items() if a not in reviewed]
