import shutil

from stepmine.nightly.deployment import Deployment
from stepmine.serve.labelling.progress import Progress
from stepmine_ml.model import Model
from stepmine_ml.training.label_errors import SuspectLabel


def test_what_to_do_next_follows_the_project(own_kitchen, kitchen_model):
    def now():
        return Progress(Deployment.open(own_kitchen)).next

    labels = own_kitchen / "data/labels.csv"
    header, *rows = labels.read_text().splitlines(keepends=True)
    for videos, wanted in ((0, "cycles"), (2, "label"), (3, "suggest"), (5, "train"), (6, "train")):
        labels.write_text(header + "".join(row for row in rows if row < f"training-{videos}"))
        assert now() == wanted
    shutil.copytree(kitchen_model, own_kitchen / "model", copy_function=shutil.copy)
    assert now() == "check"
    (own_kitchen / "reference.yaml").unlink()
    assert now() == "reference"


def test_a_suspect_label_is_shown_until_it_is_changed(client_of, own_kitchen, kitchen_model, monkeypatch):
    web = client_of(own_kitchen)
    first = web.get("/api/labels?name=training-1").json()["spans"][0]
    suspect = SuspectLabel(
        video="training-1.mp4",
        start_s=first["start_s"],
        end_s=first["end_s"],
        label=first["activity"],
        seen="Wave",
        confidence=0.9,
    )
    scores = Model.open(kitchen_model).card.cross_validated.model_copy(update={"suspect_labels": [suspect]})
    monkeypatch.setattr(Progress, "scores", scores)
    assert web.get("/label").text.count("1 suspect label") == 1
    assert '"seen": "Wave"' in web.get("/label/video?name=training-1").text
    assert '"seen": "Wave"' not in web.get("/label/video?name=training-2").text
    web.post("/api/labels?name=training-1", json={"remove": [first], "add": [first | {"activity": "Wave"}]})
    assert "suspect label" not in web.get("/label").text
