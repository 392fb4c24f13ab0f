import shutil

import pandas as pd
import pytest
import yaml

import stepmine
from stepmine.nightly.deployment import Deployment
from stepmine.project.plant import train_station
from stepmine.serve.labelling.keys import StepKeys
from stepmine.serve.labelling.progress import Progress
from stepmine.serve.steps.renaming import rename_step, undo_renaming
from tests.films import bumped, pictures_of, write_film
from tests.kitchen import STEPS
from tests.plant import Plant, add_stations, cases, configure, verdicts

LABELS = "video;activity;start_s;end_s;note\r\na.mp4;Fit;1;2;\r\n"
LABELS += "a.mp4;fti;3;4;hm\r\nb.mp4;Fit;1;2;\r\nb.mp4;Wipe;5;6;\r\n"


@pytest.fixture
def project(to_label):
    (to_label / "data/labels.csv").write_bytes(LABELS.encode())
    (to_label / "reference.yaml").write_text("steps:\n  - Fit  # first\n  - optional: Fti\n  - Wipe\n")
    return to_label


def files(project):
    return [(project / name).read_bytes() for name in ("data/labels.csv", "reference.yaml")]


def test_a_merge_is_undone_for_its_own_labels_alone(project, client_of, stepmine):
    before, web = files(project), client_of(project)
    assert "merged into" in stepmine("steps", "rename", "Fti", "fit", "--project", project).stdout
    assert files(project) == [before[0].replace(b"fti", b"Fit"), before[1].replace(b"Fti", b"Fit")]
    late = {"activity": "Fti", "start_s": 8, "end_s": 9}
    assert web.post("/api/labels?name=b", json={"add": [late]}).json()["spans"][-1]["activity"] == "Fit"

    assert web.post("/api/steps/undo", json={"number": 0}).status_code == 409
    stepmine("steps", "undo", "--project", project)
    assert pd.read_csv(project / "data/labels.csv", sep=";")["activity"].tolist() == [
        "Fit",
        "Fti",
        "Fit",
        "Wipe",
        "Fit",
    ]
    assert files(project)[1] == before[1]
    assert "nothing to undo" in stepmine("steps", "undo", "--project", project, code=2).stderr


def test_a_renamed_step_keeps_its_key_and_loses_no_label(project, client_of):
    web = client_of(project)
    web.post("/api/labels?name=b", json={"add": [{"activity": "Wipe", "start_s": 8, "end_s": 9}]})
    for old, new in (("Wipe", "Dry"), ("Dry", "=Dry, well")):
        assert web.post("/api/steps/rename", json={"old": old, "new": new}).status_code == 204
    assert StepKeys.read(Deployment.open(project)).steps == ["Fit", "Fti", "=Dry, well"]
    assert "are no longer in" not in web.get("/label").text
    assert b"'=Dry" in web.get("/labels.csv").content

    with (project / "reference.yaml").open("a") as file:
        file.write("# Edited since.\n")
    for _ in range(2):
        undo_renaming(Deployment.open(project))
    assert (project / "reference.yaml").read_text().endswith("- Wipe\n# Edited since.\n")


@pytest.mark.parametrize(
    ("old", "new", "said"), [("Wpie", "x", '"Wipe"'), ("Fit", " ", "another"), ("Fit", "ignore", "another")]
)
def test_a_wrong_renaming_changes_nothing(project, old, new, said):
    before = files(project)
    with pytest.raises(stepmine.InputError, match=said):
        rename_step(Deployment.open(project), old, new)
    assert files(project) == before and (project / "params.yaml").read_text() == ""


def test_nights_and_months_follow_with_the_same_model(own_kitchen, kitchen_model):
    plant, old = Plant(own_kitchen, kitchen_model), STEPS[1]
    (own_kitchen / "model/card.json").touch()
    plant.film("first", like="no-plate")
    before = verdicts(plant.night().report)["first"]
    rename_step(plant.deployment, old, "Fetch it")
    assert not Progress(plant.deployment).is_model_outdated
    with pytest.raises(stepmine.InputError, match="still calls"):
        rename_step(plant.deployment, STEPS[2], old)
    plant.film("second")
    assert verdicts(plant.night().report) == {"second": "conforms"}
    nights = stepmine.open_nights(own_kitchen)
    assert before != "conforms" and "Fetch it" in set(nights.deviations["activity"])
    assert old not in {*nights.deviations["activity"], *nights.steps["activity"]}


def test_an_identical_station_borrows_model_and_reference_and_learns_its_view(own_kitchen, kitchen_model):
    plant = Plant(own_kitchen, kitchen_model)
    add_stations(own_kitchen, "first")
    shutil.copytree(own_kitchen / "data", own_kitchen / "stations/first/data")
    configure(own_kitchen, stations={"second": {"videos": "cameras/second", "like": "first"}})
    rename_step(plant.deployment.station("second"), STEPS[1], "Fetch it")
    assert "Fetch it" in yaml.safe_load((own_kitchen / "stations/first/reference.yaml").read_text())["steps"]
    plant.film("second/one")
    assert [case["verdict"] for case in cases(plant.night().report / "second").values()] == ["conforms"]

    second = plant.deployment.station("second")
    for name in ("good-1", "good-2"):
        pictures = bumped(pictures_of(own_kitchen / f"data/videos/{name}.mp4"), right=0.03)
        write_film(second.folder / f"data/unlabelled/{name}.mp4", pictures)
    train_station(plant.deployment, "second")
    card = stepmine.Model.open(second.model).card
    assert second.model.parent == second.folder
    assert [video.name for video in card.viewed] == ["good-1 @ second", "good-2 @ second"]
