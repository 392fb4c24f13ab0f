import json
import shutil

import pytest
from dvc.repo import Repo

from stepmine.nightly.models.promotion import promote, train_version
from stepmine.nightly.models.recent import videos_to_learn_from
from stepmine.nightly.models.registry import choose_model, current_model, keep_model, make_current
from stepmine.nightly.publishing.overview import trainings
from stepmine_eventlog.errors import InputError
from stepmine_ml.card import TrainingVideo
from stepmine_ml.model import Model, save_model
from tests.plant import configure


def variant(plant, name, spoil=False, calibrated=False, **card):
    """Keep a model that differs from the project's in its card, or has lost its weights."""
    model = Model.open(plant.folder / "model")
    recogniser = model.recogniser("cpu")
    if spoil:
        for parameter in recogniser.parameters():
            parameter.data.zero_()
    held_out = model.held_out() if calibrated else []
    save_model(plant.folder / name, model.card.model_copy(update=card), recogniser, model.scene(), held_out)
    return keep_model(plant.deployment.store, plant.folder / name)


def test_only_a_model_that_is_no_worse_becomes_current(plant, stepmine):
    deployment = plant.deployment
    first, equal, worse = (
        choose_model(deployment),
        variant(plant, "equal", calibrated=True, training_data_sha256="other"),
        variant(plant, "worse", spoil=True, calibrated=True),
    )
    assert len({first.id, equal.id, worse.id}) == 3

    assert not promote(deployment, worse.id).promoted
    blunt = promote(deployment, variant(plant, "blunt").id)
    assert not blunt.promoted
    assert blunt.new_scores.caught < blunt.old_scores.caught
    assert choose_model(deployment) == first
    assert promote(deployment, equal.id).promoted
    assert plant.plan().plan.model == equal

    rejected = trainings(deployment)[-1]
    assert (rejected.new, rejected.promoted) == (worse, False)
    assert rejected.new_scores.caught < rejected.old_scores.caught
    assert rejected.sentence in stepmine("model", "list", cwd=plant.folder).stdout

    make_current(deployment.store, choose_model(deployment, first.id))
    assert plant.plan().plan.model == first


def test_videos_that_either_model_trained_on_do_not_count(plant):
    deployment, held_out = plant.deployment, plant.deployment.locate("data/videos")
    seen = Model.open(plant.folder / "model").card.videos[0]
    shutil.copyfile(next((plant.folder / "data/train").glob("*.mp4")), held_out.path / "good-1.mp4")
    leaked = [
        seen.model_copy(update={"sha256": (held_out / f"{n}.mp4").sha256()}) for n in ("good-2", "no-plate")
    ]

    with pytest.raises(InputError, match="no video that neither model trained on"):
        promote(deployment, variant(plant, "all", videos=leaked).id)
    assert current_model(deployment.store) is None
    assert "in 1 unseen case" in promote(deployment, variant(plant, "one", videos=leaked[1:]).id).sentence


def test_recent_cases_decide_where_nothing_is_held_out_by_the_user(plant):
    configure(plant.folder, airflow={"training": {"held_out_videos": "nowhere"}})
    plant.film("monday", like="good-1")
    plant.film("tuesday", like="good-2")
    plant.night()
    (learnt,) = videos_to_learn_from(plant.deployment)
    video = TrainingVideo(name="", sha256=plant.deployment.locate(learnt).sha256(), person="")
    training = promote(plant.deployment, variant(plant, "new", calibrated=True, unlabelled=[video]).id)
    assert training.promoted
    assert "in 1 unseen case" in training.sentence
    assert training.new_scores.caught == training.old_scores.caught > 0.5


def test_a_training_gets_the_nights_videos_and_leaves_the_project_its_current_model(plant):
    recent = shutil.copy(plant.folder / "data/train/training-0.mp4", plant.cameras)
    shutil.copy(plant.folder / "data/train/training-1.mp4", plant.cameras)
    shutil.copy(plant.folder / "data/train/training-2.mp4", plant.cameras)  # the latest is held back
    plant.film("held-out", like="good-1")
    plant.night()
    (plant.cameras / "training-1.mp4").unlink()
    first, trained = choose_model(plant.deployment), variant(plant, "trained", spoil=True)
    command = 'cp -r trained model && cp "$STEPMINE_UNLABELLED" given.json'
    stage = {"cmd": command, "deps": ["trained"], "outs": ["model"]}
    (plant.folder / "dvc.yaml").write_text(json.dumps({"stages": {"train": stage}}))

    assert train_version(plant.deployment, "model-1").id == trained.id
    assert json.loads((plant.folder / "given.json").read_text()) == [recent]
    assert Model.open(plant.folder / "model").card.id == first.id
    with Repo(plant.folder) as dvc:
        assert dvc.status([f"{plant.folder}/dvc.yaml:train"]) == {}, (
            "so `dvc repro` does not train the other again"
        )
