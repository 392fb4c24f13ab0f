"""Trains any engine, scores it on what it held out, and saves the model."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from stepmine_ml.camera.scene_similarity import learn_scene, likeness
from stepmine_ml.card import Card, Catch, Habit, TrainedWith, TrainingVideo
from stepmine_ml.engines.interface import (
    VERSIONS,
    Arrays,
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
from stepmine_ml.training.unlabelled import UnlabelledRecording, UnlabelledVideo

log = logging.getLogger(__name__)
_MOST_VIEWED = 24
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
        return _example(self.file.mapped(), self.segments, group)


@dataclass(frozen=True)
class Cycle:
    """One case in an unlabelled recording, with the labels that alignment gave it."""

    recording: UnlabelledRecording
    first: int
    stop: int
    segments: np.ndarray
    """Their frames count from `first`."""
    is_whole: bool
    """False if the recording starts or ends in its middle. It then teaches, but calibrates nothing."""

    @property
    def video(self) -> TrainingVideo:
        """The one that shows its middle."""
        return self.recording.part_at((self.first + self.stop) // 2).video

    def example(self) -> Example:
        group = f"{self.video.sha256} {self.recording.station} {self.first}"
        return _example(self.recording.arrays(self.first, self.stop), self.segments, group)


@dataclass(frozen=True)
class SelfLabelled:
    """The cycles to learn from, and the habits for which others were left out."""

    cycles: list[Cycle]
    habits: list[Habit]


Labeller = Callable[[Recogniser, Sequence[UnlabelledRecording]], SelfLabelled]
"""Labels videos with the help of a recogniser that has learnt from the labelled ones."""


def _example(arrays: Arrays, segments: np.ndarray, group: str) -> Example:
    ignored_last = segments[np.argsort(segments[:, 2] == IGNORED, kind="stable")]
    return Example(arrays, segments, paint(ignored_last, len(next(iter(arrays.values())))), group)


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
    unlabelled: Sequence[UnlabelledRecording],
    label: Labeller,
    has_new_view: bool = False,
) -> Model:
    """With `has_new_view`, the scene is that of the unlabelled videos in which whole cycles are found."""
    import torch

    from stepmine_ml.runtime.device import choose_device

    videos = [one.video for one in labelled]
    groups, preparation = _groups(videos), preparation_of(settings)
    examples = [one.example(group) for one, group in zip(labelled, groups, strict=True)]
    scene, least_likeness = learn_scene([one.file.facts.thumbnails for one in labelled], groups)
    unlabelled = [one for one in unlabelled if has_new_view or _is_like(one, scene, least_likeness)]
    classes, on, aligned = len(steps) + 1, choose_device(device), SelfLabelled([], [])
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        if unlabelled:
            # The teacher has one fold and holds nothing out, as it needs every labelled video.
            one_fold = settings.model_copy(update={"fast": settings.fast.model_copy(update={"folds": 1})})
            teacher = recogniser_of(one_fold, classes).to(on)
            teacher.fit([replace(example, group="") for example in examples])
            aligned = label(teacher, unlabelled)
        examples += [cycle.example() for cycle in aligned.cycles]
        recogniser = recogniser_of(settings, classes).to(on)
        found = recogniser.fit(examples)

    viewed = _showing_work(aligned.cycles) if has_new_view else []
    if viewed:
        thumbnails = [part.file.facts.thumbnails for part in viewed]
        scene, least = learn_scene(thumbnails, [part.video.sha256 for part in viewed])
        least_likeness = min(least_likeness, least)

    people = {i: video.person for i, video in enumerate(videos)}
    people |= {i: "" for i, cycle in enumerate(aligned.cycles, len(videos)) if cycle.is_whole}
    held_out = {
        i: HeldOut(person, found[i], examples[i].segments, is_labelled=i < len(videos))
        for i, person in people.items()
        if i in found
    }
    scores = None
    if scored := {
        labelled[i].place: (one.segments, one.found) for i, one in held_out.items() if one.is_labelled
    }:
        scores = score([Pair(segments, seen.steps) for segments, seen in scored.values()], steps)
        scores.suspect_labels = suspect_labels(scored, steps, preparation.fps)
    card = Card(
        engine=settings.engine,
        engine_version=VERSIONS[settings.engine],
        features=preparation.name,
        steps=steps,
        fps=preparation.fps,
        settings=TrainedWith.of(settings),
        training_data_sha256=data_sha256,
        videos=videos,
        unlabelled=[part.video for one in unlabelled for part in one.parts],
        viewed=[part.video for part in viewed],
        aligned_cycles=len(aligned.cycles),
        habits=aligned.habits,
        least_likeness=least_likeness,
        pictures_per_s=float(np.median([one.file.facts.pictures_per_s(preparation.fps) for one in labelled])),
        cross_validated=scores,
        catches=count_caught(list(held_out.values()), see_planted(recogniser, examples, held_out)),
    )
    return save_model(out, card, recogniser, scene, [held_out.get(i) for i in range(len(examples))])


def _showing_work(cycles: Sequence[Cycle]) -> list[UnlabelledVideo]:
    whole = (cycle.recording.part_at((cycle.first + cycle.stop) // 2) for cycle in cycles if cycle.is_whole)
    parts = list({part.video.name: part for part in whole}.values())
    return parts[:: len(parts) // _MOST_VIEWED + 1]


def _is_like(recording: UnlabelledRecording, scene: np.ndarray, least_likeness: float) -> bool:
    """In another scene, the recogniser's own labels would teach it nothing but its mistakes."""
    thumbnails = np.concatenate([part.file.facts.thumbnails for part in recording.parts])
    if np.median(likeness(thumbnails, scene)) >= least_likeness:
        return True
    log.warning("%s: This unlabelled video is unlike the labelled ones, and is left out.", recording.name)
    return False
