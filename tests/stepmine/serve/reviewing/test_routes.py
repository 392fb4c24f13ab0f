"""What the page asks of the app."""

import time
from datetime import UTC, datetime

import pandas as pd
import pytest

import stepmine
from stepmine.checking import gather, judge
from stepmine.checking.assessors.order import OrderAssessor
from stepmine.nightly.deployment import Deployment
from stepmine.project.folder import init_project
from stepmine.project.plant import check_station, report_plant
from stepmine.reviews.entries import Entry
from stepmine.reviews.files import read_entries, save_entries
from stepmine.serve.reviewing import live_report
from stepmine.storage.places import locate
from tests.plant import Plant, configure, verdicts
from tests.simulated import film, write_simulated_run


@pytest.fixture(autouse=True)
def at_once(monkeypatch):
    monkeypatch.setattr(live_report, "_QUIET_S", 0)


class Page:
    """Stands in for the report's scripts."""

    def __init__(self, client, report="report"):
        self.client, self.address = client, f"/api/reviews/{report}"

    def state(self):
        return self.client.get(self.address).json()

    def case(self, name):
        return next(case for case in self.state()["data"]["cases"] if case["id"] == name)

    def entry(self, name, kind, number=0, **more):
        case = self.case(name)
        if kind in ("confirm", "dismiss"):
            found = case["deviations"][number]
            more |= {"finding": found, "start_s": found["at_s"], "end_s": found["until_s"]}
        return Entry(kind=kind, **case["parts"][0] | more)

    def send(self, *entries):
        body = {"entries": [entry.model_dump(mode="json") for entry in entries]}
        assert self.client.post(self.address, json=body).status_code == 204

    def published(self):
        while not (state := self.state())["published"]:
            time.sleep(0.1)
        assert not state["is_behind"], state["delay"]


def test_the_files_become_those_of_a_whole_check_and_no_work_is_redone(checked, client_of, monkeypatch):
    folder = checked({"shift": "abcdef" + "abdef" + "abcxdef", "other": "abcef"}, split=True)
    page, judged = Page(client_of(folder)), []
    page.state()
    with monkeypatch.context() as patch:
        patch.setattr(gather, "validate_log", None)
        patch.setattr(OrderAssessor, "assess", None)
        real = judge._Judge.result
        patch.setattr(judge._Judge, "result", lambda *given: judged.append(given[1]) or real(*given))
        at_s = page.case("shift#2")["deviations"][0]["at_s"]
        times = {"start_s": at_s - 1, "end_s": at_s}
        edit = page.entry("shift#2", "steps", steps=[{"activity": "c", **times}], **times)
        page.send(edit, page.entry("shift#3", "dismiss"))
        page.published()
    assert {case.case_id for case in judged} == {"shift#2", "shift#3"}

    whole = stepmine.check(folder / "run", folder / "reference.yaml", corrections=folder / "corrections")
    assert whole.summary["verdicts"]["conforms"] == 3
    whole.write(folder / "whole")
    for name in ("cases.csv", "deviations.csv", "steps.csv"):
        pd.testing.assert_frame_equal(*(pd.read_csv(folder / out / name) for out in ("report", "whole")))


def test_an_entry_has_the_visitors_name_and_counts_once_and_a_bad_one_is_refused(checked, client_of):
    page = Page(client_of(folder := checked({"v": "abdef"})))
    page.client.cookies["stepmine-name"] = "Ana"
    first, second = page.entry("v", "dismiss", by="Ben", at="2999-01-01T00:00Z"), page.entry("v", "confirm")
    page.send(first)
    page.send(first, second)
    assert [(e.id, e.by) for e in read_entries(locate(folder / "corrections")).entries] == [
        (first.id, "Ana"),
        (second.id, "Ana"),
    ]
    assert page.case("v")["verdict"] == "deviates"
    bad = first.model_dump(mode="json") | {"id": "../../up"}
    assert page.client.post(page.address, json={"entries": [bad]}).status_code == 422
    page.published()


