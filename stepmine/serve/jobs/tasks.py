"""What each job does. Training and checking are the calls that the project's `dvc.yaml` makes."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

from tqdm import tqdm

import stepmine
from stepmine.checking.references import References
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.registry import fetched_model, kept_models
from stepmine.nightly.models.revisions import MODEL
from stepmine.project.last_check import was_split
from stepmine.project.plant import check_station, recognize_station, report_plant, train_on_folders
from stepmine.recognition.recognize import recognize
from stepmine.recordings.renamed import renamed_run
from stepmine.recordings.videos import name_videos
from stepmine.serve.jobs.state import Kind
from stepmine.serve.labelling.reading import LABELS, VIDEOS, read_label_file, recordings_to_label
from stepmine.serve.labelling.suggestions import Found, Suggestions, found_in
from stepmine.serve.reference.files import own_reference
from stepmine.serve.work import cycles_file
from stepmine.storage.finished import work_folder
from stepmine.storage.places import Location
from stepmine.storage.records import write_record
from stepmine.training.aligning import CycleLabeller
from stepmine.training.score_table import habit_words
from stepmine.training.train import train
from stepmine_eventlog.errors import InputError
from stepmine_ml.model import CARD, Model
from stepmine_ml.renaming import renamed_model

log = logging.getLogger(__name__)
_QUICK = {"folds": 2, "steps": 120}
"""A model that is good enough to suggest steps, and is then thrown away."""
_FIRST_VIDEOS = 2


def run(kind: Kind, project: Deployment, with_newest_model: bool, about: str | None = None) -> None:
    """`with_newest_model` makes suggestions without training, by what `train_model` trained last."""
    model = project.model
    versions = kept_models(project.store) if with_newest_model else []
    if kind == "cycles":
        place = VIDEOS if recordings_to_label(project) else project.settings.airflow.videos
        found = stepmine.cycles(project.address(place), about=about, params=project).found
        write_record(found, cycles_file(project))
    elif versions:
        with fetched_model(project.store, versions[-1]) as folder:
            _suggest(project, Model.open(folder))
    elif (kind == "check" or with_newest_model) and not (model / CARD).is_file():
        raise InputError("There is no model yet. Train one first.")
    elif kind == "check":
        _check(project)
    elif with_newest_model:
        _suggest(project, Model.open(model))
    elif kind == "train":
        _suggest(project, _train(project))
    else:
        with TemporaryDirectory(prefix="stepmine-") as folder:
            _suggest(project, _train_quickly(project, Path(folder, MODEL)))


def _work(project: Deployment) -> Location:
    return work_folder(None, project.folder / MODEL)


def _corrections(project: Deployment) -> Path | None:
    folder = project.folder / project.settings.airflow.corrections
    return folder if folder.exists() else None


def _labelled(project: Deployment) -> list[str]:
    file = read_label_file(project)
    if not file.steps():
        raise InputError("No step is labelled yet. Label a video first.")
    return [recording.video.address for recording in file.recordings if recording.name in file.rows]


def _train(project: Deployment) -> Model:
    model = train_on_folders(project, _labelled(project.original), own_reference(project))
    for habit in model.card.habits:
        log.warning(habit_words(habit))
    return model


def _train_quickly(project: Deployment, out: Path) -> Model:
    fast = project.settings.train.fast.model_dump()
    quick = {key: min(value, fast[key] or value) for key, value in _QUICK.items()}
    settings = project.settings.changed("train", engine="fast", fast=fast | quick)
    videos = name_videos(_labelled(project))
    return train(videos, [project.folder / LABELS], out, settings, _work(project), plant_faults=False)


def _suggest(project: Deployment, model: Model) -> None:
    """In rounds that double, so that the first suggestions are there while the others are made."""
    file = read_label_file(project)
    unfinished = (r for r in file.recordings if not (labels := file.labels(r.name)) or labels.unlabelled)
    left, count = list(dict.fromkeys(recording.video for recording in unfinished)), _FIRST_VIDEOS
    found: dict[str, Found] = dict(Suggestions.read(project).recordings)
    reference = own_reference(project)
    renames = project.settings.check.renames
    net = References.read(reference, project.variants(), renames).any if reference else None
    labeller = CycleLabeller.of_model(renamed_model(model, renames), net, {}) if net else None
    while left:
        videos, left, count = left[:count], left[count:], 2 * count
        with TemporaryDirectory(prefix="stepmine-") as folder:
            run = recognize(videos, model, _work(project), project.settings.camera).write(Path(folder))
            found.update(found_in(renamed_run(run, renames), labeller))
        Suggestions(learnt_from=len(file.rows), recordings=found).write(project)


def _check(project: Deployment) -> None:
    folder, settings = project.folder, project.settings
    if (reference := own_reference(project)) is None:
        raise InputError("There is no reference yet. Draft and save one first.")
    split = was_split(project) or None
    if project.layout.has_index:
        recognize_station(project.whole, project.name)
        with tqdm(desc="Checking"):
            check_station(project.whole, project.name, split)
            report_plant(project.whole)
        return
    videos = project.address(settings.airflow.videos)
    run = stepmine.recognize(videos, model=folder / MODEL, out=folder / "run", params=project)
    with tqdm(desc="Checking"):
        result = stepmine.check(
            run,
            reference,
            split=split,
            corrections=_corrections(project),
            history=folder / "history",
            params=project,
        )
    with tqdm(desc="Writing the report"):
        result.write(project.report)
