import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from stepmine import recognize, train
from stepmine.recordings.run import Run
from stepmine.settings import Settings
from stepmine.training.evaluation import evaluate
from stepmine.training.score_table import catch_table
from stepmine_eventlog.errors import InputError
from stepmine_ml.engines.fast import recogniser
from stepmine_ml.model import Model
from tests.films import pictures_of, write_film
from tests.kitchen import STEPS


def brief(seed=0, steps=2):
    return Settings.model_validate({"train": {"seed": seed, "fast": {"folds": 2, "steps": steps}}})


@pytest.fixture
def labels(kitchen):
    return pd.read_csv(kitchen / "data/labels.csv")


@pytest.fixture
def trained(kitchen, kitchen_model, labels, tmp_path):
    def run(labels=labels, videos="*.mp4", settings=None, **options):
        labels.to_csv(tmp_path / "labels.csv", index=False)
        return train(
            sorted((kitchen / "data/train").glob(videos)),
            labels=tmp_path / "labels.csv",
            out=tmp_path / "model",
            params=settings or brief(),
            work=kitchen_model.with_name(".stepmine-work"),
            **options,
        )

    return run


def test_the_model_folder(kitchen_model):
    assert {path.suffix for path in kitchen_model.iterdir()} == {".json", ".safetensors"}
    card = json.loads((kitchen_model / "card.json").read_text())
    assert (card["format"], card["steps"]) == (2, sorted(STEPS))
    assert card["cross_validated"]["videos"] == len(Model.open(kitchen_model).held_out()) == 6


def test_train_says_what_it_would_catch_and_the_model_keeps_it(kitchen_model):
    model = Model.open(kitchen_model)
    assert set(model.card.catch_rates) == set(STEPS)
    assert max(model.card.catch_rates.values()) > 0
    assert f'A skipped "{STEPS[1]}" is caught ' in catch_table(model.card.catches)
    assert all(len(one.margins) == one.planted for one in model.card.catches)


def test_unlabelled_videos_are_learnt_from_but_for_those_that_would_mislead(
    kitchen, trained, tmp_path, caplog, monkeypatch
):
    (more := tmp_path / "more").mkdir()
    before = trained(videos="*[01].mp4", unlabelled=more).card
    shutil.copy(kitchen / "data/videos/good-1.mp4", more)
    shutil.copy(kitchen / "data/train/training-0.mp4", more / "labelled-already.mp4")
    write_film(more / "elsewhere.mp4", [picture[::-1] for picture in pictures_of(more / "good-1.mp4")[:30]])
    (more / "empty.mp4").touch()
    (tmp_path / "nights.json").write_text(json.dumps([str(tmp_path / "gone.mp4")]))
    monkeypatch.setenv("STEPMINE_UNLABELLED", str(tmp_path / "nights.json"))
    after = trained(videos="*[01].mp4", unlabelled=more).card
    assert [video.name for video in after.unlabelled] == ["good-1"]
    assert (after.videos, before.unlabelled) == (before.videos, [])
    assert after.files != before.files
    assert "elsewhere" in caplog.text
    assert "gone.mp4" in caplog.text


def test_evaluate_puts_a_wrong_label_first_among_the_suspects(kitchen, kitchen_run, stepmine, tmp_path):
    labels = pd.read_csv(kitchen / "data/true-labels.csv")
    wrong = labels[labels.video.str.contains("good-2") & (labels.activity == "Leave the scene")].iloc[0]
    labels.loc[wrong.name, "activity"] = "Take the plate"
    labels.to_csv(tmp_path / "labels.csv", index=False)
    output = stepmine("evaluate", kitchen_run, "--labels", tmp_path / "labels.csv", "--json").stdout
    first = json.loads(output)["suspect_labels"][0]
    assert (first["video"], first["label"], first["seen"]) == (
        "good-2.mp4",
        "Take the plate",
        "Leave the scene",
    )
    assert wrong.start_s - 0.2 <= first["start_s"] < first["end_s"] <= wrong.end_s + 0.2