def test_a_report_catches_up_with_a_file_and_stays_as_it_is_once_its_reference_changed(checked, client_of):
    page = Page(client_of(folder := checked({"v": "abdef"})))
    save_entries(locate(folder / "corrections"), [entry := page.entry("v", "dismiss")])
    assert page.state()["is_behind"]
    page.send()
    page.published()
    assert verdicts(locate(folder / "report")) == {"v": "conforms"}

    (folder / "reference.yaml").write_text("{name: New, steps: [a]}")
    (folder / "report/stages/log.json").touch()
    page.send(entry.retraction(""))
    assert "reference.yaml has changed" in page.state()["delay"]
    assert len(read_entries(locate(folder / "corrections")).entries) == 2
    assert verdicts(locate(folder / "report")) == {"v": "conforms"}


def test_a_night_on_s3_follows_its_review_and_keeps_it_when_it_is_run_again(
    own_kitchen, kitchen_model, bucket, client_of
):
    plant = Plant(own_kitchen, kitchen_model)
    configure(plant.folder, airflow={"storage": str(bucket / "nights")})
    plant.film("a", like="no-plate")
    night = plant.night()
    page, files = Page(client_of(plant.folder), night.name), night.report / "clips"
    clips = [file.relative for file in files.files()]
    assert clips and page.case("a")["verdict"] != "conforms"

    dismissals = [page.entry("a", "dismiss", number) for number in range(len(page.case("a")["deviations"]))]
    page.send(*dismissals)
    page.published()
    assert verdicts(night.report) == {"a": "conforms"}
    assert night.outcome().verdicts["conforms"] == 1
    assert stepmine.open_nights(plant.folder).cases["verdict"].tolist() == ["conforms"]
    assert (
        b'"conforms": 1' in (Deployment.open(plant.folder).store.history / f"{night.name}.json").read_bytes()
    )
    assert [file.relative for file in files.files()] == clips

    assert verdicts(plant.night(again=night).report) == {"a": "conforms"}
    page.send(dismissals[0].retraction(""))
    page.published()
    assert verdicts(night.report)["a"] == page.case("a")["verdict"] != "conforms"


def test_a_server_that_starts_carries_a_saved_review_into_its_night(
    own_kitchen, kitchen_model, client_of, serving
):
    plant = Plant(own_kitchen, kitchen_model)
    configure(plant.folder, check={"noise_rates": []}, report={"clips": False})
    plant.film("a", like="no-plate")
    plant._days = iter([datetime.now(UTC)])  # a server looks back from today
    night = plant.night()
    page = Page(client_of(plant.folder), night.name)
    dismissals = [page.entry("a", "dismiss", number) for number in range(len(page.case("a")["deviations"]))]
    save_entries(night.store.reviews / night.name, dismissals)
    serving(plant.folder)
    for _ in range(1200):
        if is_followed := night.outcome().verdicts["conforms"] == 1:
            break
        time.sleep(0.1)
    assert is_followed and verdicts(night.report) == {"a": "conforms"}


def test_a_stations_review_reaches_the_plants_page(tmp_path, client_of):
    init_project(tmp_path, ["left"])
    configure(tmp_path, check={"noise_rates": []})
    (tmp_path / "stations/left/reference.yaml").write_text("{name: Letters, steps: [a, b, c, d, e, f]}")
    training = [film("abcdef", seed) for seed in range(100, 125)]
    write_simulated_run(tmp_path / "stations/left/run", {"v": film("abdef", 0, noise=0)}, training)
    check_station(plant := Deployment.open(tmp_path), "left")
    report_plant(plant)

    client = client_of(tmp_path)
    assert (
        'content="/api/reviews/report?station=left"' in client.get("/report/stations/left/report.html").text
    )
    page = Page(client, "report?station=left")
    page.send(page.entry("v", "dismiss"))
    page.published()
    assert verdicts(locate(tmp_path / "report")) == {"v": "conforms"}
    assert len(read_entries(locate(tmp_path / "stations/left/corrections")).entries) == 1
