"""Months of nights, from reports as a check publishes them."""

import html
import json
import re
import shutil
from datetime import date

import duckdb
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import stepmine
from stepmine.serve.app import create_app
from stepmine.serve.standalone import Alone
from stepmine.settings import Settings, load_settings
from stepmine.storage.places import locate
from stepmine.warehouse.publish import publish_tables

PARAMS = """
read: {time_zone: Europe/Berlin}
check: {noise_rates: []}
shifts: {"it's early": 06:00-14:00, night: 22:00-06:00}
"""
CASES = {
    "2027-03-01_0200": [("SN-1", "left", "02-28 07:00", "abc"), ("=SN-2", "left", "02-28 23:30", "ac")],
    "2027-04-02_0200": [("SN-1", "right", "04-01 05:59", "ac"), ("SN-10", "right", "04-01 15:00", "abc")],
    "2027-04-02_0900_manual": [("SN-1", "right", "04-01 05:59", "ac")],
}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A project with two scheduled nights and a trial run, and no tables yet."""
    project = tmp_path_factory.mktemp("months") / "plant [1]"
    (project / "nights/published").mkdir(parents=True)
    (project / "params.yaml").write_text(PARAMS)
    (project / "r.yaml").write_text("steps: [a, b, c]")
    for night, cases in CASES.items():
        rows = [
            (
                f"case {number}",
                step,
                f"2027-{time}:{10 * at:02}",
                station,
                serial,
                "A",
                "Ann Smith",
                "Ann Smith",
            )
            for number, (serial, station, time, steps) in enumerate(cases)
            for at, step in enumerate(steps)
        ]
        columns = [
            "case_id",
            "activity",
            "timestamp",
            "station",
            "serial",
            "variant",
            "operator",
            "Checked by",
        ]
        result = stepmine.check(
            pd.DataFrame(rows, columns=columns), project / "r.yaml", params=project / "params.yaml"
        )
        result.write(project / "nights/reports" / night)
        outcome = {"format": 1, "at": f"{night[:10]}T02:00:00Z", "scheduled": "manual" not in night}
        (project / f"nights/published/{night}.json").write_text(json.dumps(outcome))
    return project


@pytest.fixture
def project(stored, tmp_path):
    return shutil.copytree(stored, tmp_path / stored.name)


def test_stored_nights_join_in_with_their_shifts_and_reading_writes_nothing(project):
    before = set(project.rglob("*"))
    nights = stepmine.open_nights(project)
    assert nights.cases[["serial", "station", "shift", "verdict", "cycle_s"]].fillna(
        ""
    ).to_numpy().tolist() == [
        ["SN-1", "left", "it's early", "conforms", 20],
        ["=SN-2", "left", "night", "deviates", 10],
        ["SN-1", "right", "night", "deviates", 10],
        ["SN-10", "right", "", "conforms", 20],
    ]
    assert nights.deviations["time"].min() == pd.Timestamp("2027-02-28 22:30:10Z")
    assert nights.steps.groupby("serial").size().to_dict() == {"=SN-2": 2, "SN-1": 5, "SN-10": 3}
    assert set(project.rglob("*")) == before


def test_published_tables_open_in_duckdb_name_nobody_and_follow_a_review(project):
    storage, night = locate(project / "nights"), "2027-03-01_0200"
    publish_tables(storage, Settings())
    for table in ("cases", "deviations", "steps"):
        shutil.copytree(project / "nights/tables/v1" / table, copy := project.with_name(table))
        rows = duckdb.sql(f"FROM read_parquet('{copy}/*.parquet', union_by_name = true)").df()
        assert set(rows["serial"]) >= {"=SN-2", "SN-1"}
        assert "Ann" not in rows.to_csv()

    cases = project / f"nights/reports/{night}/cases.csv"
    cases.write_text(cases.read_text().replace("deviates,", "conforms,").replace("p_conforms", "p_deviates"))
    publish_tables(storage, load_settings(project / "params.yaml"), night)
    shutil.rmtree(project / "nights/reports")
    nights = stepmine.open_nights(project)
    assert nights.cases["verdict"].tolist() == ["conforms", "conforms", "deviates", "conforms"]
    assert nights.cases["shift"][2] == "night", "shifts that were set later apply"


def test_find_prefers_the_whole_value_and_gives_the_report(project, stepmine):
    printed = stepmine("find", " sn-1", cwd=project).stdout.splitlines()
    assert (
        printed[0]
        == "deviates: case 0 (2027-04-01 05:59, station right, shift night, variant A, serial SN-1)"
    )
    assert printed[2].strip() == f"{project}/nights/reports/2027-04-02_0200/report.html#case=case+0"
    assert printed[3].startswith("  Judged by ") and "r.yaml" in printed[3]
    assert len(printed) == 8


@pytest.mark.parametrize(("text", "count"), [("N-1", 3), ("%", 0), ("' OR true --", 0)])
def test_find_takes_text_as_text(stored, text, count):
    assert len(stepmine.open_nights(stored).find(text)) == count


def test_a_period_is_summed_up(project, stepmine):
    stepmine("summarize", "--since", "2027-04-01", "--by", "station,shift", "--out", "april", cwd=project)
    assert pd.read_csv(project / "april/commonest-deviations.csv").to_numpy().tolist() == [
        ["right", "night", "missing", "b", 1, 1, 1.0]
    ]
    times = pd.read_csv(project / "april/cycle-times.csv")
    assert times[["cases", "deviates", "median_s"]].to_numpy().tolist() == [[1, 1, 10], [1, 0, 20]]


def test_all_in_one_figure_an_empty_period_and_never_by_person(stored):
    assert stepmine.open_nights(stored).commonest_deviations([])["share"].tolist() == [0.5]
    assert stepmine.open_nights(stored, until=date(2020, 1, 1)).cycle_times().empty
    with pytest.raises(stepmine.InputError, match='not by "operator"'):
        stepmine.open_nights(stored).cycle_times(["operator"])


def test_nights_on_s3(stored, bucket):
    bucket.upload(stored / "nights")
    publish_tables(bucket, Settings())
    (page,) = stepmine.open_nights(str(bucket)).find("SN-10")["report"]
    assert page == f"{bucket}/reports/2027-04-02_0200/report.html"


@pytest.mark.parametrize(
    ("shifts", "complaint"), [("{a: 6-14}", "06:00-14:00"), ("{a: 06:00-14:00, b: 13:00-20:00}", "overlap")]
)
def test_wrong_shifts_are_named(tmp_path, shifts, complaint):
    (tmp_path / "params.yaml").write_text(f"shifts: {shifts}")
    with pytest.raises(stepmine.InputError, match=complaint):
        load_settings(tmp_path / "params.yaml")


def test_the_page_finds_a_unit_and_sums_up_a_period(project):
    host = Alone(project)
    headers = {"Authorization": f"Bearer {host.token}"}
    web = TestClient(create_app(host), "http://127.0.0.1:8765", headers=headers)
    asked = {"since": "2027-04-01", "until": "2027-04-30", "by": "shift", "find": "=sn-2"}
    page = web.get("/months", params=asked).text
    (link,) = re.findall(r'href="([^"]*report\.html)#case=case\+1"', page)
    assert web.get(link).status_code == 200 and "2027-03-01_0200" in link
    assert re.search(r"<b>b</b>[^<]*</td><td class=\"words\">night</td><td>1</td><td>100", page)
    assert "<i>" not in web.get("/months", params={"find": "<i>"}).text
    swapped = web.get("/months", params=asked | {"since": "2027-04-30", "until": "2027-04-01"}).text
    assert swapped == page
    (link,) = re.findall(r'href="([^"]*cycle-times[^"]*)"', page)
    assert web.get(html.unescape(link)).text.splitlines()[1].startswith("night,1,0,1,")
    assert web.get("/months", params={"until": "0001-01-01"}).status_code == 400
