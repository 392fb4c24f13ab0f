"""A project's report finds its inputs, wherever its check ran."""

import os
import shutil
from pathlib import Path

import pytest

import stepmine
from stepmine.nightly.deployment import Deployment
from stepmine.project.last_check import job_of_report, was_split
from stepmine.serve.jobs import tasks
from stepmine.settings.project import HEADING, Project
from stepmine.storage.places import locate
from tests.plant import verdicts
from tests.simulated import film, write_simulated_run


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    top = tmp_path_factory.mktemp("checks")
    for folder, trace in (("works/project", "abab"), ("works/other", "ba")):
        write_simulated_run(top / folder / "run", {trace: film(trace, 0)}, [])
        (top / folder / "reference.yaml").write_text("steps: [a, b]")
        (top / folder / "params.yaml").write_text(f"{HEADING}\ncheck: {{noise_rates: []}}")
    return top


def check(top, monkeypatch, ran_in, run="works/project/run", **options):
    monkeypatch.chdir(top / ran_in)
    typed = (Path(os.path.relpath(top / name)) for name in (run, "works/project/reference.yaml"))
    stepmine.check(*typed, **options).write(top / "works/project/report")
    monkeypatch.chdir("/")
    return Project.open(top / "works/project")


@pytest.mark.parametrize(
    ("ran_in", "run"), [("works/other", "works/project/run"), ("works", "works/other/run")]
)
def test_a_check_from_another_folder(top, monkeypatch, ran_in, run):
    project = check(top, monkeypatch, ran_in, run)
    job = job_of_report(project, locate(top / "none"))
    assert (job.source, job.reference) == (top / run, project.folder / "reference.yaml")
    assert not was_split(project)


def test_a_copy_of_the_project_uses_its_own_files_and_the_app_cuts_as_the_check_did(top, monkeypatch):
    project = check(top, monkeypatch, ".", split=True)
    copy = Project.open(shutil.copytree(project.folder, top / "works/copy"))
    assert job_of_report(copy, locate(top / "none")).source == copy.folder / "run"

    (copy.folder / "run-model").rename(copy.folder / "model")
    monkeypatch.setattr(stepmine, "recognize", lambda *_, out, **__: out)
    tasks.run("check", Deployment.open(copy.folder), with_newest_model=False)
    assert sorted(verdicts(locate(copy.report))) == ["abab#1", "abab#2"]
    assert was_split(copy)
