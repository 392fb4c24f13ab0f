"""The versions of the model, and which of them the nights use.

DVC is where a version comes from. The storage keeps a copy, so that pods need neither git nor the remote.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.revisions import MODEL, export_model
from stepmine.nightly.records import ModelVersion
from stepmine.nightly.store import Store
from stepmine_eventlog.errors import InputError
from stepmine_ml.model import CALIBRATION, CARD, WEIGHTS, Model

_CURRENT, _VERSION = "current.json", "version.json"


def current_model(store: Store) -> ModelVersion | None:
    return ModelVersion.read(store.models / _CURRENT)


def make_current(store: Store, version: ModelVersion) -> None:
    version.write(store.models / _CURRENT)


def kept_models(store: Store) -> list[ModelVersion]:
    """Every version in the storage, the oldest first."""
    files = sorted(
        (f for f in store.models.files() if f.location.name == _VERSION), key=lambda f: f.modified_s
    )
    return [version for file in files if (version := ModelVersion.read(file.location))]


def choose_model(deployment: Deployment, name: str | None = None) -> ModelVersion:
    """The version that a git revision or a model's id names, copied to the storage.

    Without a name it is the current one, and until one is made current, the project's own or else
    that of the station which it is like.
    """
    store = deployment.store
    if name is None:
        if current := current_model(store):
            return current if _kept(store, current.id) else choose_model(deployment, str(current))
        if not has_own_model(deployment) and (original := deployment.original) is not deployment:
            with fetched_model(original.store, choose_model(original)) as borrowed:
                return keep_model(store, borrowed)
        if not has_own_model(deployment):
            raise InputError(
                f"{deployment.folder}: there is no model yet. Trigger train_model, or run `dvc repro`."
            )
        return keep_model(store, deployment.folder / MODEL, None)
    if re.fullmatch("[0-9a-f]+", name) and (kept := _kept(store, name)):
        return kept
    with TemporaryDirectory(prefix="stepmine-") as folder:
        revision = export_model(deployment, name, Path(folder, MODEL))
        return keep_model(store, Path(folder, MODEL), revision)


def has_own_model(deployment: Deployment) -> bool:
    return (deployment.folder / MODEL / CARD).is_file()


def inherit_models(deployment: Deployment, former: Store) -> None:
    """A renamed station, which is known by its model, keeps its versions and the current one."""
    is_same = has_own_model(deployment) and _kept(former, Model.open(deployment.folder / MODEL).card.id)
    if is_same and not current_model(deployment.store):
        former.models.copy_to(deployment.store.models)


def install_model(deployment: Deployment, version: ModelVersion) -> None:
    """Put a version into the project, for `dvc repro` to judge with."""
    for name in (WEIGHTS, CALIBRATION, CARD):
        (deployment.store.models / version.id / name).download(deployment.folder / MODEL / name)


@contextmanager
def fetched_model(store: Store, version: ModelVersion) -> Iterator[Path]:
    """A local folder with the version's files."""
    with TemporaryDirectory(prefix="stepmine-") as folder:
        (store.models / version.id).download(Path(folder))
        yield Path(folder)


def _kept(store: Store, model_id: str) -> ModelVersion | None:
    return ModelVersion.read(store.models / model_id / _VERSION)


def keep_model(store: Store, folder: Path, revision: str | None = None) -> ModelVersion:
    """Copy a model into the storage, where the nights can use it."""
    model = Model.open(folder)
    place, kept = store.models / model.card.id, _kept(store, model.card.id)
    if kept is None:
        (place / CARD).upload(folder / CARD)
        for name in (WEIGHTS, CALIBRATION):
            (place / name).write_bytes(model.content(name))
    version = ModelVersion(id=model.card.id, revision=revision or (kept.revision if kept else None))
    if kept is None or (revision and kept.revision is None):
        version.write(place / _VERSION)
    return version
