"""Trains a new model, and lets it replace the current one only if it is no worse."""

import json
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.findings.problem_words import problem_words
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.registry import (
    choose_model,
    current_model,
    fetched_model,
    has_own_model,
    install_model,
    make_current,
)
from stepmine.nightly.models.revisions import adopt_model, train_revision
from stepmine.nightly.records import HeldOutScores, ModelVersion, Outcome, Plan, Training
from stepmine.recognition.recognize import recognize
from stepmine.recordings.videos import Video, find_videos, holds_video
from stepmine.training.catching import share_caught
from stepmine.training.evaluation import evaluate
from stepmine.training.train import UNLABELLED_VARIABLE
from stepmine_eventlog.errors import InputError
from stepmine_ml.model import Model

_CHANCE = 0.05
"""By so much the share of faults caught may fall: on a few videos, two equal models differ by that."""
_FROM_NIGHTS = "nights"
"""The folder among the corrections that gets a copy of the reviews in the storage."""


def train_version(deployment: Deployment, tag: str) -> ModelVersion:
    """Train through DVC, and name the result `tag`. The nights and the project keep the current model."""
    store = deployment.store
    if current_model(store) is None and has_own_model(deployment):
        make_current(store, choose_model(deployment))
    current = choose_model(deployment) if current_model(store) else None
    corrections = deployment.folder / deployment.settings.airflow.corrections
    if not corrections.is_file():
        store.reviews.download(corrections / _FROM_NIGHTS)
    try:
        with TemporaryDirectory(prefix="stepmine-") as folder:
            # By address, so that no footage of the nights is copied into the project or pushed with it.
            (listing := Path(folder, "unlabelled.json")).write_text(json.dumps(_recent_videos(deployment)))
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
        folders = [stack.enter_context(fetched_model(deployment.store, version)) for version in (old, new)]
        videos = _unseen_videos(deployment, folders)
        (before, count), (after, _) = (_score(deployment, videos, folder) for folder in folders)
    figures = f"F1@50 is {after.f1:.1f} against {before.f1:.1f} for {old}, on {count} held-out videos."
    promoted = after.f1 >= before.f1
    if after.caught is not None and before.caught is not None:
        figures += (
            f" It catches {after.caught:.0%} of the faults planted in them, against {before.caught:.0%}."
        )
        promoted = promoted and after.caught >= before.caught - _CHANCE
    said = f"{new} is now current" if promoted else f"{new} is worse, and {old} stays current"
    return facts(promoted=promoted, new_scores=after, old_scores=before, sentence=f"{said}: {figures}")


def _recent_videos(deployment: Deployment) -> list[str]:
    """The addresses of the latest nights' videos that gave a verdict, are still there and not held out."""
    store, count = deployment.store, deployment.settings.airflow.training.recent_nights
    nights = ((night, Outcome.read_if_sound(night.outcome_file)) for night in store.published_nights())
    judged: dict[tuple[str, tuple[int, float]], str | None] = {}
    for night in islice((night for night, end in nights if end and end.scheduled and end.videos), count):
        if (statuses := night.statuses()) and (plan := Plan.read_if_sound(night.plan_file)):
            judged |= {
                (v.address, v.stamp): statuses.sha256(v.name)
                for v in plan.new_videos
                if statuses.gave_verdict(v.name)
            }
    if not judged:
        return []
    held_out = {video.location.sha256() for video in _held_out(deployment)}
    files = deployment.locate(deployment.settings.airflow.videos).files()
    there = {(str(file.location), (file.size, file.modified_s)) for file in files}
    return sorted(key[0] for key, sha256 in judged.items() if key in there and sha256 not in held_out)


def _held_out(deployment: Deployment) -> list[Video]:
    place = deployment.locate(deployment.settings.airflow.training.held_out_videos)
    return find_videos([place]) if holds_video(place) else []


def _unseen_videos(deployment: Deployment, models: list[Path]) -> list[Video]:
    cards = [Model.open(model).card for model in models]
    seen = {video.sha256 for card in cards for video in (*card.videos, *card.unlabelled)}
    if not (unseen := [video for video in _held_out(deployment) if video.location.sha256() not in seen]):
        place = deployment.locate(deployment.settings.airflow.training.held_out_videos)
        raise InputError(
            f"{place}: it has no video that neither model trained on, so the current model stays. "
            "Put labelled videos there, or choose a model yourself with `stepmine model use`."
        )
    return unseen


def _score(deployment: Deployment, videos: list[Video], model: Path) -> tuple[HeldOutScores, int]:
    """The scores, and the number of videos that they are over."""
    settings, work = deployment.settings, deployment.store.work
    labels = [deployment.folder / settings.airflow.training.held_out_labels]
    with TemporaryDirectory(prefix="stepmine-") as folder:
        run = recognize(videos, Model.open(model), work, settings.camera).write(Path(folder))
        if unread := [r for r in run.manifest.recordings if r.duration_s is None]:
            raise InputError(
                f"{unread[0].video.address}: {problem_words(unread[0].problems)} "
                "No models are compared without it."
            )
        scores = evaluate(run, labels, settings.read)
    caught, planted = share_caught(Model.open(model), videos, labels, settings, work)
    return HeldOutScores(f1=scores.f1["50"], caught=caught / planted if planted else None), scores.videos
