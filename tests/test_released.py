"""What users stored with a release opens whole, and gives the same verdicts."""

import json
import shutil
import tarfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import stepmine
from stepmine.api.checking import job_for
from stepmine.api.stages import Destination, run_stage
from stepmine.checking.results import load_findings
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.models.registry import current_model, kept_models
from stepmine.nightly.planning.plan import plan_night
from stepmine.nightly.running import checking
from stepmine.report.summary.history import read_history
from stepmine.settings import load_settings
from tests.plant import verdicts

NIGHT = "2027-03-01_0200"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("released") / "0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "plant"


@pytest.fixture
def plant(unpacked, tmp_path):
    """A copy in which the stored addresses point at the copy, as if it had been written there."""
    folder = shutil.copytree(unpacked, tmp_path / "plant")
    for path in (*folder.rglob("*.json"), *folder.glob("corrections/*.csv")):
        path.write_text(path.read_text().replace("/srv/plant", str(folder)))
    return folder


def outcome(cases, deviations):
    named = (deviations["kind"] + " " + deviations["activity"]).groupby(deviations["case_id"]).agg(sorted)
    return {case.case_id: [case.verdict, *named.get(case.case_id, [])] for case in cases.itertuples()}


def written(report):
    return outcome(*(pd.read_csv(report / f"{name}.csv", dtype=str) for name in ("cases", "deviations")))


def test_a_model_sees_the_same_steps(plant):
    old = stepmine.Run.open(plant / "run")
    videos = [plant / f"data/videos/{name}.mp4" for name in ("good-1", "no-plate")]
    new = stepmine.recognize(videos, model=plant / "model", out=plant / "new", work=plant / "fresh")
    for name in ("good-1", "no-plate"):
        assert new.log().traces()[name] == old.log().traces()[name]
        assert np.abs(new.probabilities(name) - old.probabilities(name)).mean() < 0.005


def test_a_card_that_has_a_retired_setting_opens(plant):
    card = json.loads((plant / "model/card.json").read_text())
    card["settings"]["fast"]["retired"] = card["settings"]["retired"] = 3
    (plant / "model/card.json").write_text(json.dumps(card))
    model = stepmine.Model.open(plant / "model")
    assert (model.card.engine_version, model.card.features) == (1, model.preparation().name)
    assert model.card.settings.model_dump()["fast"]["retired"] == 3


@pytest.mark.parametrize("later", [{"engine_version": 99}, {"features": "fast-99"}])
def test_a_model_of_a_later_engine_is_refused(plant, later):
    card = stepmine.Model.open(plant / "model").card.model_copy(update=later)
    (plant / "model/card.json").write_text(card.model_dump_json())
    with pytest.raises(stepmine.InputError, match="Upgrade stepmine"):
        stepmine.recognize(plant / "data/videos", model=plant / "model", out=plant / "new")


def test_prepared_frames_are_recognised(plant):
    run = stepmine.recognize(
        plant / "prepared", model=plant / "model", out=plant / "new", work=plant / "fresh"
    )
    assert run.log().traces()["good-1"] == stepmine.Run.open(plant / "run").log().traces()["good-1"]


def test_a_run_and_its_corrections_give_the_same_verdicts_and_join_their_history(plant):
    result = stepmine.check(plant / "run", plant / "reference.yaml", corrections=plant / "corrections")
    assert outcome(result.cases, result.deviations) == written(plant / "report")
    reasons = pd.read_csv(plant / "report/cases.csv").query("verdict == 'unchecked'")["reason"]
    assert result.cases.query("verdict == 'unchecked'")["reason"].tolist() == reasons.tolist()

    (before,) = read_history(plant / "history")
    result.write(plant / "report", history=plant / "history")
    (after,) = read_history(plant / "history")
    assert (after.name, after.verdicts) == (before.name, before.verdicts)


def test_a_split_run_gives_the_same_verdicts(plant):
    result = stepmine.check(plant / "run", plant / "reference.yaml", split=True)
    assert outcome(result.cases, result.deviations) == written(plant / "report-split")


def test_a_stage_goes_on_from_the_earlier_stages_files(plant):
    before, job = written(plant / "report"), job_for(plant / "run", plant / "reference.yaml")
    assert {case.case_id: case.verdict for case in load_findings(plant / "report").cases} == verdicts(
        plant / "report"
    )
    for stage in ("report", "judge", "discover"):
        run_stage(stage, job, Destination(plant / "report"))
    assert written(plant / "report") == before


def test_a_projects_settings_and_commands_still_hold(plant):
    from typer.main import get_command

    from stepmine.cli import app

    assert load_settings(plant / "params.yaml").train.fast.steps == 60
    for stage in yaml.safe_load((plant / "dvc.yaml").read_text())["stages"].values():
        _, name, *arguments = stage["cmd"].partition(">")[0].split()
        assert get_command(app).commands[name].make_context(name, arguments).params


def test_the_nightly_storage_goes_on(plant):
    deployment = Deployment.open(plant)
    store = deployment.store
    (night,) = store.published_nights()
    assert (night.name, night.outcome().unfinished) == (NIGHT, ["good-1.mp4"])
    assert kept_models(store) == [current_model(store)] == [night.plan.model]

    before = verdicts(night.report)
    checking.publish(night)
    assert verdicts(night.report) == before

    next_night = plan_night(deployment, "2027-03-02_0200", datetime(2027, 3, 2, 2, tzinfo=UTC))
    assert [video.name for video in next_night.plan.videos] == ["good-1.mp4"]
