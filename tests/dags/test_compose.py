"""docker/compose.yaml under a real engine. docs/development.md says what this needs."""

import base64
import os
import secrets
import shlex
import shutil
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from benchmarks.dag_runs import NIGHTLY, DagRun
from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import LocalAirflow
from tests.dags.servers import AIRFLOW_IMAGE, S3, handed_over, s3_keys, scheduled_nights
from tests.plant import configure, verdicts

pytestmark = pytest.mark.compose

ROOT = Path(__file__).parents[2]
IMAGES = {
    "postgres": "localhost/stepmine-postgres:test",
    "s3": "localhost/stepmine-s3:test",
    **dict.fromkeys(("set-up", "api-server", "scheduler", "dag-processor"), AIRFLOW_IMAGE),
}
PASSWORD = secrets.token_hex(16)


@pytest.fixture(scope="module")
def project(reproduced):
    hour = (datetime.now(UTC).hour + 12) % 24
    configure(reproduced, airflow={"storage": "s3://stepmine/nights", "retries": 0, "hour": hour})
    return reproduced


@pytest.fixture(scope="module")
def compose(project, tmp_path_factory):
    """Runs a Compose command. The stack has a name of its own, so that no other loses its volumes."""
    given = {
        "PROJECT": str(project),
        "PROJECT_UID": str(handed_over(project)),
        "ADMIN_PASSWORD": PASSWORD,
        "POSTGRES_PASSWORD": secrets.token_hex(32),
        "SIGNING_KEY": secrets.token_hex(32),
        "FERNET_KEY": base64.urlsafe_b64encode(os.urandom(32)).decode(),
        "S3_ACCESS_KEY": S3["AWS_ACCESS_KEY_ID"],
        "S3_SECRET_KEY": S3["AWS_SECRET_ACCESS_KEY"],
    }
    local = tmp_path_factory.mktemp("compose") / "images.yaml"
    services = {name: {"image": image, "pull_policy": "never"} for name, image in IMAGES.items()}
    local.write_text(yaml.safe_dump({"services": services}))
    command = shlex.split(os.environ.get("STEPMINE_COMPOSE", "docker compose"))
    command += [
        "-p",
        f"stepmine-test-{secrets.token_hex(3)}",
        "-f",
        ROOT / "docker/compose.yaml",
        "-f",
        local,
    ]

    def run(line):
        subprocess.run(
            [*command, *line.split()], env=os.environ | given, stdin=subprocess.DEVNULL, check=True
        )

    with s3_keys("http://127.0.0.1:8333"):
        yield run
        run("logs --tail 40")
        run("down --volumes")


@pytest.fixture(scope="module")
def airflow(project, compose):
    compose("up --detach --no-build")
    users = [
        f"users create -u {role.lower()} -r {role} -p {PASSWORD} -f {role} -l Test -e {role}@example.com"
        for role in ("Viewer", "Outsider")
    ]
    for line in ("roles create Outsider", "roles add-perms Outsider -a can_read -r Website", *users):
        compose(f"exec -T scheduler airflow {line}")
    server = LocalAirflow(project, "http://localhost:8080", PASSWORD)
    server._await_dags()
    return server


@pytest.fixture(scope="module")
def night(project, airflow):
    run, night = next(scheduled_nights(project, airflow))
    assert run.wait() == "success"
    return night


def test_a_scheduled_night_equals_dvc_repro(project, night):
    assert (night.report / "events.csv").read_bytes() == (project / "run/events.csv").read_bytes()
    assert verdicts(night.report) == verdicts(project / "report")


def test_only_those_who_may_read_the_dag_see_its_reports(airflow, night):
    (clip, *_) = (night.report / "clips").files()
    paths = ["", "nights", *(f"{night.name}/{name}" for name in ("report.html", f"clips/{clip.relative}"))]
    with httpx.Client(base_url=airflow.url, trust_env=False, timeout=120) as web:

        def answers(user):
            login = {"username": user, "password": PASSWORD}
            token = user and web.post("/auth/token", json=login).json()["access_token"]
            web.cookies.clear()
            headers = {"Authorization": f"Bearer {token}"} if user else {}
            return {web.get(f"/stepmine/{path}", headers=headers).status_code for path in paths}

        assert [answers(user) for user in (None, "outsider", "viewer", "admin")] == [
            {401},
            {403},
            {200},
            {200},
        ]


@pytest.mark.parametrize("user", ["viewer", "outsider"])
def test_a_link_leads_through_the_login_form_to_the_report(airflow, night, user):
    with sync_playwright() as playwright:
        quiet = [f"--disable-{feature}" for feature in ("background-networking", "component-update", "sync")]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()
        page.set_default_timeout(120_000)
        page.goto(f"{airflow.url}/stepmine/{night.name}/report.html")
        page.locator("input[name=username]").fill(user)
        page.locator("input[name=password]").fill(PASSWORD)
        with page.expect_response(
            lambda answer: answer.url.partition("?")[0].endswith("/report.html")
        ) as seen:
            page.keyboard.press("Enter")
        assert seen.value.status == {"viewer": 200, "outsider": 403}[user]
        if user == "viewer":
            expect(page.locator(".case").get_by_text("no-plate").first).to_be_visible(timeout=120_000)


def test_train_model_runs(project, airflow):
    assert DagRun.trigger(airflow, "train_model").wait() == "success"
    assert Deployment.open(project).store.trainings.files()


def test_the_nights_and_the_users_outlast_the_containers(airflow, compose, night):
    compose("down")
    compose("up --detach --no-build")
    again = LocalAirflow(airflow.home, airflow.url, PASSWORD)
    again._await_dags()
    assert again.call(f"/dags/{NIGHTLY}/dagRuns?state=success")["total_entries"] >= 1
    assert verdicts(night.report)["no-plate"] == "deviates"
