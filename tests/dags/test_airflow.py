"""The DAGs under a real scheduler. The tests are one story, and run in this order."""

import json
import shutil
import subprocess
from urllib.parse import quote

import httpx
import jwt
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.dag_runs import DagRun
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import USER, local_airflow
from stepmine.nightly.models.registry import choose_model, current_model
from stepmine.nightly.publishing.overview import night_rows
from tests.dags.servers import prepare_nights, scheduled_nights
from tests.plant import cases, configure, verdicts

pytestmark = pytest.mark.airflow

QUIET_BROWSER = ["background-networking", "component-update", "sync", "quic"]


@pytest.fixture(scope="module")
def project(reproduced):
    (reproduced / "cameras").mkdir()
    prepare_nights(reproduced, videos="cameras", retries=0)
    return reproduced


@pytest.fixture(scope="module")
def airflow(project):
    with local_airflow(Deployment.open(project), port=0) as server:
        yield server


@pytest.fixture(scope="module")
def store(project):
    return Deployment.open(project).store


@pytest.fixture(scope="module")
def next_night(project, airflow):
    return scheduled_nights(project, airflow).__next__


def test_it_listens_on_loopback_alone(airflow):
    services = [psutil.Process(process.pid) for process in airflow.processes.values()]
    processes = [process for service in services for process in (service, *service.children(recursive=True))]
    pids = {process.pid for process in processes}
    listening = [c for c in psutil.net_connections() if c.pid in pids and c.status == psutil.CONN_LISTEN]
    assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}


def test_a_night_without_videos_is_green_and_notifies(project, airflow, next_night):
    run, night = next_night()
    assert run.wait() == "success"
    assert night.outcome().videos == 0
    alert = (project / "alerts.txt").read_text()
    assert "brought no videos" in alert
    assert f"{airflow.url}/stepmine/{night.name}/report.html" in alert


@pytest.fixture(scope="module")
def manual_run(project, airflow):
    shutil.copytree(project / "data/videos", project / "cameras", dirs_exist_ok=True)
    run = DagRun.trigger(airflow)
    assert run.wait() == "success"
    return run


def test_a_run_without_a_logical_date_equals_dvc_repro(project, store, manual_run):
    report = store.night(manual_run.night()).report.path
    assert (report / "events.csv").read_bytes() == (project / "run/events.csv").read_bytes()
    assert (report / "deviations.csv").read_bytes() == (project / "report/deviations.csv").read_bytes()
    assert verdicts(report) == verdicts(project / "report")
    assert (
        len(verdicts(report))
        == sum(task["task_id"] == "videos.recognize" for task in manual_run.tasks())
        == 3
    )


def test_reports_are_for_signed_in_users_alone(airflow, store, manual_run):
    page = airflow.call(f"{manual_run.path}/taskInstances/publish_report/links")["extra_links"]["Report"]
    (clip, *_) = (store.night(manual_run.night()).report / "clips").files()
    clip = page.replace("report.html", f"clips/{clip.relative}")
    claims = jwt.decode(airflow.token, options={"verify_signature": False})
    key = json.loads((airflow.home / "signing.json").read_text())["key"]
    without_role = jwt.encode(claims | {"role": None}, key, "HS512")
    with httpx.Client(base_url=airflow.url, trust_env=False, timeout=60) as web:
        for path in ("/stepmine/", page, clip):
            assert web.get(path).status_code == 401
            assert web.get(path, headers={"Authorization": "Bearer made-up"}).status_code == 403
            refused = web.get(path, headers={"Authorization": f"Bearer {without_role}"})
            assert (refused.status_code, refused.json()["detail"]) == (403, "Forbidden")
            assert "/auth/login" in web.get(path, headers={"Accept": "text/html"}).headers["location"]
        web.headers["Authorization"] = f"Bearer {airflow.token}"
        assert "no-plate" in web.get(page).text
        assert web.get(clip, headers={"Range": "bytes=0-9"}).status_code == 206
        for path in ("missing.html", "%2e%2e/%2e%2e/ledger.json", "..%2f..%2fledger.json"):
            assert web.get(page.replace("report.html", path)).status_code == 404


