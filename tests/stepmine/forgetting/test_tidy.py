"""Names go with the clips."""

import os
import time

import pandas as pd
import pytest
from playwright.sync_api import expect

import stepmine
from tests.plant import configure, notes
from tests.served import chromium, visitors
from tests.stepmine.forgetting.conftest import FAULTY, NIGHT, contents, holding
from tests.test_released import command, run_night, written


def age(paths, days):
    for path in paths:
        os.utime(path, (time.time() - days * 86400,) * 2)


def test_tidy_leaves_no_name_and_the_reports_open_and_follow_reviews(works, dismiss):
    reports = [works / "report", *(works / "nights/reports").iterdir()]
    before, exports = [written(report) for report in reports], contents(works / "units")
    assert len(holding(works, "fitter-1")) > 40
    assert "files of names" in command("tidy", works, "--days", 0)
    assert holding(works, "fitter-1") == []
    assert all(name.endswith("labels.csv") or "model" in name for name in holding(works, "worker 1"))
    assert [written(report) for report in reports] == before and contents(works / "units") == exports
    assert "names" not in command("tidy", works, "--days", 0)

    with chromium() as browser, visitors(browser) as visit:
        page = visit(f"{(works / 'report/stations/packing/report.html').as_uri()}#search=SN-7")
        expect(page.locator("#case-list")).to_contain_text(FAULTY)
        expect(page.locator("#unmatched")).to_contain_text("SN-2")
    for report in ("report", NIGHT):
        shown = dismiss(works, f"{report}?station=packing", f"{FAULTY} @ packing")
        assert "SN-7" in shown and "fitter-1" not in shown
    assert holding(works, "fitter-1") == []
    (found,) = stepmine.open_nights(works).find("SN-7").to_dict("records")
    assert [(one["verdict"], one["replaced_by"]) for one in found["earlier_verdicts"]] == [
        ("deviates", "review")
    ]


def test_each_night_removes_the_names_of_those_past_their_stations_days(works):
    configure(works, stations={"laying": {"videos": "cameras/laying", "report": {"keep_days": 2}}})
    age((works / "nights").rglob("*"), 0)
    age((works / "nights").glob("stations/*/runs/2027-01-02_0200/plan.json"), 3)
    run_night(works, "2027-01-04_0200")
    left = {name for name in holding(works / "nights", "fitter-1") if "2027-01-02" in name}
    assert {name for name in left if "packing" not in name} == {both := "reports/2027-01-02_0200/cases.csv"}
    assert set(pd.read_csv(works / "nights" / both).dropna(subset="operator")["station"]) == {"packing"}
    assert f"reports/{NIGHT}/laying/cases.csv" in holding(works / "nights", "fitter-1")


@pytest.fixture
def check(tmp_path):
    """Checks a log whose steps and cases name people, with units of which one is not matched."""
    (tmp_path / "r.yaml").write_text("steps: [a]")
    (tmp_path / "units.csv").write_text(
        "Werker,start,end,Kennung\n<b>O'Neil</b>,2027-03-01 08:00,2027-03-01 08:01,K1\n"
        "O'Neil,2027-03-01 09:00,2027-03-01 09:01,<i>K2\n"
    )
    (tmp_path / "params.yaml").write_text("{check: {noise_rates: []}, report: {unit_columns: [Kennung]}}")
    row = {"case_id": "c", "activity": "a", "start": "2027-03-01 08:00", "end": "2027-03-01 08:01"}
    log = pd.DataFrame([row | {"operator": "O'Neil", "resource": "O'Neil", 'Checked "by"': "O'Neil"}])
    return stepmine.check(
        log, tmp_path / "r.yaml", units=tmp_path / "units.csv", params=tmp_path / "params.yaml"
    )


def test_a_note_names_the_columns_and_a_later_report_removes_them_after_keep_days(check, tmp_path):
    old, new, history = tmp_path / "old", tmp_path / "new", tmp_path / "history"
    check.write(old, history=history, night="1")
    assert '"Werker"' in notes(old) and "Checked" in notes(old) and "Kennung" not in notes(old)
    assert len(holding(old, "Neil")) == 7
    age(old.rglob("*"), 31)
    check.write(new, history=history, night="2")
    assert holding(old, "Neil") == [] and len(holding(new, "Neil")) == 7
    assert "&lt;i&gt;K2" in (old / "report.html").read_text() and "events.xes" in holding(old, "K1")
    assert stepmine.check(old / "events.xes", tmp_path / "r.yaml").cases["Kennung"].tolist() == ["K1"]

    (new / "stages/judge.json").write_text('{"cases": "Neil')
    with pytest.raises(AssertionError, match="Cleared 6 files"):
        command("tidy", new, "--days", 0)
    assert holding(new, "Neil") == ["stages/judge.json"], "a damaged file is named, and never deleted"
