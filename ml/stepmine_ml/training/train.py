"""Trains any engine, scores it on what it held out, and saves the model."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from stepmine_ml.camera.scene_similarity import learn_scene, likeness
from stepmine_ml.card import Card, Catch, TrainedWith, TrainingVideo
from stepmine_ml.engines.interface import (
    VERSIONS,
    Example,
    Recogniser,
    Recognition,
    preparation_of,
    recogniser_of,
)
from stepmine_ml.engines.segments import IGNORED, paint
from stepmine_ml.model import HeldOut, Model, save_model
from stepmine_ml.preprocessing.prepared import Prepared
from stepmine_ml.scoring import Pair, score
from stepmine_ml.settings import Device, TrainSettings
from stepmine_ml.training.label_errors import suspect_labels
from stepmine_ml.training.planting import Planted, plan_all

log = logging.getLogger(__name__)
Count = Callable[[Sequence[HeldOut], Iterable[tuple[Planted, Recognition]]], list[Catch]]
"""Judges videos with planted faults, by a calibration on the held-out ones."""


@dataclass(frozen=True)
class LabelledVideo:
    """A prepared video with its labels, as in `Example`."""

    video: TrainingVideo
    file: Prepared
    segments: np.ndarray
    place: tuple[str, str | None]
    """The video's file name, and the station in its picture."""

    def example(self, group: str = "") -> Example:
        ignored_last = self.segments[np.argsort(self.segments[:, 2] == IGNORED, kind="stable")]
        return Example(self.file.mapped(), self.segments, paint(ignored_last, len(self.file)), group)


def _groups(videos: Sequence[TrainingVideo]) -> list[str]:
    """By person; but by video where the person is unknown, or one person did all the work."""
    groups = [video.person or video.sha256 for video in videos]
    return groups if len(set(groups)) > 1 else [video.sha256 for video in videos]


def see_planted(
    recogniser: Recogniser, examples: Sequence[Example], among: Iterable[int]
) -> Iterator[tuple[Planted, Recognition]]:
    """Plant faults in some of the examples, and give what the recogniser makes of each."""
    planned = plan_all({i: examples[i] for i in among})
    for planted in tqdm(planned, "Planting faults", unit="fault", delay=2, mininterval=2):
        if (found := recogniser.recognise_edit(examples, planted.pieces)) is None:
            return
        yield planted, found


def train_model(
    labelled: Sequence[LabelledVideo],
    steps: list[str],
    settings: TrainSettings,
    data_sha256: str,
    out: Path,
    device: Device,
    count_caught: Count,
    unlabelled: Sequence[tuple[TrainingVideo, Prepared]] = (),
) -> Model:
    import torch

    from stepmine_ml.runtime.device import choose_device

    videos = [one.video for one in labelled]
    groups, preparation = _groups(videos), preparation_of(settings)
    examples = [one.example(group) for one, group in zip(labelled, groups, strict=True)]
    scene, least_likeness = learn_scene([one.file.facts.thumbnails for one in labelled], groups)
    unlabelled = [(video, file) for video, file in unlabelled if _is_like(video, file, scene, least_likeness)]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        recogniser = recogniser_of(settings, len(steps) + 1).to(choose_device(device))
        found = recogniser.fit(examples, [file.mapped() for _, file in unlabelled])

    held_out = {
        i: HeldOut(videos[i].name, videos[i].person, found[i], labelled[i].segments) for i in sorted(found)
    }
    scores = None
    if held_out:
        by_place = {labelled[i].place: (one.segments, one.found) for i, one in held_out.items()}
        scores = score([Pair(one.segments, one.found.steps) for one in held_out.values()], steps)
        scores.suspect_labels = suspect_labels(by_place, steps, preparation.fps)
    card = Card(
        engine=settings.engine,
        engine_version=VERSIONS[settings.engine],
        features=preparation.name,
        steps=steps,
        fps=preparation.fps,
        settings=TrainedWith.of(settings),
        training_data_sha256=data_sha256,
        videos=videos,
        unlabelled=[video for video, _ in unlabelled],
        least_likeness=least_likeness,
        pictures_per_s=float(np.median([one.file.facts.pictures_per_s(preparation.fps) for one in labelled])),
        cross_validated=scores,
        catches=count_caught(list(held_out.values()), see_planted(recogniser, examples, held_out)),
    )
    return save_model(out, card, recogniser, scene, [held_out.get(i) for i in range(len(videos))])


def _is_like(video: TrainingVideo, file: Prepared, scene: np.ndarray, least_likeness: float) -> bool:
    """In another scene, the recogniser's own labels would teach it nothing but its mistakes."""
    if np.median(likeness(file.facts.thumbnails, scene)) >= least_likeness:
        return True
    log.warning("%s: This unlabelled video is unlike the labelled ones, and is left out.", video.name)
    return False