def test_a_browser_goes_from_the_login_by_the_menu_to_a_report(airflow, manual_run):
    with sync_playwright() as playwright:
        arguments = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET_BROWSER)]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        page = browser.new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{airflow.url}/stepmine/{manual_run.night()}/report.html")
        page.locator("input[name=username]").fill(USER)
        page.locator("input[name=password]").fill(airflow.password)
        page.keyboard.press("Enter")
        page.wait_for_url("**/stepmine/*/report.html")

        page.goto(airflow.url)
        page.get_by_role("button", name="Browse").click()
        with page.expect_popup() as opened:
            page.get_by_role("menuitem", name="Nights").click()
        opened.value.get_by_role("listitem").filter(has_text="Manual").get_by_role("link").click()
        expect(opened.value.locator(".case").get_by_text("no-plate").first).to_be_visible(timeout=120_000)


def test_a_failed_task_gives_a_red_run_with_a_report_and_the_next_night_mends_it(project, next_night):
    run, night = next_night()
    number = next(n for n, (video,) in enumerate(night.plan.batches) if video.case_id == "good-2")
    night.batch(number).write_bytes(b"a file in the way of this batch's folder")
    assert run.wait() == "failed"
    unchecked = [case for case, verdict in verdicts(night.report).items() if verdict == "unchecked"]
    assert (len(cases(night.report)), unchecked) == (3, ["good-2"])

    (project / "cameras/corrupt.mp4").write_text("no video")
    run, night = next_night()
    assert run.wait() == "success"
    assert verdicts(night.report) == {
        "good-2": verdicts(project / "report")["good-2"],
        "corrupt": "unchecked",
    }


def test_a_wrong_form_gives_a_red_run_and_no_report(project, airflow, store):
    before = store.published_nights()
    run = DagRun.trigger(airflow, videos=["{{ 7 * 7 }}"])
    assert run.wait() == "failed"
    log = airflow.call(f"{run.path}/taskInstances/find_videos/logs/1")["content"]
    assert any('No video matches "{{ 7 * 7 }}"' in line["event"] for line in log)
    assert store.published_nights() == before
    (row,) = (row for row in night_rows(Deployment.open(project))[0] if row.failure)
    assert run.path.endswith(quote(row.run_id))
    assert "No video matches" in row.failure.cause


def test_a_night_that_fails_notifies(project, airflow, next_night):
    reference = (project / "reference.yaml").rename(project / "away.yaml")
    run, _ = next_night()
    assert run.wait() == "failed"
    reference.rename(project / "reference.yaml")
    assert "reference.yaml" in (project / "alerts.txt").read_text().splitlines()[-1]


def test_train_model_pushes_a_revision_that_a_night_can_use_and_leave(
    project, airflow, store, stepmine, tmp_path
):
    first = choose_model(Deployment.open(project))
    subprocess.run(["dvc", "remote", "add", "-d", "shelf", tmp_path / "remote"], cwd=project, check=True)
    configure(project, train={"seed": 1})
    training = DagRun.trigger(airflow, "train_model")
    assert training.wait() == "success"
    assert "unseen case" in json.dumps(
        airflow.call(f"{training.path}/taskInstances/promote_if_no_worse/logs/1")
    )
    tag = subprocess.run(["git", "tag"], cwd=project, capture_output=True, text=True).stdout.strip()
    trained = choose_model(Deployment.open(project), tag)
    assert trained.id != first.id
    assert json.loads((project / "model/card.json").read_text())["id"] == current_model(store).id

    # Only the remote has the weights now.
    for copy in (project / ".dvc/cache", project / "model", (store.models / trained.id).path):
        shutil.rmtree(copy)
    run = DagRun.trigger(airflow, videos=["good-1"], model=tag)
    assert run.wait() == "success"
    produced_by = json.loads((store.night(run.night()).report / "summary.json").read_bytes())["produced_by"]
    assert (produced_by["model"], produced_by["model_revision"]) == (trained.id, tag)

    stepmine("model", "use", first.id, cwd=project)
    assert f"* {first.id}" in stepmine("model", "list", cwd=project).stdout
