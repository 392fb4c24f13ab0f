"""What a user gets: the wheel in a fresh environment, with the newest libraries that it allows.

torch alone stays at the version that the other tests use. pip has that file already, whereas the newest
torch is a download of several GB. Set STEPMINE_TORCH=torch to take the newest.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.dag_runs import DagRun
from stepmine.nightly.local_airflow import LocalAirflow
from stepmine.storage.places import locate
from tests.plant import configure, verdicts
from tests.served import Server, chromium, open_video, visitors

pytestmark = pytest.mark.install

TORCH = os.environ.get("STEPMINE_TORCH", f"torch=={version('torch').partition('+')[0]}")
TRUE_VERDICTS = {"good-1": "conforms", "good-2": "conforms", "no-plate": "deviates"}


def run(*command, cwd):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    """The folder of the fresh environment's programs."""
    folder = tmp_path_factory.mktemp("install")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        run(sys.executable, "-m", "venv", "venv", cwd=folder)
        pip = folder / "venv/bin/pip"
        run(pip, "wheel", "--no-deps", Path(__file__).parents[1], cwd=folder)
        run(pip, "install", "--no-compile", *folder.glob("*.whl"), TORCH, cwd=folder)
        print(run(pip, "freeze", cwd=folder))
        yield pip.parent


@pytest.fixture(scope="module")
def project(programs, kitchen, tmp_path_factory):
    """A project that the installed command has started, trained, recognised and checked."""
    folder = tmp_path_factory.mktemp("line")
    run(programs / "stepmine", "init", ".", cwd=folder)
    shutil.copytree(kitchen / "data", folder / "data", dirs_exist_ok=True)
    for name in ("params.yaml", "reference.yaml"):
        shutil.copy(kitchen / name, folder)
    for line in (
        "train data/train --labels data/labels.csv --out model",
        "recognize data/videos --model model --out run",
        "check run --reference reference.yaml --out report",
    ):
        run(programs / "stepmine", *line.split(), cwd=folder)
    return folder


def test_videos_become_a_report_with_clips(project):
    assert verdicts(locate(project / "report")) == TRUE_VERDICTS
    assert list(project.glob("report/clips/*.mp4"))


def test_the_app_serves_its_pages_with_their_scripts_and_pictures(programs, project):
    server, answers = Server(project, programs / "python").start(), []
    try:
        with chromium() as browser, visitors(browser) as visit:
            page = visit(server.url)
            page.on("response", lambda answer: answers.append(answer))
            open_video(page, server.root, "training-0")
            page.goto(f"{server.root}/report/report.html")
            expect(page.locator("#cases")).to_contain_text("no-plate")
            assert "script" in {answer.request.resource_type for answer in answers}
            assert [answer.url for answer in answers if answer.status >= 400] == []
    finally:
        server.kill()


def test_a_night_is_stored_on_s3_and_found_in_the_tables(programs, project, bucket, tmp_path):
    folder, night = shutil.copytree(project, tmp_path / "line"), "2027-03-01_0200"
    configure(folder, airflow={"storage": str(bucket), "settle_minutes": 0, "max_batches": 2})
    run(programs / "stepmine", "night", "find", night, "--scheduled", cwd=folder)
    of_batches = [f"{task} --batch {batch}" for batch in range(2) for task in ("preprocess", "recognize")]
    for task in (*of_batches, "gather", "noise", "compare", "publish"):
        run(programs / "stepmine", "night", *task.split(), night, "--storage", bucket, cwd=folder)
    assert verdicts(bucket / "reports" / night) == TRUE_VERDICTS
    (found,) = json.loads(run(programs / "stepmine", "find", "no-plate", "--json", cwd=folder))
    assert found["verdict"] == "deviates"


def test_the_airflow_extra_installs_on_top_and_runs_the_nightly_dag(programs, project, tmp_path):
    """This test comes last, since the others show that stepmine needs nothing of the extra."""
    (wheel,) = programs.parents[1].glob("*.whl")
    run(programs / "pip", "install", "--no-compile", f"{wheel}[airflow]", cwd=tmp_path)
    folder = shutil.copytree(project, tmp_path / "line")
    configure(folder, airflow={"settle_minutes": 0, "max_batches": 2, "retries": 0})
    command = [programs / "stepmine", "airflow", folder, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            url, _, password = (process.stdout.readline().strip().rpartition(" ")[2] for _ in range(3))
            assert password, "Airflow did not start"
            dag_run = DagRun.trigger(LocalAirflow(folder / ".airflow", url, password))
            assert dag_run.wait() == "success"
            assert verdicts(locate(folder / "nights/reports") / dag_run.night()) == TRUE_VERDICTS
        finally:
            process.terminate()
