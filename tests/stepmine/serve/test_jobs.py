import shutil
import time

import pandas as pd
import yaml
from playwright.sync_api import expect

from stepmine.nightly.deployment import Deployment
from stepmine.project.pipeline import TEMPLATES
from stepmine.serve.jobs import tasks
from stepmine.serve.jobs.state import JobFiles, Status
from tests.kitchen import STEPS


def ended(web):
    while (status := web.get("/api/job").json()["status"])["state"] == "running":
        time.sleep(0.2)
    return status


def test_from_some_labels_to_a_report_without_a_terminal(serving, visit, own_kitchen, kitchen_model):
    labels, reference = own_kitchen / "data/labels.csv", own_kitchen / "reference.yaml"
    pd.read_csv(labels).query("video < 'training-3'").to_csv(labels, index=False)
    typed = labels.read_bytes()
    shutil.copy(TEMPLATES / "reference.yaml", reference)
    server = serving(own_kitchen)
    page = visit(server.url)

    page.get_by_role("button", name="Suggest steps").click()
    expect(page.locator("#job")).to_contain_text(" of ")
    server.kill()  # the job goes on, and the next server finds it
    server.start()
    expect(page.locator(".pill.suggested")).to_have_count(3, timeout=600_000)
    assert labels.read_bytes() == typed
    assert not (own_kitchen / "model").exists()
    expect(page.locator("#needs tr").nth(1).locator("td")).to_have_text([STEPS[0], "3", "2 more"])
    expect(page.locator("#job")).to_be_hidden()

    page.goto(f"{server.root}/reference")
    page.get_by_role("button", name="Draft").click()
    expect(page.locator("#lines")).to_contain_text("3 of 3")
    assert page.locator("#drawing").evaluate("picture => picture.decode().then(() => picture.width)") > 0
    draft = page.get_by_label("The reference as YAML").input_value()
    page.get_by_label("The reference as YAML").fill("steps: [a, {one_off: [b]}]")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("one_off")
    assert reference.read_bytes() == (TEMPLATES / "reference.yaml").read_bytes()
    page.get_by_label("The reference as YAML").fill(draft)
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#saved")).to_have_text("Saved")
    assert yaml.safe_load(reference.read_text())["steps"] == list(STEPS)

    shutil.copytree(kitchen_model, own_kitchen / "model")
    tasks.run("check", Deployment.open(own_kitchen), with_newest_model=False)
    page.get_by_role("link", name="go on").click()
    page.get_by_role("link", name="The latest report").click()
    expect(page.locator(".case").get_by_text("no-plate").first).to_be_visible()


def test_one_job_runs_at_a_time_and_says_how_it_ended(client_of, to_label):
    web = client_of(to_label)
    assert web.post("/api/job", json={"kind": "train"}).status_code == 200
    assert ended(web) == {
        "format": 1,
        "kind": "train",
        "state": "failed",
        "message": "No step is labelled yet. Label a video first.",
        "warnings": [],
    }
    files = JobFiles(to_label / ".stepmine-work/serve")
    with files.lock:
        files.tell(Status(kind="check", state="running"))
        assert web.post("/api/job", json={"kind": "train"}).status_code == 409
    assert "cut off" in ended(web)["message"]

    web.post("/api/labels?name=a", json={"add": [{"activity": "Fit", "start_s": 1, "end_s": 5}]})
    web.post("/api/job", json={"kind": "train"})
    web.post("/api/job/stop")
    assert ended(web)["state"] == "stopped"
    assert not (to_label / "model").exists()


def test_a_reference_is_drafted_from_whole_runs_and_never_saved_over_anothers_change(client_of, to_label):
    web = client_of(to_label)
    fetch, fit = (
        {"activity": name, "start_s": at, "end_s": at + 1} for name, at in (("Fetch", 1), ("Fit", 3))
    )
    web.post("/api/labels?name=a", json={"add": [fetch]})
    assert web.get("/api/reference/draft").status_code == 400
    web.post("/api/labels?name=b", json={"add": [fetch, fit], "seen": [[0, 20]]})
    text = web.get("/api/reference/draft").json()["text"]
    assert yaml.safe_load(text)["steps"] == ["Fetch", "Fit"]
    assert web.post("/api/reference", json={"text": text, "before": ""}).status_code == 200
    assert web.post("/api/reference", json={"text": "steps: [Fit]", "before": ""}).status_code == 409
    assert (to_label / "reference.yaml").read_text() == text
