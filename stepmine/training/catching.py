"""Counts the planted faults that a model's verdicts catch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from stepmine.recordings.seen import frames_of, labelled_of
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.training.examples import given_labels, labelled_videos
from stepmine_conformance.evidence.catching import Catcher, CatchResult
from stepmine_conformance.results import Kind
from stepmine_ml.card import Catch
from stepmine_ml.engines.interface import Recognition
from stepmine_ml.model import HeldOut, Model
from stepmine_ml.settings import Device
from stepmine_ml.training.planting import Planted
from stepmine_ml.training.train import see_planted

_NAMED: dict[str, Kind] = {"skip": "missing", "swap": "out_of_order"}
"""These count only if they are caught as what they are."""
_FAINTEST = 0.1


def count_caught(
    steps: Sequence[str],
    budget: float,
    held_out: Sequence[HeldOut],
    seen: Iterable[tuple[Planted, Recognition]],
) -> list[Catch]:
    """For each kind of edit and each step."""
    catcher = Catcher(steps, [labelled_of(video) for video in held_out], budget)
    outcomes: dict[tuple, list[CatchResult]] = defaultdict(list)
    for fault, found in seen:
        outcome = catcher.catches(
            frames_of(found), fault.labels, fault.segments, fault.stretch, _NAMED.get(fault.edit)
        )
        if outcome is not None:
            outcomes[fault.edit, steps[fault.step - 1]].append(outcome)
    return [
        Catch(
            edit=edit,
            step=step,
            planted=len(own),
            caught=sum(outcome.caught for outcome in own),
            faintest=round(np.quantile([outcome.p_deviates for outcome in own], _FAINTEST), 6),
        )
        for (edit, step), own in outcomes.items()
    ]


def share_caught(
    model: Model,
    videos: Sequence[Video],
    label_paths: Sequence[Path],
    settings: Settings,
    work: Location,
    device: Device = "auto",
) -> tuple[int, int]:
    """Plant faults in labelled videos that a model has not seen. Gives those caught, and those planted."""
    steps, labels = model.card.steps, given_labels(videos, label_paths, settings, others_allowed=True)
    with labelled_videos(labels, model.preparation(), settings, work, steps) as (labelled, _):
        examples = [video.example() for video in labelled]
        seen = see_planted(model.recogniser(device), examples, range(len(examples)))
        catches = count_caught(steps, settings.check.false_alarm_budget, model.held_out(), seen)
    return sum(one.caught for one in catches), sum(one.planted for one in catches)
