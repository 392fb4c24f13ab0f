import shutil
from pathlib import Path

import pandas as pd

from stepmine.demo import project
from stepmine.demo.tour import run_demo
from tests.visiting import dismiss


def test_a_folder_that_holds_something_else_is_left_alone(stepmine, tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    assert "already holds something else" in stepmine("demo", tmp_path, code=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]


def test_the_demo_takes_up_its_folder_as_the_user_has_edited_it(kitchen, tmp_path, monkeypatch):
    folder = tmp_path / "demo"
    monkeypatch.setattr(project, "draw_samples", lambda data: None)  # the small kitchen stands in
    project.create_demo(folder)
    shutil.copytree(kitchen / "data", folder / "data", dirs_exist_ok=True)
    for name in ("reference.yaml", "params.yaml"):
        shutil.copy(kitchen / name, folder)

    monkeypatch.chdir(tmp_path)
    page = run_demo(Path("demo"))
    assert page == folder / "report/report.html"
    assert "These videos are drawn" in page.read_text()
    assert (folder / "reference.yaml").read_bytes() == (kitchen / "reference.yaml").read_bytes()
    verdicts = pd.read_csv(folder / "report/cases.csv", index_col="case_id")["verdict"]
    assert verdicts["no-plate"] in ("deviates", "unsure")
    assert "deviates" not in verdicts[["good-1", "good-2"]].tolist()

    monkeypatch.chdir(folder / "data")
    dismiss(folder, "no-plate")
    assert pd.read_csv(folder / "report/cases.csv", index_col="case_id")["verdict"]["no-plate"] == "conforms"
