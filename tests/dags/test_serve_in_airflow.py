"""The web app behind a real Airflow's login."""

import json
import shutil
from datetime import UTC, datetime

import httpx
import jwt
import pandas as pd
import pytest
from playwright.sync_api import expect

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.local_airflow import USER, local_airflow
from tests.plant import configure
from tests.served import chromium, open_video, press, saved_rows, visitors

pytestmark = pytest.mark.airflow

LONG_MS = 900_000


@pytest.fixture(scope="module")
def project(kitchen, tmp_path_factory):
    """Nothing is trained, and the last video has no labels."""
    folder = shutil.copytree(kitchen, tmp_path_factory.mktemp("served") / "project")
    labels = folder / "data/labels.csv"
    pd.read_csv(labels).query("video != 'training-5.mp4'").to_csv(labels, index=False)
    hour = (datetime.now(UTC).hour + 12) % 24
    configure(folder, airflow={"retries": 0, "hour": hour, "settle_minutes": 0})
    return folder


@pytest.fixture(scope="module")
def airflow(project):
    with local_airflow(Deployment.open(project), port=0) as server:
        yield server


@pytest.fixture
def visit():
    with chromium() as browser, visitors(browser) as open_page:
        yield open_page


def sign_in(page, airflow):
    page.locator("input[name=username]").fill(USER)
    page.locator("input[name=password]").fill(airflow.password)
    page.keyboard.press("Enter")
    page.wait_for_url("**/stepmine/**")
    return page


def token_of(airflow, name, role):
    """A token as this Airflow gives one to a user with that role."""
    claims = jwt.decode(airflow.token, options={"verify_signature": False})
    key = json.loads((airflow.home / "signing.json").read_text())["key"]
    return jwt.encode(claims | {"sub": name, "role": role}, key, "HS512")


def test_reading_and_changing_need_their_rights(airflow):
    address, edit = "/stepmine/api/labels?name=training-0", {"person": "Ann"}
    with httpx.Client(base_url=airflow.url, trust_env=False, timeout=120) as web:
        for role, reading, changing in ((None, 403, 403), ("viewer", 200, 403), ("user", 200, 200)):
            cookie = {"Cookie": f"_token={token_of(airflow, 'ann', role)}"}
            assert web.get(address, headers=cookie).status_code == reading
            assert web.post(address, json=edit, headers=cookie).status_code == changing
        assert web.post(address, json=edit, headers=cookie | {"Origin": "null"}).status_code == 403
        assert web.post("/stepmine/api/job", json={"kind": "train"}, headers=cookie).status_code == 400
        assert web.get("/stepmine/static/player/player.js").status_code == 401


def test_a_link_to_a_case_survives_a_stale_cookie_and_the_login(airflow, visit):
    link = f"{airflow.url}/stepmine/2027-03-04_0200/report.html#case=no-plate"
    stale = {"name": "_token", "value": "stale", "domain": "127.0.0.1", "path": "/"}
    assert sign_in(visit(link, storage_state={"cookies": [stale]}), airflow).url == link


def test_two_people_label_and_review_and_the_dags_train_and_check(airflow, project, visit):
    root = f"{airflow.url}/stepmine"
    ann, bo = (sign_in(visit(f"{root}/label"), airflow) for _ in "ab")
    ann.get_by_role("button", name="Train", exact=True).click()
    expect(ann.get_by_role("link", name="Open in Airflow")).to_be_visible()
    expect(ann.locator(".pill.suggested")).to_have_count(1, timeout=LONG_MS)
    assert airflow.call("/dags/train_model/dagRuns")["dag_runs"][0]["state"] == "success"

    for page in (ann, bo):
        open_video(page, root, "training-5")
    press(ann, "Enter")
    expect(bo.locator(".span")).to_have_count(1)
    bo.get_by_role("button", name="Accept all").click()
    saved_rows(bo, project)
    if (rest := bo.get_by_role("button", name="The rest is idle")).is_visible():
        rest.click()
    expect(ann.get_by_role("link", name="Go on")).to_be_visible()

    ann.goto(f"{root}/label")
    ann.get_by_role("button", name="Check", exact=True).click()
    ann.wait_for_url(f"{root}/nights", timeout=LONG_MS)
    ann.locator("#nights li").filter(has_text="Manual").get_by_role("link").click()
    expect(ann.locator(".case").get_by_text("no-plate").first).to_be_visible()
    ann.goto(f"{ann.url.partition('#')[0]}#case=no-plate")
    expect(ann.locator(".case[open]")).to_contain_text("no-plate")
    viewer = {
        "name": "_token",
        "value": token_of(airflow, "cy", "viewer"),
        "domain": "127.0.0.1",
        "path": "/",
    }
    cy = visit(ann.url, storage_state={"cookies": [viewer]})
    expect(cy.locator(".case[open]")).to_contain_text("no-plate")
    expect(ann.get_by_role("button", name="Confirm").first).to_be_visible()
    expect(cy.get_by_role("button", name="Confirm")).to_have_count(0)
    cy.get_by_role("button", name="Whole video").first.click()
    expect(cy.locator(".player[data-shown]")).to_be_visible()
    ann.get_by_role("button", name="Confirm").first.click()
    expect(cy.locator(".case .reviewed:visible").first).to_contain_text(f"by {USER}")
