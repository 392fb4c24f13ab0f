import subprocess
from pathlib import Path

import pytest

from stepmine.demo.project import SETTINGS
from stepmine.project.folder import init_project
from stepmine.project.pipeline import pipeline_text
from stepmine.settings import Settings, load_settings
from stepmine_conformance.reference.read import read_reference
from stepmine_eventlog.errors import InputError

CHECKOUT = Path(__file__).parents[3]


def test_a_new_project_lists_the_defaults_and_has_a_sound_reference(stepmine, tmp_path):
    folder = tmp_path / "línea 1"
    assert "dvc repro" in stepmine("init", folder).stdout
    assert load_settings(folder / "params.yaml") == Settings()
    assert "# The share of good cases" in (folder / "params.yaml").read_text()
    assert "Fetch the part" in read_reference(folder / "reference.yaml").steps
    assert "analytics = false" in (folder / ".dvc/config").read_text()


def test_the_checkout_runs_the_demo_from_the_same_template():
    assert (CHECKOUT / "dvc.yaml").read_text() == pipeline_text(checkout=True), (
        "run `python -m stepmine.project.pipeline`"
    )
    assert load_settings(CHECKOUT / "params.yaml").report.notice == SETTINGS.report.notice


def test_the_users_files_are_kept_and_their_videos_stay_out_of_git(tmp_path):
    mine = {"reference.yaml": "steps: [A]", "data/labels.csv": "mine", "data/train/a.mp4": "video"}
    (tmp_path / "data/train").mkdir(parents=True)
    for name, text in {**mine, ".gitignore": "*.bak"}.items():
        (tmp_path / name).write_text(text)
    assert init_project(tmp_path)
    ignored = (tmp_path / ".gitignore").read_text()
    assert init_project(tmp_path) == []
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert (tmp_path / ".gitignore").read_text() == ignored
    assert ignored.startswith("*.bak\n")
    seen = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=tmp_path, text=True)
    assert "data/train.dvc" in seen
    assert "a.mp4" not in seen


@pytest.mark.parametrize(
    ("name", "cause"), [("report/notes.txt", "in the way"), ("dvc.yaml", "another project's pipeline")]
)
def test_what_dvc_would_remove_is_refused(tmp_path, name, cause):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=cause):
        init_project(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_project_joins_the_repository_above_unless_that_ignores_it(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text("/ignored/\n")
    for name in ("covered", "ignored"):
        init_project(tmp_path / name)
    assert [path.parent.name for path in tmp_path.glob("*/.git")] == ["ignored"]


def test_git_is_not_needed(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    init_project(tmp_path)
    assert "no_scm = true" in (tmp_path / ".dvc/config").read_text()
