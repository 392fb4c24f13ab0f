"""A plant's nights under a real scheduler, with a recorder whose case the end of a night cuts."""

import json
import shutil
from pathlib import Path

import pytest

from benchmarks.dag_runs import DagRun, until
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import local_airflow
from tests.dags.servers import prepare_nights, scheduled_nights
from tests.plant import add_stations, configure, film_shift, verdicts
from tests.recorder import SPLIT

pytestmark = pytest.mark.airflow


@pytest.fixture(scope="module")
def project(kitchen, kitchen_model, tmp_path_factory):
    folder = shutil.copytree(kitchen, tmp_path_factory.mktemp("plant") / "project")
    shutil.copytree(kitchen_model, folder / "model")
    add_stations(folder, "laying", "packing")
    with (folder / "stations/laying/reference.yaml").open("a") as reference:
        reference.write("\ncritical: [Take the plate]\n")
    configure(folder, **SPLIT)
    prepare_nights(folder, retries=1, retry_delay_s=0)
    return folder


@pytest.fixture(scope="module")
def airflow(project, tmp_path_factory):
    """Its folder of DAGs is a user's own, with copies of stepmine's DAGs and of the example."""
    dags, root = tmp_path_factory.mktemp("dags"), Path(__file__).parents[2]
    for file in (*root.glob("dags/stepmine_dags/[!_]*.py"), root / "examples/hold_units.py"):
        shutil.copy(file, dags)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("stepmine.nightly.local_airflow.files", lambda package: dags)
        with local_airflow(Deployment.open(project), port=0) as server:
            until(lambda: "hold_units" in str(server.call("/dags")), 300)
            yield server


def states(night):
    stations = json.loads((night.report / "summary.json").read_bytes())["stations"]
    return {name: station["state"] for name, station in stations.items()}


def test_files_cut_across_two_nights_give_the_uncut_verdicts_whatever_another_station_does(
    project, airflow, stepmine
):
    likes, nights = ["good-1", "no-plate", "good-2", "good-1"], scheduled_nights(project, airflow)
    (whole,) = film_shift(project, likes, [], project / "uncut")
    files = film_shift(project, likes, [9, 20, 34, 50], project / "recorder")

    (project / "cameras/packing").rmdir()
    for file in files[:2]:
        shutil.copy(file, project / "cameras/laying")
    run, first = next(nights)
    assert run.wait() == "failed"
    assert states(first) == {"packing": "failed", "laying": "conforms"}
    assert "packing failed" in (project / "alerts.txt").read_text()

    (project / "cameras/packing").mkdir()
    for file in files[2:4]:
        shutil.copy(file, project / "cameras/laying")
    run, second = next(nights)
    assert run.wait() == "success"
    assert states(second)["packing"] == "silent"
    assert 'laying has an alarm on a critical step: "Take the plate"' in (project / "alerts.txt").read_text()
    held = project / f"holds/{second.name}.csv"
    (unit,) = until(lambda: held.exists() and held.read_text().splitlines()[1:], 300)
    assert verdicts(second.report)[unit.split(",")[0]] == "deviates"

    stepmine("recognize", whole, "--model", "model", "--out", "uncut-run", cwd=project)
    stepmine("check", "uncut-run", "--reference", "reference.yaml", "--out", "uncut-report", cwd=project)
    uncut = [verdict for _, verdict in sorted(verdicts(project / "uncut-report").items())]
    judged = sorted(case for night in (first, second) for case in verdicts(night.report / "laying").items())
    assert len(uncut) == 4
    assert [verdict for _, verdict in judged] == uncut[:3], "the fourth is still open"


def test_a_slip_in_the_form_is_not_tried_again(airflow):
    run = DagRun.trigger(airflow, noise_rate="10")
    assert run.wait() == "failed"
    assert [task["try_number"] for task in run.tasks() if task["task_id"] == "find_videos"] == [1]
    assert "is no noise rate" in json.dumps(airflow.call(f"{run.path}/taskInstances/find_videos/logs/1"))
