"""The first task: finds a night's videos, and fixes the model, reference and settings for the rest."""

import logging
from datetime import datetime
from pathlib import Path
from typing import Any

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.registry import choose_model, inherit_models
from stepmine.nightly.planning.cameras import Cameras
from stepmine.nightly.planning.inputs import NightInputs
from stepmine.nightly.planning.ledger import Ledger
from stepmine.nightly.planning.run_options import Form
from stepmine.nightly.planning.selection import Chooser
from stepmine.nightly.planning.units import Exports, export_notes, plan_units
from stepmine.nightly.publishing.trace import keep_published_plan
from stepmine.nightly.records import Plan
from stepmine.nightly.store import Night
from stepmine.nightly.succession import former_stores, refuse_if_succeeded
from stepmine.settings import Settings
from stepmine.storage.places import S3
from stepmine_eventlog.errors import InputError
from stepmine_eventlog.names import listed

log = logging.getLogger(__name__)


def plan_night(
    deployment: Deployment, name: str, at: datetime, form: Form | None = None, run_id: str | None = None
) -> Night:
    """Plan a scheduled night, or with a `form` a manual run. One that was planned before keeps its videos."""
    night, scheduled, form = deployment.store.night(name), form is None, form or Form()
    rates = None if form.noise_rate is None else [form.noise_rate]
    settings = deployment.settings.changed("check", noise_rates=rates).with_forgotten(night.store.forgotten())
    inputs = NightInputs.of(deployment, _reference(deployment, form))
    exports = Exports.read(deployment.units(), settings)
    chooser = _chooser(deployment, night, at)
    if not night.store.published_nights():
        for former in chooser.ledger.inherited(str(chooser.cameras.place)):
            inherit_models(deployment, former)
            former.history.copy_to(night.store.history)
    model = choose_model(deployment, form.model)

    if earlier := Plan.read(night.plan_file):
        if earlier.scheduled != scheduled:
            raise InputError(f'"{name}" names both a scheduled and a manual run. Choose another name.')
        if scheduled:
            refuse_if_succeeded(night)
        choice = chooser.again(earlier)
    elif scheduled:
        choice = chooser.scheduled()
    else:
        zone = settings.airflow.time_zone
        choice = chooser.by_hand(form.chosen(chooser.cameras, zone) if form.chooses_videos else None)
    if choice.gone and (statuses := night.statuses()) and statuses.model:
        model = statuses.model  # a report has one model, and no other can see those videos any more

    plan = Plan(
        at=at,
        scheduled=scheduled,
        run_id=run_id,
        model=model,
        settings=stored(settings),
        reference=inputs.reference,
        variants=inputs.variants,
        batches=choice.batches,
        resumed=chooser.resumed,
        cameras=str(chooser.cameras.place),
        unreadable={name: chooser.unreadable[name] for name in choice.unreadable},
        notes=_notes(chooser),
        exports=exports.readings,
        unreadable_exports=exports.unreadable,
    )
    night.gathered_videos.delete()
    # An export may have been rotated out since an earlier night had these videos.
    before = {*plan.resumed, *(key for video in plan.new_videos for key in chooser.ledger.nights(video))}
    plan_units(night, exports.table, map(night.store.night_of, sorted(before - {name})), settings)
    keep_published_plan(night)
    inputs.pack(night, settings.read)
    if scheduled:
        chooser.ledger.save()
    plan.write(night.plan_file)
    for note in (*plan.notes, *export_notes(plan.unreadable_exports)):
        log.warning(note)
    log.info(
        "Night %s: %d videos in %d batches, with model %s.",
        name,
        len(plan.new_videos),
        len(plan.batches),
        model,
    )
    return night


def stored(settings: Settings) -> dict[str, Any]:
    """The settings as a plan holds them. A notifier's arguments may hold a token, and no pod needs them."""
    return settings.model_dump(mode="json", exclude={"airflow": {"notify"}})


def _reference(deployment: Deployment, form: Form) -> Path:
    path = deployment.folder / form.reference if form.reference else deployment.reference
    if form.reference and not path.resolve().is_relative_to(deployment.folder):
        raise InputError(
            f"{form.reference}: it lies outside the project. Name a file in {deployment.folder}."
        )
    return path


def _chooser(deployment: Deployment, night: Night, at: datetime) -> Chooser:
    cameras, settings = Cameras.of(deployment), deployment.settings
    former = former_stores(night.store, deployment.layout)
    ledger = Ledger.completed(night.store, former, str(cameras.place), settings.camera, at.date())
    if isinstance(cameras.place, S3) and not cameras.videos and not ledger.has_known(str(cameras.place)):
        raise InputError(
            f"{cameras.place}: there is no such folder, as this prefix has never held a video. "
            "Correct airflow.videos, or upload the first video."
        )
    settled = cameras.settled(settings.airflow.settle_minutes)
    if waiting := len(cameras.videos) - len(settled):
        log.info("%d videos were written to just now. A scheduled night leaves them to the next.", waiting)
    ledger.observe(str(cameras.place) if cameras.videos else None, settled, at.date())
    return Chooser(night, cameras, ledger, settings)


def _notes(chooser: Chooser) -> list[str]:
    notes = []
    if unreadable := chooser.unreadable:
        notes.append(
            f"In {chooser.cameras.place}, {listed(unreadable, 5)} cannot be read "
            f"({next(iter(unreadable.values()))}). The first night that can read them takes their videos."
        )
    if misnamed := chooser.cameras.misnamed:
        notes.append(f"The names of {listed(misnamed, 5)} are not UTF-8, so they wait. Rename them.")
    return notes
