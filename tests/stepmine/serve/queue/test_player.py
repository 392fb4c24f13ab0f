"""The queue of a plant of two stations, under a real `stepmine serve` and in a real browser."""

import hashlib

import pytest
from playwright.sync_api import expect

from benchmarks.dag_runs import until
from stepmine.findings.reviewed import Tally
from stepmine.findings.tables import read_written
from stepmine.history.nights import History
from stepmine.project.plant import check_station, report_plant
from stepmine.settings.project import HEADING, Project
from stepmine.storage.places import locate
from tests.films import write_film
from tests.served import numbered, press
from tests.simulated import FPS, film, write_simulated_run

STATIONS = {
    "glue": {**{f"same {n}": "abdef" for n in range(5)}, "fine": "abcdef"},
    "press": {"critical": "abcdf", "extra": "abcxdef", "sly": "abcdef"},
}


@pytest.fixture
def plant(tmp_path):
    stations = ", ".join(f"{name}: {{videos: {name}}}" for name in STATIONS)
    settings = f"check: {{noise_rates: []}}\nreport: {{clip_seconds: 2}}\nstations: {{{stations}}}"
    (tmp_path / "params.yaml").write_text(f"{HEADING}\n{settings}")
    training, project = [film("abcdef", seed) for seed in range(100, 125)], Project.open(tmp_path)
    for station, traces in STATIONS.items():
        home, files = tmp_path / "stations" / station, {}
        videos = {name: film(trace, seed, noise=0) for seed, (name, trace) in enumerate(traces.items())}
        for name, video in videos.items():
            write_film(
                path := tmp_path / station / f"{name}.mp4", numbered(len(video.probabilities)), fps=FPS
            )
            path.write_bytes(
                path.read_bytes() + b"\0\0\0\x10free" + name.encode().ljust(8)
            )  # no two are alike
            files[name] = {"video": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
        write_simulated_run(home / "run", videos, training, **files)
        (home / "corrections").mkdir()
        (home / "reference.yaml").write_text("{steps: [a, b, c, d, e, f], critical: [e]}")
        check_station(project, station)
    report_plant(project)
    return tmp_path


def test_a_supervisor_works_through_the_queue_of_two_stations(plant, serving, visit):
    before = read_written(plant / "report/queue.csv")
    assert before.loc[0, ["rank", "station", "case_id"]].tolist() == ["1", "press", "critical"]
    assert before["why"].tolist() == ["alarm"] * 7 + ["spot_check"] * 2
    assert not list(plant.glob("report/stations/*/queue.csv"))
    server = serving(plant)
    page = visit(server.url)
    page.goto(f"{server.root}/report/report.html")
    page.get_by_role("link", name="Play the queue").click()
    which, count = page.locator("#which"), page.locator("#count")

    def decided(key, done):
        press(page, key)
        expect(count).to_contain_text(f"{done} of 9 reviewed")

    expect(which).to_have_text("press · critical")
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    decided("d", 1)
    decided("u", 0)
    expect(which).to_have_text("press · critical")
    decided("c", done := 1)
    while done < 7:
        is_recurring = "glue" in which.inner_text()
        if is_recurring and page.locator("#offers button").count():
            expect(page.locator("#offers")).to_contain_text("All 3 that were watched are dismissed.")
            decided("a", done := done + 2)
        else:
            decided("d" if is_recurring else "c", done := done + 1)

    page.reload()  # the server knows where the review stands
    for done in (8, 9):
        expect(page.locator("#about .pill")).to_have_text("Spot check")
        expect(page.locator(".player[data-shown]")).to_be_visible()
        expect(page.get_by_role("button", name="No fault")).to_be_disabled()
        if "sly" in which.inner_text():
            press(page, "c")
            page.get_by_role("combobox", name="Step").select_option("d")
            page.get_by_label("What went wrong").select_option("too quick")
            page.get_by_role("button", name="Report").click()
            expect(page.locator("#about h2")).to_contain_text("d was done too quickly")
            decided("c", done)
        else:
            page.get_by_label("Time").press("End")
            expect(page.get_by_role("button", name="No fault")).to_be_enabled()
            decided("d", done)
    expect(page.locator("#end h2")).to_have_text("The queue is done")
    expect(page.locator("#faults-left")).to_have_text("No case is left unwatched.")

    page.goto(f"{server.root}/report/stations/glue/report.html#search=same")
    expect(page.locator(".case .tag")).to_have_text(["Conforms"] * 5)
    expected = Tally(alarms=7, alarms_reviewed=5, alarms_confirmed=2, alarms_dismissed_unseen=2, passed=2)
    expected += Tally(spot_checks=2, found=1, spot_misses=1, spot_misses_confirmed=1)
    until(lambda: "open" not in set(read_written(plant / "report/queue.csv")["state"]), 120)
    histories = [History(locate(folder)) for folder in plant.glob("stations/*/history")]
    until(lambda: sum((one.nights()[0].reviews for one in histories), Tally()) == expected, 120)
    assert read_written(plant / "report/queue.csv")["case_id"].equals(before["case_id"])

    # A new check asks for none of those alarms again.
    server.kill()
    for station in STATIONS:
        check_station(Project.open(plant), station)
    report_plant(Project.open(plant))
    assert set(read_written(plant / "report/queue.csv")["why"]) == {"spot_check"}
