"""What users stored with a release opens whole, and gives the same results.

The tests use commands and public calls, as users do. `released/README.md` says what each archive holds.
"""

import json
import os
import shutil
import signal
import tarfile
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import pytest
import yaml
from typer.main import get_command
from typer.testing import CliRunner

import stepmine
from stepmine.cli import app
from stepmine.history.nights import History
from stepmine.settings import load_settings
from stepmine.storage.places import locate
from tests.served import Server

RELEASES = ["0.1.0", "0.2.0"]
each_release = pytest.mark.parametrize("release", RELEASES)
since_0_2 = pytest.mark.parametrize("release", RELEASES[1:])


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for release in RELEASES:
        with tarfile.open(Path(__file__).with_name("released") / f"{release}.tar.xz") as archive:
            archive.extractall(folder / release, filter="data")
    return folder


@pytest.fixture
def copy_of(unpacked, release, tmp_path):
    """Copies a project, and makes the stored addresses point at the copy, as if it was written there."""

    def copy(name):
        folder = shutil.copytree(unpacked / release / name, tmp_path / name)
        for path in (*folder.rglob("*.json"), *folder.rglob("*.csv")):
            stat = path.stat()
            path.write_bytes(path.read_bytes().replace(f"/srv/{name}".encode(), bytes(folder)))
            os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
        return folder

    return copy


@pytest.fixture
def plant(copy_of):
    return copy_of("plant")


@pytest.fixture
def works(copy_of):
    return copy_of("works")


def command(*arguments):
    """Run a command in this process, which spares its imports, and give what it printed."""
    on_sigterm = signal.getsignal(signal.SIGTERM)
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    signal.signal(signal.SIGTERM, on_sigterm)
    assert done.exit_code == 0, done.output
    return done.stdout


def run_night(project, name):
    """Run a scheduled night by the documented commands, and give its report's folder."""
    due, storage = f"{name[:10]}T02:00+00:00", ("--storage", project / "nights")
    for batch in range(int(command("night", "find", name, "--project", project, "--at", due, "--scheduled"))):
        for task in ("preprocess", "recognize"):
            command("night", task, name, *storage, "--batch", batch)
    for task in ("gather", "noise", "compare", "publish"):
        command("night", task, name, *storage)
    return project / "nights/reports" / name


def published_nights(project):
    return sorted(path.stem for path in (project / "nights/published").glob("*.json"))


def outcome(cases, deviations):
    """Each case's verdict, serial number if it has one, and deviations."""
    named = (deviations["kind"] + " " + deviations["activity"]).groupby(deviations["case_id"]).agg(sorted)
    columns = ["verdict", *cases.columns.intersection(["serial"])]
    rows = cases.set_index("case_id")[columns]
    assert rows.index.is_unique
    return {case: [*row.dropna(), *named.get(case, [])] for case, row in rows.iterrows()}


def written(report):
    return outcome(*(pd.read_csv(report / f"{name}.csv", dtype=str) for name in ("cases", "deviations")))


@pytest.mark.parametrize(("release", "engine"), [("0.1.0", ""), ("0.2.0", ""), ("0.2.0", "-paper")])
def test_a_model_sees_the_same_steps(plant, engine):
    old = stepmine.Run.open(plant / f"run{engine}")
    videos = [plant / f"data/videos/{name}.mp4" for name in ("good-1", "no-plate")]
    new = stepmine.recognize(videos, model=plant / f"model{engine}", out=plant / "new", work=plant / "fresh")
    for name in ("good-1", "no-plate"):
        assert new.log().traces()[name] == old.log().traces()[name]
        assert np.abs(new.probabilities(name) - old.probabilities(name)).mean() < 0.005


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_card_that_has_a_retired_setting_opens(plant):
    card = json.loads((plant / "model/card.json").read_text())
    card["settings"]["fast"]["retired"] = card["settings"]["retired"] = 3
    (plant / "model/card.json").write_text(json.dumps(card))
    model = stepmine.Model.open(plant / "model")
    assert (model.card.engine_version, model.card.features) == (1, model.preparation().name)
    assert model.card.settings.model_dump()["fast"]["retired"] == 3


@pytest.mark.parametrize("release", ["0.1.0"])
@pytest.mark.parametrize("later", [{"engine_version": 99}, {"features": "fast-99"}])
def test_a_model_of_a_later_engine_is_refused(plant, later):
    card = stepmine.Model.open(plant / "model").card.model_copy(update=later)
    (plant / "model/card.json").write_text(card.model_dump_json())
    with pytest.raises(stepmine.InputError, match="Upgrade stepmine"):
        stepmine.recognize(plant / "data/videos", model=plant / "model", out=plant / "new")


@pytest.mark.parametrize("release", ["0.2.0"])
def test_a_model_that_missed_its_planted_faults_clears_fewer_cases(plant):
    def verdicts():
        return stepmine.check(plant / "run", plant / "reference.yaml").cases.set_index("case_id")["verdict"]

    strong, card = verdicts(), json.loads((plant / "run/card.json").read_text())
    card["catches"] = [catch | {"caught": 0} for catch in card["catches"]]
    (plant / "run/card.json").write_text(json.dumps(card))
    weak = verdicts()
    changes = {(before, weak[case]) for case, before in strong.items() if weak[case] != before}
    assert changes == {("conforms", "unsure")}


@each_release
def test_prepared_frames_are_recognised(plant):
    run = stepmine.recognize(
        plant / "prepared", model=plant / "model", out=plant / "new", work=plant / "fresh"
    )
    assert run.log().traces()["good-1"] == stepmine.Run.open(plant / "run").log().traces()["good-1"]


