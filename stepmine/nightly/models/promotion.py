"""Trains a new model, and lets it replace the current one only if it catches as many faults."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.checking.references import References
from stepmine.findings.problem_words import problem_words
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.recent import held_out_videos, unseen_videos, videos_to_learn_from
from stepmine.nightly.models.registry import (
    choose_model,
    current_model,
    fetched_model,
    has_own_model,
    install_model,
    make_current,
)
from stepmine.nightly.models.revisions import adopt_model, train_revision
from stepmine.nightly.records import HeldOutScores, ModelVersion, Training
from stepmine.recognition.recognize import recognize
from stepmine.recordings.videos import Video
from stepmine.report.wording import counted
from stepmine.training.comparison import FALSE_ALARMS, compare_models
from stepmine.training.decisions import read_decisions
from stepmine.training.evaluation import evaluate
from stepmine.training.train import UNLABELLED_VARIABLE
from stepmine_eventlog.errors import InputError
from stepmine_ml.model import Model
from stepmine_ml.renaming import renamed_model

_CHANCE = 0.05
"""By so much the share of faults caught may fall: on a few videos, two equal models differ by that."""
_Result = tuple[HeldOutScores, HeldOutScores, bool, str]
"""The old model's scores and the new one's, whether the new one is promoted, and the figures as words."""
_FROM_NIGHTS = "nights"
"""The folder among the corrections that gets a copy of the reviews in the storage."""


def train_version(deployment: Deployment, tag: str) -> ModelVersion:
    """Train through DVC, and name the result `tag`. The nights and the project keep the current model."""
    store = deployment.store
    if current_model(store) is None and (has_own_model(deployment) or has_own_model(deployment.original)):
        make_current(store, choose_model(deployment))
    current = choose_model(deployment) if current_model(store) else None
    corrections = deployment.folder / deployment.settings.airflow.corrections
    if not corrections.is_file():
        store.reviews.download(corrections / _FROM_NIGHTS)
    try:
        with TemporaryDirectory(prefix="stepmine-") as folder:
            # By address, so that no footage of the nights is copied into the project or pushed with it.
            (listing := Path(folder, "unlabelled.json")).write_text(
                json.dumps(videos_to_learn_from(deployment))
            )
            train_revision(deployment, tag, {UNLABELLED_VARIABLE: str(listing)})
    finally:
        if current:
            install_model(deployment, current)
    adopt_model(deployment)
    return choose_model(deployment, tag)


def promote(deployment: Deployment, name: str) -> Training:
    """Compare a version with the current one on videos that neither trained on, and record the result."""
    store, new = deployment.store, choose_model(deployment, name)
    old = choose_model(deployment) if current_model(store) or has_own_model(deployment) else new
    facts = partial(Training, at=datetime.now(UTC), station=store.station or None, new=new, old=old)
    record = store.trainings / f"{new.id}-{old.id}.json"
    if old.id == new.id:
        training = facts(
            promoted=True, sentence=f"{new} is current. There is no other model to compare it with."
        )
    else:
        try:
            training = _compare(deployment, new, old, facts)
        except InputError as error:
            facts(promoted=False, sentence=f"{new} could not be compared with {old}. {error}").write(record)
            raise
    training.write(record)
    if training.promoted:
        make_current(store, new)
        if new.revision:
            install_model(deployment, new)
            adopt_model(deployment)
    return training


def _compare(
    deployment: Deployment, new: ModelVersion, old: ModelVersion, facts: Callable[..., Training]
) -> Training:
    with ExitStack() as stack:
        models = [Model.open(stack.enter_context(fetched_model(deployment.store, v))) for v in (old, new)]
        if not (videos := unseen_videos(deployment, [model.card for model in models])):
            raise InputError(
                f"{deployment.folder}: there is no video that neither model trained on, so the current model "
                "stays. Try again after the next night, or choose a model with `stepmine model use`."
            )
        can_plant = all(model.card.engine == "fast" for model in models)
        compare = _by_faults if can_plant else _by_labels
        before, after, promoted, figures = compare(deployment, models, videos)
    said = (
        f"{new} is now current in place of {old}" if promoted else f"{new} is worse, and {old} stays current"
    )
    return facts(promoted=promoted, new_scores=after, old_scores=before, sentence=f"{said}: {figures}")


def _by_faults(deployment: Deployment, models: list[Model], videos: list[Video]) -> _Result:
    settings, renames = deployment.settings, deployment.settings.check.renames
    old, new = (renamed_model(model, renames) for model in models)
    reference = References.read(deployment.reference, deployment.variants(), renames).any
    decisions = read_decisions([deployment.store.reviews], renames)
    found = compare_models(old, new, videos, reference, decisions, settings, deployment.store.work)
    if found is None:
        raise InputError(
            f"{deployment.folder}: the videos that neither model trained on hold no whole case that follows "
            "the reference. Try again after the next night, or choose a model with `stepmine model use`."
        )
    figures = (
        f"It catches {found.new:.0%} of the faults planted in {counted(found.cases, 'unseen case')}, against "
        f"{found.old:.0%}, each at {FALSE_ALARMS:.0%} false alarms at most."
    )
    promoted = found.new >= found.old - _CHANCE
    return HeldOutScores(caught=found.old), HeldOutScores(caught=found.new), promoted, figures


def _by_labels(deployment: Deployment, models: list[Model], unseen: list[Video]) -> _Result:
    """No faults can be planted for the paper's engine, so labelled videos decide."""
    settings, addresses = deployment.settings, {video.address for video in unseen}
    if not (videos := [video for video in held_out_videos(deployment) if video.address in addresses]):
        raise InputError(
            f"{deployment.locate(settings.airflow.training.held_out_videos)}: a model of the paper's engine "
            "is compared on labelled videos that neither model trained on. Put some there, or choose a model "
            "with `stepmine model use`."
        )
    before, after = (_f1(deployment, videos, model) for model in models)
    figures = f"F1@50 is {after:.1f} against {before:.1f}, on {counted(len(videos), 'held-out video')}."
    return HeldOutScores(f1=before), HeldOutScores(f1=after), after >= before, figures


def _f1(deployment: Deployment, videos: list[Video], model: Model) -> float:
    settings = deployment.settings
    with TemporaryDirectory(prefix="stepmine-") as folder:
        run = recognize(videos, model, deployment.store.work, settings.camera).write(Path(folder))
        if unread := [r for r in run.manifest.recordings if r.duration_s is None]:
            raise InputError(
                f"{unread[0].video.address}: {problem_words(unread[0].problems)} "
                "No models are compared without it."
            )
        labels = [deployment.folder / settings.airflow.training.held_out_labels]
        return evaluate(run, labels, settings).f1["50"]
