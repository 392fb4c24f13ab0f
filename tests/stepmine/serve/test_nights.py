from datetime import UTC, datetime

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from stepmine.nightly.deployment import Deployment
from stepmine.nightly.records import Failure, ModelVersion, Outcome, StationEnd, Training
from tests.served import open_video, press

MODEL = ModelVersion(id="abc", revision="model-20270301-101500")
COUNTS = {"conforms": 1204, "deviates": 17, "unsure": 40, "unchecked": 3}


def at(day):
    return datetime(2027, 3, day, 1, tzinfo=UTC)


def outcome(day, **changes):
    usual = {
        "scheduled": True,
        "model": MODEL,
        "videos": 1264,
        "verdicts": COUNTS,
        "unfinished": [],
        "failed": 0,
    }
    return Outcome(at=at(day), **usual | changes)


def write_nights(project):
    store = Deployment.open(project).store
    outcome(1).write(store.night("2027-03-01_0200").outcome_file)
    outcome(2, scheduled=False, failed=3).write(store.night("2027-03-02_0200_manual_1").outcome_file)
    failure = Failure(at=at(3), scheduled=True, task="find", cause="<cameras>: there is no such folder.")
    ends = {
        "left": StationEnd(outcome=outcome(3), failure=None),
        "right": StationEnd(outcome=None, failure=failure),
    }
    outcome(3, model=None, stations=ends).write(store.night("2027-03-03_0200").outcome_file)
    failure.model_copy(update={"at": at(4)}).write(store.night("2027-03-04_0200").failure_file)
    sentence = "It is worse: F1@50 is 71.0 against 80.2."
    Training(at=at(4), new=MODEL, promoted=False, sentence=sentence).write(store.trainings / "abc.json")


def test_a_night_on_s3_is_served_once_it_is_published(client_of, tmp_path, bucket):
    (tmp_path / "params.yaml").write_text(f"airflow: {{storage: '{bucket}/nights'}}")
    web, night = client_of(tmp_path), Deployment.open(tmp_path).store.night("2027-03-04_0200")
    (night.report / "line-1/cases.csv").write_bytes(b"a station")
    assert web.get(f"/{night.name}/line-1/cases.csv").status_code == 404
    outcome(4).write(night.outcome_file)
    assert web.get(f"/{night.name}/line-1/cases.csv").text == "a station"
    assert f"/{night.name}/report.html" in web.get("/").text


def test_the_pages_say_what_happened_on_a_small_dark_screen(serving, visit, to_label):
    (to_label / "params.yaml").write_text("airflow: {time_zone: Europe/Berlin}")
    (to_label / "reference.yaml").write_text("{name: Two, steps: [Fetch, Fit]}")
    write_nights(to_label)
    server = serving(to_label)
    page = visit(server.url, viewport={"width": 360, "height": 700}, color_scheme="dark")
    rows = page.locator("#nights li")
    expect(rows).to_contain_text(
        ["Failed", "1,204", "left", "right", "Manual trial", "Mon 01 Mar 2027, 02:00"]
    )
    expect(rows.first).to_contain_text("<cameras>: there is no such folder.")
    expect(page.locator("main")).to_contain_text("Times are in Europe/Berlin")
    expect(page.locator("#trainings")).to_contain_text("71.0 against 80.2")

    def assert_fits():
        page.wait_for_load_state()  # until its styles have come, a page is as wide as its text
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert [fault["id"] for fault in Axe().run(page).response["violations"]] == []

    assert_fits()
    press(open_video(page, server.root, "a"), "1", "ArrowRight")
    expect(page.locator("#saved")).to_have_text("Saved")
    assert_fits()
    page.get_by_role("link", name="All videos").click()
    assert_fits()


def test_each_station_of_a_plant_is_labelled_in_its_own_folder(client_of, to_label):
    (to_label / "params.yaml").write_text("stations: {left: {videos: l}, right: {videos: r}}")
    (to_label / "stations/right").mkdir(parents=True)
    (to_label / "data").rename(to_label / "stations/right/data")
    web = client_of(to_label)
    assert "Add some videos" in web.get("/").text
    assert "name=a+%40+right&amp;station=right" in web.get("/label?station=right").text
    assert web.post("/api/labels?name=a @ right&station=right", json={"seen": [[0, 20]]}).status_code == 200
    assert (to_label / "stations/right/data/labels.csv").exists()
    assert web.get("/label/next?station=right").url.params["name"] == "b @ right"
    assert web.get("/label?station=../right").status_code == 400