@each_release
def test_a_run_and_its_reviews_give_the_same_verdicts_and_join_their_history(plant):
    result = stepmine.check(plant / "run", plant / "reference.yaml", corrections=plant / "corrections")
    assert outcome(result.cases, result.deviations) == written(plant / "report")
    old, new = (
        cases.set_index("case_id") for cases in (pd.read_csv(plant / "report/cases.csv"), result.cases)
    )
    unchecked = old["verdict"] == "unchecked"
    assert new["reason"][unchecked].to_dict() == old["reason"][unchecked].to_dict()
    if "machine_verdict" in old:
        columns = ["machine_verdict", "corrected"]
        assert new[columns].to_dict() == old[columns].to_dict()

    (before,) = History(locate(plant / "history")).nights()
    result.write(plant / "report", history=plant / "history", night=before.name)
    (after,) = History(locate(plant / "history")).nights()
    assert (after.name, after.verdicts) == (before.name, before.verdicts)


@each_release
def test_a_split_run_gives_the_same_verdicts(plant):
    result = stepmine.check(plant / "run", plant / "reference.yaml", split=True)
    assert outcome(result.cases, result.deviations) == written(plant / "report-split")


@each_release
def test_a_stage_goes_on_from_the_earlier_stages_files(plant):
    before = written(plant / "report")
    for stage in ("report", "judge", "discover", "report"):
        command(
            "stage", stage, plant / "run", "--reference", plant / "reference.yaml", "--out", plant / "report"
        )
        assert written(plant / "report") == before


@each_release
def test_a_projects_settings_and_commands_still_hold(plant):
    assert load_settings(plant / "params.yaml").train.fast.steps == 60
    for stage in yaml.safe_load((plant / "dvc.yaml").read_text())["stages"].values():
        line = stage["cmd"].replace("${procedure}", "--reference reference.yaml")
        _, name, *arguments = line.partition(">")[0].split()
        assert get_command(app).commands[name].make_context(name, arguments).params


@since_0_2
def test_a_plants_runs_give_the_same_verdicts_and_units(works):
    before = written(works / "report")
    for station in ("laying", "packing"):
        command("plant", "check", station, "--project", works)
    command("plant", "report", "--project", works)
    # This unit was built as the other variant, which is one finding now.
    before["cam_20270102_090000 @ packing"].remove("missing Put the plate")
    assert written(works / "report") == before


@pytest.mark.parametrize(
    ("release", "following"), [("0.1.0", "2027-03-02_0200"), ("0.2.0", "2027-01-04_0200")]
)
def test_the_nights_of_one_station_go_on(plant, following):
    earlier = {name: written(plant / "nights/reports" / name) for name in published_nights(plant)}
    assert f"* {stepmine.Model.open(plant / 'model').card.id}" in command("model", "list", "--project", plant)
    for name, before in earlier.items():
        command("night", "publish", name, "--storage", plant / "nights")
        assert written(plant / "nights/reports" / name) == before

    assert written(run_night(plant, following)) == {"good-1": ["conforms"]}
    assert [night.name for night in History(locate(plant / "nights/history")).nights()] == [
        *earlier,
        following,
    ]


@since_0_2
def test_the_nights_of_a_plant_go_on_with_the_case_that_was_left_open(works):
    reviewed = works / "nights/reports/2027-01-02_0200"
    before = written(reviewed)
    assert written(run_night(works, reviewed.name)) == before

    for file in (works / "later").iterdir():
        file.rename(works / "cameras/laying" / file.name)
    assert list(written(run_night(works, "2027-01-04_0200")).values()) == [["conforms", "SN-5"]]
    serials = stepmine.open_nights(works).cases["serial"]
    assert sorted(serials) == [f"SN-{number}" for number in (1, 1, 2, 3, 3, 4, 5, 6, 7)]


@each_release
def test_the_tables_hold_the_cases_of_the_reports(plant):
    nights, reports = stepmine.open_nights(plant), plant / "nights/reports"
    assert outcome(nights.cases, nights.deviations) == {
        case: found for name in published_nights(plant) for case, found in written(reports / name).items()
    }


@since_0_2
@pytest.mark.parametrize("name", ["plant", "works"])
def test_find_and_summarize_give_the_same_answers(copy_of, name, tmp_path):
    project = copy_of(name)
    columns = ["night", "station", "shift", "case_id", "verdict", "machine_verdict", "cycle_s", "serial"]
    answers = sorted((project / "answers").glob("find-*.json"))
    assert answers
    for answer in answers:
        found = command("find", answer.stem.removeprefix("find-"), "--nights", project, "--json")
        old, new = (
            [[case.get(column) for column in columns] for case in json.loads(text) if case["case_id"]]
            for text in (answer.read_text(), found)
        )
        assert new == old

    command("summarize", "--nights", project, "--out", tmp_path / "sums")
    for table in ("commonest-deviations.csv", "cycle-times.csv"):
        old, new = (pd.read_csv(folder / table) for folder in (project / "answers", tmp_path / "sums"))
        pd.testing.assert_frame_equal(new[old.columns], old)


@pytest.mark.parametrize(("release", "name"), [("0.1.0", "plant"), ("0.2.0", "plant"), ("0.2.0", "works")])
def test_the_app_serves_the_old_reports_at_their_old_addresses(copy_of, name):
    project = copy_of(name)
    reports = project / "nights/reports"
    pages = [page.relative_to(reports).as_posix() for page in reports.rglob("report.html")]
    server = Server(project).start()
    try:
        with httpx.Client(base_url=server.root, follow_redirects=True, trust_env=False, timeout=60) as web:
            listed = web.get(server.url).raise_for_status().text
            assert [night for night in published_nights(project) if night not in listed] == []
            for page in (*pages, "report/report.html", "months"):
                assert "<title>" in web.get(f"/{page}").raise_for_status().text
    finally:
        server.kill()
