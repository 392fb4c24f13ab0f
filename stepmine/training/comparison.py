"""Compares two models by the planted faults that each catches, at the same number of false alarms.

The cases need no labels, as alignment with the reference gives them. Both models are tried on the cases as
each of them aligns them, since a fault that is cut at a model's own borders is easier for that model to find.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stepmine.recordings.seen import frames_of, labelled_of
from stepmine.recordings.videos import Video
from stepmine.settings import Settings
from stepmine.storage.places import Location
from stepmine.training.aligning import CycleLabeller
from stepmine.training.catching import caught_faults
from stepmine.training.decisions import Decisions
from stepmine.training.unlabelled import Sample, sampled_recordings
from stepmine_conformance.evidence.catching import Catcher
from stepmine_conformance.net import Net
from stepmine_eventlog.names import step_key
from stepmine_ml.engines.segments import IDLE, IGNORED
from stepmine_ml.model import Model
from stepmine_ml.preprocessing.prepared import chunks_of
from stepmine_ml.training.train import Cycle, see_planted
from stepmine_ml.training.unlabelled import UnlabelledRecording

FALSE_ALARMS = 0.05
_CYCLES_READ, _USUAL_CYCLE_S = 60, 60.0


@dataclass(frozen=True)
class Comparison:
    """How two models did on the same cases."""

    cases: int
    old: float
    new: float
    """The share of the planted faults that each caught, where `FALSE_ALARMS` of the cases alarm unedited."""


def compare_models(
    old: Model,
    new: Model,
    videos: Sequence[Video],
    reference: Net | None,
    decisions: Decisions,
    settings: Settings,
    work: Location,
) -> Comparison | None:
    """None if the videos, which neither model may have seen, hold no whole case that can be aligned."""
    frames = [len(one.found.probabilities) for one in new.held_out()]
    chosen = Sample(videos, float(np.mean(frames)) / new.card.fps if frames else _USUAL_CYCLE_S, _CYCLES_READ)
    with (
        sampled_recordings(chosen, old.preparation(), settings, work) as for_old,
        sampled_recordings(chosen, new.preparation(), settings, work) as for_new,
    ):
        sides = (old, for_old), (new, for_new)
        # A model that lacks a step would give its time to the neighbours, so it cannot align for both.
        aligning = sides if set(old.card.steps) == set(new.card.steps) else sides[1:]
        counts, shares = [], []
        for aligner, sample in aligning:
            if cases := _whole_cases(aligner, sample, reference, decisions):
                counts.append(len(cases))
                shares.append([_share_caught(m, list(_for(m, own, aligner, cases))) for m, own in sides])
    return Comparison(max(counts), *np.mean(shares, axis=0).tolist()) if counts else None


def _whole_cases(
    model: Model, sample: Sequence[UnlabelledRecording], reference: Net | None, decisions: Decisions
) -> list[Cycle]:
    """Those that follow the reference from start to end."""
    label = CycleLabeller.of_model(model, reference, decisions)
    cycles = label(model.recogniser("auto"), sample).cycles if label else []
    return [cycle for cycle in cycles if cycle.is_whole and (cycle.segments[:, 2] != IGNORED).all()]


def _for(
    model: Model, sample: Sequence[UnlabelledRecording], aligner: Model, cases: Sequence[Cycle]
) -> Iterator[Cycle]:
    """The `aligner`'s cases in this model's frames and classes."""
    recordings, scale = {one.name: one for one in sample}, model.card.fps / aligner.card.fps
    own = {step_key(step): k for k, step in enumerate(model.card.steps, 1)}
    classes = np.array([IDLE, *(own.get(step_key(step), IGNORED) for step in aligner.card.steps)])
    for cycle in cases:
        if recording := recordings.get(cycle.recording.name):
            edges = np.floor(cycle.segments[:, :2] * scale).astype(int)
            segments = np.column_stack([edges, classes[cycle.segments[:, 2]]])
            first, stop = int(cycle.first * scale), math.ceil(cycle.stop * scale)
            yield replace(cycle, recording=recording, first=first, stop=stop, segments=segments)


def _share_caught(model: Model, cycles: Sequence[Cycle]) -> float:
    """A model catches nothing in cases with a step that it never learnt."""
    recogniser, examples = model.recogniser("auto"), [cycle.example() for cycle in cycles]
    catcher = Catcher(model.card.steps, [labelled_of(video) for video in model.held_out()])
    if not examples or not catcher.can_alarm:
        return 0.0
    good = sorted(
        catcher.margin(frames_of(recogniser.recognise(chunks_of(one.arrays))), one.segments)
        for one in examples
    )
    seen = see_planted(recogniser, examples, range(len(examples)))
    outcomes = caught_faults(catcher, seen, np.nextafter(good[-1 - int(FALSE_ALARMS * len(good))], np.inf))
    return float(np.mean([outcome.caught for _, outcome in outcomes] or [False]))
