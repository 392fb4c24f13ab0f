"""The public calls, as docs/reference/python.md shows them."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import stepmine
from tests.plant import configure

MANUAL = Path(__file__).parents[3] / "docs/reference/python.md"
WATCHING = """
import logging, os, torch

def state():
    root, ours = logging.getLogger(), logging.getLogger("stepmine")
    loggers = [(one.level, list(one.handlers), one.propagate) for one in (root, ours)]
    return os.getcwd(), loggers, logging.root.manager.disable, torch.get_num_threads(), torch.initial_seed()

torch.set_num_threads(3)
before = state()
{examples}
assert state() == before, (state(), before)
"""


def test_the_manuals_examples_run_and_leave_the_callers_process_as_it_was(kitchen, tmp_path):
    shutil.copytree(kitchen / "data/train", tmp_path / "labelled")
    shutil.copytree(kitchen / "data/videos", tmp_path / "new")
    for name in ("data/labels.csv", "data/true-labels.csv", "reference.yaml", "params.yaml"):
        shutil.copy(kitchen / name, tmp_path)
    examples = "\n".join(re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    code = WATCHING.format(examples=examples)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("Cases: 3 (")
    assert (tmp_path / "report/report.html").is_file()


def test_a_result_writes_nothing_until_asked_and_its_tables_are_the_files(
    kitchen, kitchen_run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    result = stepmine.check(stepmine.Run.open(kitchen_run), kitchen / "reference.yaml")
    assert list(tmp_path.iterdir()) == []
    result.write("report")
    for name in ("cases", "deviations", "steps"):
        written, table = pd.read_csv(f"report/{name}.csv"), getattr(result, name)
        assert list(written) == list(table)
        assert written["case_id"].tolist() == table["case_id"].tolist()


@pytest.fixture
def reference(tmp_path):
    (tmp_path / "r.yaml").write_text("steps: [Wet, Dry]")
    return tmp_path / "r.yaml"


def test_a_frame_with_pm4pys_columns_goes_by_its_times_and_stays_as_it_was(reference):
    frame = pd.DataFrame(
        {
            "case:concept:name": ["7", "7", "<b>"],
            "concept:name": ["Dry", "Wet", "Wet"],
            "time:timestamp": pd.to_datetime(
                ["2027-01-01 10:05", "2027-01-01 10:00", "2027-01-01 11:00"], utc=True
            ),
        }
    )
    before = frame.copy()
    result = stepmine.check(frame, reference)
    assert result.cases[["case_id", "verdict"]].to_numpy().tolist() == [
        ["<b>", "deviates"],
        ["7", "conforms"],
    ]
    assert stepmine.check(result.steps, reference).cases["verdict"].tolist() == ["deviates", "conforms"]
    assert "Cases: 2" in result._repr_html_() and "&lt;b&gt;" in result._repr_html_()
    pd.testing.assert_frame_equal(frame, before)


def test_a_frame_without_steps_names_the_column(reference):
    with pytest.raises(stepmine.InputError, match=r'DataFrame.*no column "activity"'):
        stepmine.check(pd.DataFrame({"case_id": [1], "what": ["Wet"]}), reference)


def test_a_logs_station_is_kept(reference):
    frame = pd.DataFrame({"case_id": [1, 1], "activity": ["Wet", "Dry"], "station": ["left", "left"]})
    assert stepmine.check(frame, reference).cases["station"].tolist() == ["left"]


@pytest.mark.parametrize("inside", [True, False])
def test_a_projects_privacy_settings_apply_unasked(own_kitchen, kitchen_model, tmp_path, monkeypatch, inside):
    corner = {"left": 0, "top": 0, "right": 0.05, "bottom": 0.05}
    configure(own_kitchen, camera={"blank": {"desk": corner}}, report={"clips": False})
    monkeypatch.chdir(own_kitchen / "data" if inside else tmp_path)
    video = own_kitchen / "data/videos/no-plate.mp4"
    video = shutil.copy(video, tmp_path) if inside else video
    run = stepmine.recognize(video, model=kitchen_model, out=tmp_path / "run")
    assert list(run.manifest.camera.blank) == ["desk"]
    result = stepmine.check(run, own_kitchen / "reference.yaml")
    result.write(tmp_path / "report")
    assert len(result.deviations) and not list(tmp_path.glob("report/clips/*"))


def test_another_tools_params_file_is_not_read(reference, tmp_path):
    (tmp_path / "params.yaml").write_text("epochs: 3")
    assert stepmine.compare(reference, reference).ged_nar.fitness == 1