def test_evaluate_refuses_labels_whose_times_run_on_from_another_video(kitchen, kitchen_run, tmp_path):
    labels = pd.read_csv(kitchen / "data/true-labels.csv")
    labels.loc[labels.video.str.contains("good-2"), ["start_s", "end_s"]] += 30
    labels.to_csv(tmp_path / "labels.csv", index=False)
    with pytest.raises(InputError, match=r'labels\.csv, row \d+: .* past the end of ".*good-2'):
        evaluate(Run.open(kitchen_run), [tmp_path / "labels.csv"])


def test_the_seed_alone_decides_the_model(trained, monkeypatch):
    first = trained().card
    monkeypatch.setattr(recogniser, "usable_cores", lambda: 1)
    assert trained().card.id == first.id
    assert trained(settings=brief(seed=1)).card.files != first.files


@pytest.mark.parametrize(
    ("column", "value", "complaint"),
    [
        ("end_s", 0.1, "before it starts"),
        ("end_s", 999, "past the end"),
        ("start_s", 1.5, "overlaps"),
        ("video", "lost.mp4", '"lost.mp4" is not among the videos'),
    ],
)
def test_wrong_labels_are_refused_with_file_and_row(trained, labels, tmp_path, column, value, complaint):
    labels.loc[2, column] = value
    with pytest.raises(InputError, match=rf"labels\.csv, row 4.*{complaint}"):
        trained(labels)
    assert not (tmp_path / "model").exists()


def test_naming_some_videos_leaves_the_others_out(trained):
    assert [video.name for video in trained(videos="*[01].mp4").card.videos] == ["training-0", "training-1"]


def test_a_video_without_labels_is_not_taken_for_idle(trained, labels, caplog):
    model = trained(labels[~labels.video.str.contains("training-5")])
    assert len(model.card.videos) == 5
    assert "training-5" in caplog.text


def test_one_video_trains_without_scores(trained):
    model = trained(videos="*0.mp4")
    assert (model.card.cross_validated, model.held_out()) == (None, [])


def test_labels_in_frames_are_the_labels_in_seconds(trained, labels):
    frames = (
        (labels[["start_s", "end_s"]] * 10).round().astype(int).set_axis(["start_frame", "end_frame"], axis=1)
    )
    in_frames = trained(labels.drop(columns=["start_s", "end_s"]).join(frames)).held_out()
    for ours, theirs in zip(in_frames, trained().held_out(), strict=True):
        assert ours.segments == pytest.approx(theirs.segments, abs=1)


def test_only_fully_reviewed_videos_join_the_labels(kitchen, trained, tmp_path):
    review = pd.read_csv(kitchen / "data/true-labels.csv")
    review["reviewed"] = review.video.str.contains("good-1").map({True: "yes", False: "no"})
    review["video"] = [str(kitchen / "data/videos" / name.split("/")[-1]) for name in review.video]
    (tmp_path / "corrections").mkdir()
    review.to_csv(tmp_path / "corrections/monday.csv", index=False)
    names = {video.name for video in trained(corrections=tmp_path / "corrections").card.videos}
    assert {name for name in names if not name.startswith("training")} == {"good-1"}


def test_one_folder_of_clips_a_step(kitchen, labels, tmp_path):
    for video, rows in labels[labels.activity.isin(["Take the spoon", "Leave the scene"])].groupby("video"):
        pictures = pictures_of(kitchen / "data/train" / video.split("/")[-1])
        part = "new" if "training-5" in video else "clips"
        for row in rows.itertuples():
            write_film(
                tmp_path / part / row.activity / video.split("/")[-1],
                pictures[int(row.start_s * 10) : int(row.end_s * 10)],
            )
    model = train(tmp_path / "clips", out=tmp_path / "model", params=brief(steps=40))
    assert model.card.steps == ["Leave the scene", "Take the spoon"]
    run = recognize(tmp_path / "new", model=model, out=tmp_path / "run")
    assert evaluate(run, [tmp_path / "new"]).f1["50"] == 100


def test_training_and_recognition_import_nothing_of_the_other_stages():
    code = "import sys, stepmine.cli, stepmine_ml.engines.fast.recogniser; stepmine.train, stepmine.recognize"
    code += "; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "torch" in loaded
    assert not {"airflow", "dvc", "pm4py", "great_expectations"} & set(loaded)
