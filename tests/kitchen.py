"""A very small drawn project, shared by the tests of the commands, DVC and Airflow.

Its six steps are those of someone who fetches the plate and then the spoon. Of the videos to check,
`good-1` and `good-2` conform and `no-plate` lacks two steps. `data/true-labels.csv` has their labels.
"""

import shutil
from pathlib import Path

import pytest
import yaml

from stepmine.demo.cases import Script, visit
from stepmine.demo.project import SETTINGS, draw_samples
from stepmine.project.folder import create_project
from stepmine.project.pipeline import pipeline_text
from stepmine.settings import Settings

STEPS = visit("plate", "spoon")
TRAINING = [
    Script(f"training-{number}", number % 3, steps)
    for number, steps in enumerate([STEPS, STEPS, STEPS, visit("spoon"), visit("spoon", "plate"), STEPS])
]
TO_CHECK = [Script("good-1", 0, STEPS), Script("good-2", 1, STEPS), Script("no-plate", 2, visit("spoon"))]
WIDTH = 160
QUICK = {
    "train": {"fast": {"folds": 2, "steps": 60}, "paper": {"width": 0.125, "side": 32, "clip_frames": 16}},
    "check": {"noise_rates": [0.1], "noise_seeds": 1},
}


def make_kitchen(folder: Path) -> Path:
    settings = Settings.model_validate(SETTINGS.model_dump() | QUICK)
    reference = yaml.safe_dump({"name": "Plate and spoon", "steps": list(STEPS)})
    create_project(folder, settings, pipeline_text(demo=True), {"reference.yaml": reference})
    draw_samples(folder / "data", TRAINING, TO_CHECK, WIDTH)
    return folder


@pytest.fixture(scope="session")
def kitchen(tmp_path_factory):
    """The project, with nothing run yet. Shared, so read it only."""
    return make_kitchen(tmp_path_factory.mktemp("kitchen"))


@pytest.fixture
def own_kitchen(kitchen, tmp_path):
    """A copy of the project that a test may change."""
    return shutil.copytree(kitchen, tmp_path / "kitchen")


@pytest.fixture(scope="session")
def kitchen_model(kitchen, stepmine, tmp_path_factory):
    model = tmp_path_factory.mktemp("trained") / "model"
    labels, params = kitchen / "data/labels.csv", kitchen / "params.yaml"
    stepmine("train", kitchen / "data/train", "--labels", labels, "--out", model, "--params", params)
    return model


@pytest.fixture(scope="session")
def kitchen_run(kitchen, kitchen_model, stepmine):
    run = kitchen_model.with_name("run")
    stepmine("recognize", kitchen / "data/videos", "--model", kitchen_model, "--out", run)
    return run
